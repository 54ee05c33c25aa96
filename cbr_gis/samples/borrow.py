"""The schedule of borrow areas, from their samples."""

import pandas as pd

from cbr_gis.samples.holes import name_keys
from cbr_gis.samples.kinds import CbrKind
from cbr_gis.samples.schema import BORROW_COLUMNS, BORROW_SOIL, Status, typed


def borrow_areas(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each area. Its CBR is the lowest of the first kind that it has, with that result's file and row."""
    rows = table[(table["borrow_area"] != "") & (table["status"] != Status.SET_ASIDE)]
    rows = rows.assign(
        name=rows["borrow_area"],
        kind=rows["cbr_kind"].map({kind.value: at for at, kind in enumerate(CbrKind)}),
        cbr=rows["cbr"].mask(rows["cbr"].isna() & rows["too_soft"], 0.0),
        side=rows["side"].mask(rows["side"] == ""),
    )
    area = rows.groupby([rows["route"], name_keys(rows["name"])], sort=False).ngroup()
    areas = rows.sort_values(["kind", "cbr"], kind="stable").groupby(area).first()
    areas[list(BORROW_SOIL)] = rows[list(BORROW_SOIL)].groupby(area).max()
    return typed(areas.reset_index(drop=True), BORROW_COLUMNS)
