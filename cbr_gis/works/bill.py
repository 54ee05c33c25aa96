"""The bill of quantities, firm and provisional, and its price."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cbr_gis.works.provisional import RANGE
from cbr_gis.works.rates import EARTHWORKS, BillBasis, unit_of
from cbr_gis.works.specification import Specification
from cbr_gis.works.treatment import Treatment

ITEMS_OF = {
    Treatment.CAP: ("capping",),
    Treatment.REPLACE: ("excavation", "disposal", "capping"),
    Treatment.STABILISE: ("stabilisation",),
    Treatment.GEOGRID: ("capping",),
}
"""The items that each cubic metre of a treatment is billed as."""
SOFT_SPOT_ITEMS = ("excavation", "disposal", "fill")


class Volumes(NamedTuple):
    """Cubic metres for each place of work: the sections' treatment, then their high fill, then the soft spots."""

    firm: np.ndarray
    provisional: np.ndarray
    simulated: np.ndarray
    """The provisional volumes, with a column for each draw."""


def measure(
    sections: pd.DataFrame, volumes: Volumes, loads: pd.DataFrame, layers: pd.DataFrame, spec: Specification
) -> pd.DataFrame:
    """The lines behind the bill: the `row` of the place, `item`, `basis`, metric `quantity`, `paving` and `amount`.

    `loads` has the `basis` of each, and `layers` the `row`, `layer` and `volume` of the pavement.
    """
    count, kind = len(sections), sections["kind"].to_numpy()
    billed = [(np.flatnonzero(kind == each), item) for each, items in ITEMS_OF.items() for item in items]
    billed += [(np.arange(count, 2 * count), "fill")]
    billed += [(np.arange(2 * count, len(volumes.firm)), item) for item in SOFT_SPOT_ITEMS]
    parts = [
        (rows, item, basis.value, volume[rows])
        for basis, volume in zip(BillBasis, volumes, strict=False)
        for rows, item in billed
    ]
    grid = np.flatnonzero(kind == Treatment.GEOGRID)
    parts += [
        (grid, "geogrid", BillBasis.FIRM.value, (sections["length"] * sections["width"]).to_numpy()[grid]),
        (loads["row"], "haul", loads["basis"], loads["volume"] * loads["lead"] / 1000),
        (layers["row"], layers["layer"], BillBasis.FIRM.value, layers["volume"]),
    ]
    types = {"row": int, "item": object, "basis": object, "quantity": float}
    lines = pd.DataFrame(
        {
            name: np.concatenate([np.broadcast_to(np.asarray(part[at], kind), len(part[0])) for part in parts])
            for at, (name, kind) in enumerate(types.items())
        }
    )
    lines["paving"] = lines.index >= len(lines) - len(layers)
    lines = lines[lines["quantity"] > 0].reset_index(drop=True)
    return lines.assign(amount=lines["quantity"] * _rates(lines, spec) * _remedy(lines, spec))


def draw_up(lines: pd.DataFrame, places: pd.DataFrame, volumes: Volumes, spec: Specification) -> pd.DataFrame:
    """A row for each route, strip, basis and item, in the job's units. `places` has the `profile` of each place."""
    items = list(dict.fromkeys([*EARTHWORKS, *lines["item"]]))
    row, provisional = lines["row"].to_numpy(), (lines["basis"] == BillBasis.PROVISIONAL).to_numpy()
    item_number = pd.Index(items).get_indexer(lines["item"])
    order = (2 * places["profile"].to_numpy()[row] + provisional) * len(items) + item_number
    _, first, group = np.unique(order, return_index=True, return_inverse=True)
    quantity = np.bincount(group, lines["quantity"], len(first))
    # In each draw, a provisional line is in proportion to its place's volume.
    per_volume = lines["quantity"].to_numpy()[provisional] / volumes.provisional[row[provisional]]
    summing = csr_array((per_volume, (group[provisional], row[provisional])), (len(first), len(places)))
    low, high = np.where(provisional[first], with_range(quantity, summing @ volumes.simulated), quantity)

    bill = places.iloc[row[first]][["route", "strip"]].reset_index(drop=True)
    bill = bill.join(lines.iloc[first][["item", "basis"]].astype(str).reset_index(drop=True))
    units = {item: unit_of(item, spec.notation) for item in items}
    size = np.array([units[item].size for item in bill["item"]])
    bill["unit"] = pd.Series([units[item].symbol for item in bill["item"]], dtype=str)
    bill[["quantity", "quantity_low", "quantity_high"]] = (np.c_[quantity, low, high] / size[:, None]).round(1)
    # Each figure is rounded before it is used, so that the bill multiplies and adds up as it is printed.
    rate = bill["item"].map(rates_used(bill, spec).set_index("item")["rate"]).to_numpy(float)
    bill["rate"] = (rate * _remedy(bill, spec)).round(9)
    bill["amount"] = np.floor(100 * bill["quantity"] * bill["rate"] + 0.5 + 1e-6) / 100
    return bill[bill["quantity"] > 0].reset_index(drop=True)


def with_range(expected: np.ndarray, simulated: np.ndarray) -> np.ndarray:
    """The low and high ends for each row of draws, widened if need be to hold the expected value."""
    low, high = np.quantile(simulated, RANGE, axis=1) if len(expected) else (expected, expected)
    return np.array([np.minimum(low, expected).clip(0), np.maximum(high, expected)])


def rates_used(bill: pd.DataFrame, spec: Specification) -> pd.DataFrame:
    """The `unit` and `rate` of each billed `item`, for planned work."""
    rates = bill.drop_duplicates("item")[["item", "unit"]].reset_index(drop=True)
    size = np.array([unit_of(item, spec.notation).size for item in rates["item"]])
    return rates.assign(rate=(_rates(rates, spec) * size).round(4))


def _rates(lines: pd.DataFrame, spec: Specification) -> np.ndarray:
    """For one metric unit; NaN for an item that has none."""
    return lines["item"].map(spec.rates.of if spec.rates else {}).to_numpy(float)


def _remedy(lines: pd.DataFrame, spec: Specification) -> np.ndarray:
    return np.where(lines["basis"] == BillBasis.PROVISIONAL, spec.settings.remedy_factor, 1)
