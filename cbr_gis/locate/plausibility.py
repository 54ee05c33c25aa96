"""Stop, or warn, when it is the whole job and not the odd sample that is out of place."""

from collections import Counter

import numpy as np

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.network import by_route, route_key
from cbr_gis.errors import InputError
from cbr_gis.locate.placement import END_REACH, Outcome, taken_for_only_route
from cbr_gis.locate.reasons import Reasons
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples import Samples
from cbr_gis.settings import Settings


def require_locations(samples: Samples) -> None:
    """Stop if no sample says where it is."""
    if not samples.table[["chainage", "x", "y"]].isna().all(axis=None):
        return
    found = [column["header"] for column in samples.columns if column["field"] in ("chainage", "x", "latitude")]
    if found:
        raise InputError(
            f"No sample has a location: nothing under {listing(found)} could be read as one. Check its cells."
        )
    ignored = list(dict.fromkeys(column["header"] for column in samples.columns if not column["field"]))
    raise InputError(
        "No column of chainage or coordinates was found in the samples"
        + (f" (these were ignored: {listing(ignored)})" if ignored else "")
        + '. Name it, as in --column "chainage=HEADER", or x and y, or latitude and longitude; '
        "or add the file that gives each pit's place."
    )


def require_logs(samples: Samples) -> None:
    """Stop if these are the samples that an earlier run wrote, without the logs that it had."""
    lacking = samples.table["needs_logs"]
    if lacking.any() and samples.strata.empty and samples.holes["peat_depth"].isna().all():
        raise InputError(
            f"{samples.table['source'][lacking].iloc[0]} holds the samples of a job that had logs, but not the logs, "
            "so peat and soft ground would be lost. Give the files with the logs too: its rows then replace their "
            "samples. To do without the logs, delete its column needs_logs."
        )


def check_plausible(samples: Samples, reasons: Reasons, settings: Settings) -> list[str]:
    """Stop if the samples cannot belong where they were placed. Returns warnings of what is only doubtful."""
    placement, alignment = reasons.placement, reasons.alignment
    warnings = _check_coordinates(reasons)
    if placement.ended(Outcome.ON_SEVERAL_ROUTES).any() and not (placement.near | (placement.route >= 0)).any():
        raise InputError(
            f"The samples have chainages but no route, and the alignment has several: {_route_names(alignment)}. "
            "Choose one with --route, or give the samples a route column."
        )
    if alignment.unreadable and placement.ended(Outcome.NO_SUCH_CHAINAGE).sum() > placement.placed.sum() / 4:
        raise InputError(
            f"Many chainages are not on {_route_names(alignment)}, so the samples may belong to "
            f"{listing(list(alignment.unreadable))}, which could not be read. Name their road with --route."
        )
    if not placement.placed.any():
        raise InputError(f"No sample lies on the road. {_why_none(samples, reasons)}")
    if settings.start_chainage is None:
        _check_start(reasons)
    theirs, ours = taken_for_only_route(placement.name, alignment), alignment.routes[0].name
    if route_key(theirs) not in route_key(ours):
        warnings.append(f"The samples are on route {theirs!r}, which was taken to be the only line, {ours!r}.")
    disputed = placement.disputed.sum()
    if disputed > placement.agreed.sum():
        warnings.append(
            f"The chainage of {count(disputed, 'sample')} disagrees with the coordinates, which were used. "
            "The alignment may need --start-chainage, --reverse or --km-posts."
        )
    return [WarningNote(warning) for warning in warnings]


def _check_coordinates(reasons: Reasons) -> list[str]:
    placement = reasons.placement
    near, surveyed, mistyped = placement.near.sum(), placement.has_xy.sum(), placement.mistyped.sum()
    for slip, slipped in Counter(filter(None, reasons.slips)).most_common(1):
        if slipped > max(near, surveyed / 2):
            message = f"{count(slipped, 'sample')} of {surveyed:,} lie far from the road. It looks as if {slip}."
            if mistyped < slipped:
                raise InputError(message)
            return [f"{message} Their chainages were used instead."]
    if mistyped > near:
        return ["Most coordinates are far from the road, so chainages were used instead. Check --samples-crs."]
    return []


def _why_none(samples: Samples, reasons: Reasons) -> str:
    placement, names = reasons.placement, samples.table["sample_id"]
    far = np.flatnonzero(placement.ended(Outcome.FAR))
    if len(far) and placement.degrees_on_local_grid:
        return "The samples have latitude and longitude, but the alignment has no CRS. Give it one with --crs."
    if len(far):
        nearest = int(far[np.argsort(np.abs(placement.surveyed.offset[far]))[0]])
        return (
            f"The nearest is {names.iloc[nearest]}, and {reasons.how_far(nearest)}. Check that it "
            "is the right alignment, give the samples' CRS with --samples-crs, or raise --max-offset."
        )
    if (elsewhere := placement.ended(Outcome.NO_SUCH_ROUTE, Outcome.ROUTE_LEFT_OUT)).any():
        return (
            f"The samples name {listing(list(dict.fromkeys(placement.name[elsewhere])))}, but the routes are "
            f"{_route_names(reasons.alignment)}. "
            "Make the names match, check --route and --route-field, or ignore the column with --column route=."
        )
    first = int((~placement.ended(Outcome.NO_LOCATION, Outcome.NOT_WANTED)).argmax())
    if placement.ended(Outcome.NOT_WANTED)[first]:
        return f"For {names.iloc[first]}: {samples.table['note'].iloc[first]}. Give results of the subgrade too."
    return f"For {names.iloc[first]}: {reasons.why(first)}. Check --start-chainage, --chainage-format and --max-offset."


def _check_start(reasons: Reasons) -> None:
    """Stop if many chainages are past the end, but all would fit on the line if it had a start chainage."""
    placement, show = reasons.placement, reasons.notation.format
    pegged = ~placement.has_xy | placement.mistyped
    for route, rows in by_route(reasons.alignment, np.where(pegged, placement.stated.route, -1)):
        chainages = np.unique(placement.chainage[rows][np.isfinite(placement.chainage[rows])])
        past = (chainages > route.chainage_at(route.length) + END_REACH).sum()
        if (
            route.chainage_at(0) == 0
            and past >= max(5, len(chainages) / 10)
            and np.ptp(chainages) <= route.length * 1.02
        ):
            raise InputError(
                f"The samples on {route.name} run from {show(chainages[0])} to {show(chainages[-1])}, "
                f"but the line runs from {reasons.extent(route)}. "
                "Give the chainage of its start with --start-chainage, or --start-chainage 0 if it is right."
            )


def _route_names(alignment: Alignment) -> str:
    return listing([route.name for route in alignment.routes])
