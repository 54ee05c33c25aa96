"""Each section's pavement, the working behind it, and what its treatment saves."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.chainage import Notation
from cbr_gis.design.rules import HIGHEST_CBR, DesignRule
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote, count
from cbr_gis.settings import DEFAULTS, PAVEMENTS, Settings, flag
from cbr_gis.works.pavement.aashto93 import Aashto93
from cbr_gis.works.pavement.austroads import Austroads
from cbr_gis.works.pavement.catalogue import read_catalogue
from cbr_gis.works.pavement.effective import effective_cbr
from cbr_gis.works.pavement.irc37 import Irc37
from cbr_gis.works.pavement.method import Job, PavementMethod, Structures, Subgrade
from cbr_gis.works.pavement.traffic import read_traffic

MORE = 100
"""Millimetres of further treatment that are weighed against the pavement that they would save."""
WORKING = {
    "design_cbr": ("Design CBR of ground (%)", ""),
    "mean_cbr": ("Mean CBR of ground (%)", ""),
    "treatment_thickness": ("Treatment", "thickness"),
    "material_cbr": ("CBR of treatment (%)", ""),
    "effective_cbr": ("Effective CBR (%)", ""),
    "cbr": ("CBR under the pavement (%)", ""),
    "modulus": ("Subgrade modulus", "modulus"),
    "granular_modulus": ("Granular modulus", "modulus"),
    "tensile_strain": ("Tensile strain (millionths)", ""),
    "vertical_strain": ("Vertical strain (millionths)", ""),
    "fatigue_life": ("Fatigue life (million axles)", ""),
    "rutting_life": ("Rutting life (million axles)", ""),
    "deviation": ("Standard deviation So", ""),
    "sn_needed": ("Structural number needed", ""),
    "sn_given": ("Structural number given", ""),
    "cover_needed": ("Cover needed", "thickness"),
    "cover_given": ("Cover given", "thickness"),
    "cbr_from": ("Row's lowest CBR (%)", ""),
    "catalogue_row": ("Row of the catalogue", ""),
    "pavement_cost": ("Pavement costs", "money"),
    "treatment_saves": ("Treatment saves in pavement", "money"),
    "more_costs": ("100 mm (4 in) more treatment costs", "money"),
    "more_saves": ("It would save in pavement", "money"),
    "refused": ("Remark", "text"),
}
"""Each column that the working may have: its heading, and its field of `Units`, or "money", "text" or "" for none."""
_PLACE = ["route", "strip", "section", "chainage_from", "chainage_to", "distance_from", "distance_to"]
_TAKEN_BY = {
    "reliability": ("irc37", "aashto93"),
    **dict.fromkeys(("serviceability_loss", "layer_coefficients", "drainage_coefficient"), ("aashto93",)),
}
_MOST_NAMED = 5


@dataclass(frozen=True)
class Pavement:
    """The pavement of a job. `shortfall` says in a sentence that `unpaved` metres of section have none."""

    layers: pd.DataFrame
    working: pd.DataFrame
    basis: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unpaved: float = 0.0
    shortfall: str = ""


def read_pavement(settings: Settings, rule: DesignRule, notation: Notation) -> PavementMethod | None:
    """The method that the settings name, or that goes with their design rule; None for a job with no pavement."""
    traffic, name = read_traffic(settings), (settings.pavement or rule.name).strip().lower()
    if traffic is None:
        if settings.pavement:
            raise InputError("--pavement needs the design traffic: give --traffic, as in 20msa, or the counts.")
        return None
    if not settings.pavement and name not in PAVEMENTS:
        raise InputError(f"The design traffic needs --pavement: {', '.join(PAVEMENTS)}, or your own catalogue.")
    for option, methods in _TAKEN_BY.items():
        if name not in methods and getattr(settings, option) != DEFAULTS[option]:
            raise InputError(f"{flag(option)} is only for --pavement {' or '.join(methods)}. Leave it out.")
    job = Job(traffic, rule, notation)
    match name:
        case "irc37":
            return Irc37(job, settings.reliability)
        case "aashto93":
            return Aashto93(job, settings)
        case "austroads":
            return Austroads(job)
    return read_catalogue(Path(settings.pavement or ""), settings, job)


def design_pavement(
    method: PavementMethod | None, sections: pd.DataFrame, rates: Mapping[str, float] | None = None
) -> Pavement:
    """The layers of each section. One whose CBR is below the method's range has none, and is named.

    Beside their place and size, `sections` give `design_cbr`, `mean_cbr`, `effective_cbr`, and the treatment's
    `thickness`, `top_cbr` and, if it is known, `treatment_rate`. `rates` are for a cubic metre of each layer.
    """
    place = pd.DataFrame(sections[_PLACE]).reset_index(drop=True)
    if method is None:
        return Pavement(place.head(0).assign(layer="", thickness=0.0, volume=0.0), place.head(0).assign(refused=""))
    design, mean, top, thickness, effective = (
        sections[name].to_numpy(float) for name in ("design_cbr", "mean_cbr", "top_cbr", "thickness", "effective_cbr")
    )
    effective = np.where(np.isnan(effective), design, effective)
    subgrade = Subgrade(design, np.fmax(mean, design), top, np.nan_to_num(thickness), effective)
    cbr, (layers, figures) = _structures(method, subgrade)
    area = (sections["length"] * sections["width"]).to_numpy(float)

    at, layer = np.nonzero(layers > 0)
    table = place.iloc[at].assign(
        layer=np.array(method.layers)[layer],
        thickness=layers[at, layer].round(3),
        volume=(area[at] * layers[at, layer] / 1000).round(1),
    )
    laid = np.where(subgrade.thickness > 0, 1, np.nan)
    working = place.assign(
        design_cbr=design, treatment_thickness=laid * thickness, material_cbr=laid * top, cbr=cbr, **figures
    )
    if rates is not None:
        treatment_rate = sections["treatment_rate"].to_numpy(float) if "treatment_rate" in sections else np.nan
        working = working.assign(**_trade(method, subgrade, area, rates, treatment_rate))

    refused, (low, high) = np.isnan(layers[:, 0]), method.cbr_range
    reason = f"No pavement: the effective CBR is {{:g}}, and the method's range starts at {low:g}"
    working["refused"] = [reason.format(each) if out else "" for each, out in zip(effective, refused, strict=True)]
    unpaved = float(sections["length"].to_numpy()[refused].sum())
    shortfall, notes = "", []
    if refused.any():
        shortfall = (
            f"No pavement is designed or billed on {count(int(refused.sum()), 'section')} "
            f"({method.units.road.text(unpaved)}), where the effective CBR is below the range of {method.name}, "
            f"{low:g} to {high:g}."
        )
        remedy = f"Improve the ground, as with --target-cbr {low:g}, or choose another --pavement."
        notes.append(WarningNote(f"{shortfall} {_named(place[refused], method.notation)}. {remedy}"))
    limits = f" A section whose effective CBR is below {low:g} is given none." * (
        low > 0
    ) + f" A section above {high:g} is designed as {high:g}." * (high < HIGHEST_CBR)
    first, *rest = method.basis
    basis = (method.traffic.statement, first + limits, *rest, "No compliance with any standard is claimed.")
    return Pavement(table.reset_index(drop=True), working, basis, (method.source,), tuple(notes), unpaved, shortfall)


def _structures(method: PavementMethod, subgrade: Subgrade) -> tuple[np.ndarray, Structures]:
    """The CBR that each section is designed on, and its pavement, which is NaN below the method's range."""
    cbr, (low, high) = method.cbr_of(subgrade), method.cbr_range
    within = np.where(subgrade.effective >= low, 1, np.nan)
    layers, figures = method.structures(np.clip(np.nan_to_num(cbr), low, high), subgrade)
    working: dict[str, ArrayLike] = {name: within * np.asarray(each) for name, each in figures.items()}
    return np.minimum(cbr, high), Structures(layers * within[:, None], working)


def _trade(
    method: PavementMethod, subgrade: Subgrade, area: np.ndarray, rates: Mapping[str, float], treatment_rate: ArrayLike
) -> dict[str, np.ndarray]:
    """What the pavement costs, and would cost with no treatment and with more. A layer with no rate makes it NaN."""
    prices = np.array([rates.get(name, np.nan) for name in method.layers])

    def cost(on: Subgrade) -> np.ndarray:
        layers = _structures(method, on)[1].thickness
        return area * np.where(layers == 0, 0, layers * prices).sum(axis=1) / 1000

    def treated(thickness: np.ndarray) -> Subgrade:
        effective = effective_cbr(method.rule, subgrade.design, subgrade.top, thickness / 1000)
        return subgrade._replace(thickness=thickness, effective=effective)

    built, more = cost(subgrade), float(method.rounded_up(MORE))
    can_thicken = np.where(subgrade.top > 0, 1, np.nan)
    trade = {
        "pavement_cost": built,
        "treatment_saves": cost(treated(0 * area)) - built,
        "more_costs": can_thicken * area * more / 1000 * np.asarray(treatment_rate),
        "more_saves": can_thicken * (built - cost(treated(subgrade.thickness + more))),
    }
    return {name: each.round(2) for name, each in trade.items()}


def _named(sections: pd.DataFrame, notation: Notation) -> str:
    names = [
        " ".join(filter(None, [row.route, row.strip, notation.format(row.chainage_from), "to"]))
        + f" {notation.format(row.chainage_to)}"
        for row in sections.head(_MOST_NAMED).itertuples()
    ]
    return "See " + "; ".join(names) + f"; and {len(sections) - len(names):,} more" * (len(sections) > len(names))
