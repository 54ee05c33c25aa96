"""The volume for the bill: the treatment of the sections, and the soft spots."""

import pandas as pd


def with_bill(
    totals: pd.DataFrame, strips: list[str], sections: list[pd.DataFrame], spots: list[pd.DataFrame]
) -> pd.DataFrame:
    """The `totals` of each route and strip and then of the job, with their `strip` and `volume_design`.

    That is NaN where there is neither a treatment table nor a soft spot.
    """
    parts = [[table["volume"].sum(min_count=1) for table in tables] for tables in (sections, spots)]
    volumes = pd.DataFrame(parts).sum(min_count=1).round(1)
    totals = totals.copy()
    totals.insert(1, "strip", [*strips, ""])
    totals.insert(list(totals).index("length") + 1, "volume_design", [*volumes, volumes.sum(min_count=1)])
    return totals
