"""What the engineer asks of a design. It is read first, so that a slip in it stops the run before the work."""

import re
from dataclasses import dataclass
from pathlib import Path

from cbr_gis.alignment import Alignment
from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.design.boundaries import read_boundaries
from cbr_gis.design.decisions import Decisions
from cbr_gis.design.limits import Limits, read_limits
from cbr_gis.design.rules import DesignRule, load_rule
from cbr_gis.errors import InputError
from cbr_gis.io.decisions_file import read_decisions
from cbr_gis.messages import listing
from cbr_gis.settings import OPTIONS, Settings

NARROWEST, WIDEST = OPTIONS["width"].limits


@dataclass(frozen=True)
class Brief:
    """The settings that a design needs, as read. `boundaries` holds the distances of `--boundary`, by route."""

    settings: Settings
    notation: Notation
    rule: DesignRule
    limits: Limits
    boundaries: dict[str, list[float]]
    decisions: Decisions

    @property
    def suitable_cbr(self) -> float:
        """The lowest CBR of material that is fit to build with."""
        return max(self.settings.threshold, self.rule.minimum_cbr)


def read_brief(road: Alignment, notation: Notation, settings: Settings) -> Brief:
    """Read the rule, limits, boundaries and decisions that the settings name."""
    limits = read_limits(settings.limits, road, notation)
    entries = read_decisions(Path(settings.decisions)) if settings.decisions else []
    return Brief(
        settings,
        notation,
        load_rule(settings, job_units(notation)),
        limits,
        read_boundaries(settings.boundary, road, notation),
        Decisions(entries, road, limits, notation),
    )


def strip_widths(settings: Settings, strips: list[str]) -> dict[str, float]:
    """The treated width of each strip. Those with no `--strip-width` share what is left of `--width`.

    >>> strip_widths(Settings(width=11, strip_width="left=4"), ["left", "right"])
    {'left': 4.0, 'right': 7.0}
    """
    named, given = {strip.casefold(): strip for strip in strips if strip}, {}
    for entry in settings.strip_width:
        name, _, metres = (part.strip() for part in entry.rpartition("="))
        if name.casefold() not in named:
            known = f"The strips are {listing(strips)}." if named else "Split the road into strips with --by."
            raise InputError(f"--strip-width {entry} names no strip. {known}")
        width = float(metres.replace(",", ".")) if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", metres) else 0.0
        if not NARROWEST <= width <= WIDEST:
            raise InputError(f"--strip-width {entry} must give {NARROWEST:g} to {WIDEST:g} metres, as in {name}=3.5.")
        given[named[name.casefold()]] = width
    share = (settings.width - sum(given.values())) / max(len(strips) - len(given), 1)
    if len(given) < len(strips) and share < NARROWEST:
        raise InputError(
            f"--width {settings.width:g} leaves no width for {listing([each for each in strips if each not in given])}."
            " Raise it, or give each strip a --strip-width."
        )
    return {strip: given.get(strip, share) for strip in strips}
