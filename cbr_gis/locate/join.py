"""Join samples, holes, strata and borrow areas to the road, by whichever of chainage and coordinates they have."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.network import by_route
from cbr_gis.locate.placement import Outcome, Placement
from cbr_gis.locate.plausibility import check_plausible, require_locations, require_logs
from cbr_gis.locate.reasons import Reasons
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples import Samples
from cbr_gis.samples.descriptions import SOFT, Soil
from cbr_gis.samples.kinds import is_weak
from cbr_gis.samples.schema import Status
from cbr_gis.settings import Settings

CENTRE = 1.0  # metres from the centreline within which a hole is on neither side
_PLACE = ["route", "chainage", "distance", "offset", "x", "y", "side"]


def locate(samples: Samples, alignment: Alignment, settings: Settings) -> Samples:
    """The samples, holes, strata and borrow areas, each with `route`, `chainage`, `distance`, `offset`, `x` and `y`.

    `distance` is NaN for what has no place on the road, and a sample's note says why. What is nowhere near the road
    has no `x` or `y`. Weak ground at a chainage that occurs twice has a second row, marked as `second_place`.
    """
    require_locations(samples)
    require_logs(samples)
    table, areas = samples.table, samples.borrow_areas
    weak = ((is_weak(table, settings.threshold) | _is_soft(table)) & (table["status"] == Status.USED)).to_numpy()
    place = partial(Placement, crs=samples.crs, alignment=alignment, max_offset=settings.max_offset)
    reasons = Reasons(place(table, weak=weak), samples)
    warnings = check_plausible(samples, reasons, settings)

    weak_ids = {*table["hole_id"][weak], *samples.strata["hole_id"][_is_soft(samples.strata)]}
    weak = (samples.holes["hole_id"].isin(weak_ids) | (samples.holes["peat_depth"] > 0)).to_numpy()
    of_holes = place(samples.holes, weak=weak)
    holes, origin = _with_places(samples.holes, of_holes)
    strata = _at_their_holes(samples.strata, holes, samples.holes["hole_id"].to_numpy()[origin])

    table, _ = _with_places(reasons.noted(table), reasons.placement)
    if (settings.by or "").casefold() == "side":
        sided = (table["strip"] == "") & table["side"].isin(["left", "right"])
        table["strip"] = table["strip"].mask(sided, table["side"])
    areas = areas.assign(**place(areas, weak=np.zeros(len(areas), bool)).columns())
    notes = (*samples.notes, *warnings, *_lost_holes(samples, of_holes, weak))
    return replace(samples, table=table, holes=holes, strata=strata, borrow_areas=areas, crs=alignment.crs, notes=notes)


def _lost_holes(samples: Samples, placement: Placement, weak: np.ndarray) -> list[str]:
    """Notes on the holes that have no place. One with samples is accounted for by their notes."""
    holes = samples.holes
    lost = ~placement.placed & ~placement.left_out & ~holes["hole_id"].isin(samples.table["hole_id"]).to_numpy()
    if not lost.any():
        return []
    example = int(np.argmax(lost * (1 + weak)))
    note = (
        f"{count(lost.sum(), 'hole')} with no test could not be placed on the road: "
        f"{listing(holes['hole'][lost].tolist(), 3)}. For {holes['hole'].iloc[example]}: "
        f"{Reasons(placement, samples).why(example)}."
    )
    if not (soft := holes["hole"][lost & weak].tolist()):
        return [note]
    hazard = WarningNote(
        f"Peat or soft ground was found in {count(len(soft), 'hole')} that could not be placed on the road, "
        f"and is not mapped: {listing(soft, 3)}."
    )
    return [hazard, note]


def _at_their_holes(strata: pd.DataFrame, holes: pd.DataFrame, ids_as_read: np.ndarray) -> pd.DataFrame:
    """The strata with their holes' places. Copies for second places go last, as samples refer to strata by row."""
    places = holes[["hole_id", "second_place", *_PLACE]].set_index(ids_as_read)
    first, second = places[~places["second_place"]], places[places["second_place"]]
    once = strata.join(first[_PLACE], on="hole_id").assign(second_place=False)
    again = strata.set_index("hole_id").join(second, how="inner")
    return pd.concat([once, again], ignore_index=True).fillna({"route": "", "side": ""})


def _is_soft(logged: pd.DataFrame) -> pd.Series:
    return (logged["soil"] == Soil.PEAT) | logged["consistency"].isin(SOFT)


def _with_places(table: pd.DataFrame, placement: Placement) -> tuple[pd.DataFrame, np.ndarray]:
    """The table with its places and then a row for each second place; and the row that each came from."""
    columns = placement.columns()
    known = placement.placed & (~placement.pegged | np.isfinite(placement.offset))
    offset = np.where(known, columns["offset"], np.nan)
    side = np.select([offset < -CENTRE, offset > CENTRE, known], ["left", "right", "centre"], "")
    stated = table["side"].to_numpy(object)
    table = table.assign(**columns, side=np.where(stated == "", side, stated), second_place=False)

    parts, origin = [table], [np.arange(len(table))]
    repeated = placement.ended(Outcome.IN_EACH_PLACE)
    for route, rows in by_route(placement.alignment, np.where(repeated, placement.stated.route, -1)):
        distances = np.sort(route.stationing.distances_at(columns["chainage"][rows]), axis=1)
        row, turn = np.nonzero(np.isfinite(distances[:, 1:]))
        copies, distance = table.iloc[rows[row]], distances[row, turn + 1]
        x, y = route.point_at(distance, copies["offset"].to_numpy()).T
        hole_id = [f"{name} (place {number})" for name, number in zip(copies["hole_id"], turn + 2, strict=True)]
        parts.append(copies.assign(hole_id=hole_id, distance=distance, x=x, y=y, second_place=True))
        origin.append(rows[row])
    return pd.concat(parts, ignore_index=True), np.concatenate(origin)
