"""Join samples, holes, strata and borrow areas to the road, by whichever of chainage and coordinates they have."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.network import by_route
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.locate.placement import Given, Outcome, Placement, degrees_on_local_grid, place, place_columns
from cbr_gis.locate.plausibility import check_plausible, require_locations, require_logs
from cbr_gis.locate.reasons import Reasons, likely_slips
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples import Samples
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
    weak = np.asarray(is_weak(samples.table, settings.threshold)) | _is_soft(samples.table)
    weak &= (samples.table["status"] == Status.USED).to_numpy()
    table, warnings = _locate_samples(samples, alignment, settings, weak)
    holes, strata, notes = _locate_holes(samples, alignment, settings, samples.table["hole_id"][weak])
    areas = samples.borrow_areas
    placement = _place(areas, samples, alignment, settings, np.zeros(len(areas), bool))
    return replace(
        samples,
        table=table,
        holes=holes,
        strata=strata,
        borrow_areas=areas.assign(**place_columns(placement, alignment)),
        crs=alignment.crs,
        notes=(*samples.notes, *warnings, *notes),
    )


def _locate_samples(
    samples: Samples, alignment: Alignment, settings: Settings, weak: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    placement = _place(samples.table, samples, alignment, settings, weak)
    reasons = _reasons(samples.table, placement, samples, alignment, settings)
    warnings = check_plausible(samples, reasons, settings)
    table, _ = _with_places(reasons.noted(samples.table), placement, alignment)
    if (settings.by or "").casefold() == "side":
        sided = (table["strip"] == "") & table["side"].isin(["left", "right"])
        table["strip"] = table["strip"].mask(sided, table["side"])
    return table, warnings


def _locate_holes(
    samples: Samples, alignment: Alignment, settings: Settings, with_weak_samples: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The holes, their strata, and a note on the holes that have no place."""
    holes, strata = samples.holes, samples.strata
    weak_ids = {*with_weak_samples, *strata["hole_id"][_is_soft(strata)]}
    weak = (holes["hole_id"].isin(weak_ids) | (holes["peat_depth"] > 0)).to_numpy()
    placement = _place(holes, samples, alignment, settings, weak)
    placed, origin = _with_places(holes, placement, alignment)
    strata = _at_their_holes(strata, placed, holes["hole_id"].to_numpy()[origin])

    # A hole with samples is accounted for by their notes.
    lost = ~placement.placed & ~placement.given.left_out & ~holes["hole_id"].isin(samples.table["hole_id"]).to_numpy()
    if not lost.any():
        return placed, strata, []
    example = int(np.argmax(lost * (1 + weak)))
    note = (
        f"{count(lost.sum(), 'hole')} with no test could not be placed on the road: "
        f"{listing(holes['hole'][lost].tolist(), 3)}. For {holes['hole'].iloc[example]}: "
        f"{_reasons(holes, placement, samples, alignment, settings).why(example)}."
    )
    if not (soft := holes["hole"][lost & weak].tolist()):
        return placed, strata, [note]
    hazard = WarningNote(
        f"Peat or soft ground was found in {count(len(soft), 'hole')} that could not be placed on the road, "
        f"and is not mapped: {listing(soft, 3)}."
    )
    return placed, strata, [hazard, note]


def _at_their_holes(strata: pd.DataFrame, holes: pd.DataFrame, ids_as_read: np.ndarray) -> pd.DataFrame:
    """The strata with their holes' places. Copies for second places go last, as samples refer to strata by row."""
    places = holes[["hole_id", "second_place", *_PLACE]].set_index(ids_as_read)
    first, second = places[~places["second_place"]], places[places["second_place"]]
    once = strata.join(first[_PLACE], on="hole_id").assign(second_place=False)
    again = strata.set_index("hole_id").join(second, how="inner")
    return pd.concat([once, again], ignore_index=True).fillna({"route": "", "side": ""})


def _is_soft(logged: pd.DataFrame) -> np.ndarray:
    return ((logged["soil"] == "peat") | logged["consistency"].isin(["very soft", "soft"])).to_numpy()


def _place(
    table: pd.DataFrame, samples: Samples, alignment: Alignment, settings: Settings, weak: np.ndarray
) -> Placement:
    # Samples of borrow and pavement materials need no place, and may come from far away.
    wanted = np.asarray(table["status"] != Status.TRAINING_ONLY) if "status" in table else np.ones(len(table), bool)
    return place(Given.of(table, samples.crs, alignment), alignment, settings.max_offset, wanted, weak)


def _reasons(
    table: pd.DataFrame, placement: Placement, samples: Samples, alignment: Alignment, settings: Settings
) -> Reasons:
    slips, far = np.full(len(table), None), placement.ended(Outcome.FAR) | placement.mistyped
    if far.any() and not degrees_on_local_grid(samples.crs, alignment):
        slips[far] = likely_slips(table[["x", "y"]].to_numpy(float)[far], samples.crs, alignment, settings.max_offset)
    return Reasons(placement, alignment, samples.notation or KM_PLUS_M, samples.units, settings.max_offset, slips)


def _with_places(table: pd.DataFrame, placement: Placement, alignment: Alignment) -> tuple[pd.DataFrame, np.ndarray]:
    """The table with its places and then a row for each second place; and the row that each came from."""
    columns = place_columns(placement, alignment)
    known = placement.placed & (~placement.pegged | np.isfinite(placement.given.offset))
    offset = np.where(known, columns["offset"], np.nan)
    side = np.select([offset < -CENTRE, offset > CENTRE, known], ["left", "right", "centre"], "")
    stated = table["side"].to_numpy(object) if "side" in table else ""
    table = table.assign(**columns, side=np.where(stated == "", side, stated), second_place=False)

    parts, origin = [table], [np.arange(len(table))]
    repeated = placement.ended(Outcome.IN_EACH_PLACE)
    for route, rows in by_route(alignment, np.where(repeated, placement.stated.route, -1)):
        distances = np.sort(route.stationing.distances_at(columns["chainage"][rows]), axis=1)
        row, turn = np.nonzero(np.isfinite(distances[:, 1:]))
        copies, distance = table.iloc[rows[row]], distances[row, turn + 1]
        x, y = route.point_at(distance, copies["offset"].to_numpy()).T
        hole_id = [f"{name} (place {number})" for name, number in zip(copies["hole_id"], turn + 2, strict=True)]
        parts.append(copies.assign(hole_id=hole_id, distance=distance, x=x, y=y, second_place=True))
        origin.append(rows[row])
    return pd.concat(parts, ignore_index=True), np.concatenate(origin)
