"""Design traffic: the standard axles that the design lane carries in the pavement's life."""

import math
import re
from typing import NamedTuple

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import NUMBER, tidy, to_float
from cbr_gis.settings import Settings, flag

COUNTS = ("commercial_vehicles", "growth", "design_life", "damage_factor", "lane_share")
MILLIONS = r"msa|m ?esals?|mesas?|millions?|m"
FEWEST = 1000
"""A smaller figure is a number of millions that has lost its unit."""
_AXLES = re.compile(
    rf"(?P<number>{NUMBER})(?: ?[x×*] ?10\^(?P<power>\d))? ?(?P<millions>{MILLIONS})?"
    r" ?(?:d?esa|esals?|(?:standard )?axles)?"
)


class Traffic(NamedTuple):
    """A number of standard axles, and a sentence that says how it was found."""

    axles: float
    statement: str


def read_traffic(settings: Settings) -> Traffic | None:
    """The traffic that the settings state, or that their counts and growth give.

    >>> read_traffic(Settings(traffic="2.5 msa")).axles
    2500000.0
    """
    given = [name for name in COUNTS if getattr(settings, name) is not None]
    if settings.traffic and given:
        raise InputError(f"--traffic and {flag(given[0])} both set the design traffic. Give the total or the counts.")
    if settings.traffic:
        axles = read_axles(settings.traffic)
        if not axles >= FEWEST:
            raise InputError(
                f"--traffic is {settings.traffic!r}, but must be {FEWEST:,} standard axles or more, "
                "as in 20000000 or 20msa."
            )
        return Traffic(axles, f"Design traffic: {axles_text(axles)}.")
    if not given:
        return None
    if missing := [flag(name) for name in COUNTS if name not in given]:
        raise InputError(f"Design traffic from counts also needs {', '.join(missing)}. Or give --traffic alone.")

    vehicles, growth, years, damage, lane = (getattr(settings, name) for name in COUNTS)
    if 0 < growth < 0.2:
        raise InputError(f"--growth {growth:g} is in percent a year. Give {100 * growth:g} for {growth:.1%}, or 0.")
    rate = growth / 100
    factor = ((1 + rate) ** years - 1) / rate if rate else years
    axles = 365 * vehicles * lane * damage * factor
    return Traffic(
        axles,
        f"Design traffic: 365 days × {vehicles:,g} commercial vehicles × lane share {lane:g} × damage factor "
        f"{damage:g} × {factor:.3f} for {years:g} years growing at {growth:g}% = {axles_text(axles)}.",
    )


def read_axles(text: str, millions: bool = False) -> float:
    """Standard axles as typed, or NaN. With `millions`, a bare number counts millions.

    >>> read_axles("500,000"), read_axles("1,5 msa"), read_axles("2 x 10^7 ESAL")
    (500000.0, 1500000.0, 20000000.0)
    """
    if not (match := _AXLES.fullmatch(tidy(re.sub("10(?=[⁴-⁹])", "10^", text[:60])))):
        return math.nan
    power = int(match["power"] or 0) + 6 * bool(match["millions"]) or 6 * millions
    # Whole axles have no decimals, so the mark in 500,000 or 500.000 parts thousands.
    grouped = not power and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", match["number"])
    return round(to_float(re.sub("[.,]", "", match["number"]) if grouped else match["number"]) * 10**power, 3)


def axles_text(axles: float) -> str:
    """A number of standard axles in words."""
    return f"{axles / 1e6:,.4g} million standard axles" if axles >= 1e6 else f"{axles:,.0f} standard axles"
