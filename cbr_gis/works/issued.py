"""What a revision keeps of the last issue's works: where material comes from, and the provisional quantities."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.design.comparison import Tables
from cbr_gis.works.borrow import BorrowAreas
from cbr_gis.works.rates import BillBasis

FIGURES = ["provisional", "material_cbr", "effective_cbr", "proof_cbr"]
_PLACE = ["route", "strip", "chainage_from", "chainage_to"]
_AREA = ["name", "chainage", "lead", "cbr", "quantity"]


class Issued(NamedTuple):
    """Loads are as from `BorrowAreas.share`. The rest is for each section, and is NaN where it is not held."""

    firm_loads: pd.DataFrame
    provisional_loads: pd.DataFrame
    thickness: np.ndarray
    """Metres."""
    figures: pd.DataFrame
    """Of those that keep their limits and width: the columns `FIGURES`."""


def nothing_issued(sections: int) -> Issued:
    """For a design that is made afresh."""
    loads = pd.DataFrame({"row": 0, "area": 0, "volume": 0.0, "lead": 0.0}, pd.RangeIndex(0))
    return Issued(loads, loads, np.full(sections, np.nan), pd.DataFrame(np.nan, range(sections), FIGURES))


def as_issued(old: Tables | None, sections: pd.DataFrame, spots: pd.DataFrame, borrow: BorrowAreas) -> Issued:
    """The works of the held sections, and of the soft spots that keep their limits. Without `old` there are none.

    A borrow area that is new or changed could serve any place, so no load is then kept. One that has gone frees only
    what it supplied.
    """
    if old is None:
        return nothing_issued(len(sections))
    held, was = sections["held"].to_numpy(bool), old["design_sections"]
    figures = was[FIGURES].reindex(np.where(held, _rows(was, sections, [*_PLACE, "width"]), -1))

    places = pd.concat([sections.assign(item="capping"), sections.assign(item="fill"), spots.assign(item="fill")])
    keeps = np.r_[held, held, np.ones(len(spots), bool), False]
    haulage, suitable = old["haulage"], old["borrow_areas"].query("suitable > 0")
    row = _rows(places, haulage, [*_PLACE, "item"])
    area = _rows(borrow.table, haulage.assign(name=haulage["borrow_area"]), ["name"])
    kept = keeps[row] & (area >= 0) & (_rows(suitable, borrow.table, _AREA) >= 0).all()
    loads, firm = haulage[["volume", "lead"]].assign(row=row, area=area), haulage["basis"] == BillBasis.FIRM
    thickness = sections["held_thickness"].to_numpy(float) / 1000
    return Issued(loads[kept & firm], loads[kept & ~firm], thickness, figures.set_axis(sections.index))


def _rows(table: pd.DataFrame, wanted: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """For each wanted row, the position of the one row of the table that has its keys, or else -1."""
    known = table[keys].round(2).assign(position=np.arange(len(table))).drop_duplicates(keys, keep=False)
    return wanted[keys].round(2).merge(known, "left")["position"].fillna(-1).to_numpy(int)
