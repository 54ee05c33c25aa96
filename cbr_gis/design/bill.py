"""The volume for the bill: the treatment of the sections, and the soft spots."""

import pandas as pd

from cbr_gis.corridor.profile import RouteProfile


def with_bill(
    totals: pd.DataFrame, profiles: list[RouteProfile], sections: list[pd.DataFrame], spots: list[pd.DataFrame]
) -> pd.DataFrame:
    """The `totals` of each profile and then of the job, led by their strip, length and `volume_design`.

    That is NaN where there is neither a treatment table nor a soft spot. The job's length counts each route once.
    """
    volumes = pd.DataFrame(
        [[table["volume"].sum(min_count=1) for table in tables] for tables in zip(sections, spots, strict=True)]
    ).sum(axis=1, min_count=1)
    lengths = {each.route.name: each.edges[-1] - each.edges[0] for each in profiles}
    leading = pd.DataFrame(
        {
            "route": [each.route.name for each in profiles] + [""],
            "strip": [each.strip for each in profiles] + [""],
            "length": [lengths[each.route.name] for each in profiles] + [sum(lengths.values())],
            "volume_design": [*volumes, volumes.sum(min_count=1)],
        }
    )
    return leading.round({"volume_design": 1}).join(totals.drop(columns=leading.columns, errors="ignore"))
