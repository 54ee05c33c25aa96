"""What the page says when it is asked: names, results, logs and reasons. These are compressed, as logs are long."""

import numpy as np
import pandas as pd

from cbr_gis.export.columns import item_label
from cbr_gis.export.html.numbering import Numbering
from cbr_gis.export.html.packing import Packed, floats, integers, predictions, texts
from cbr_gis.export.sample_kinds import labelled_holes
from cbr_gis.result import MapResult, Rank
from cbr_gis.samples.kinds import KIND_LABELS, result_text


def detail_data(result: MapResult, samples: pd.DataFrame, numbering: Numbering) -> dict[str, dict[str, Packed]]:
    """Tables for `readout.js` and `holes.js`. `samples` has the columns of `shown_samples` too."""
    holes, strata, governing, pavement = labelled_holes(result), result.strata, result.governing, result.pavement
    urgent = result.cautions[(result.cautions["rank"] == Rank.ACT) & (result.cautions["accepted"] == "")]
    return {
        "samples": {
            "name": texts(samples["sample_id"]),
            "hole": integers(numbering.hole(samples)),
            "measured": texts(_measured(samples)),
            "weak": integers(samples["weak"]),
            "predicted": integers(samples["shown_as"] == "predicted"),
            **{name: predictions(samples[f"cbr_{name}"]) for name in ("p05", "p50", "p95")},
            **{name: floats(samples[name]) for name in ("depth", "offset")},
            "soil": texts(samples["uscs"]),
            "note": texts(samples["note"]),
        },
        "holes": {
            "name": texts(holes["name"]),
            "route": integers(numbering.route(holes)),
            **{name: floats(holes[name], "f8") for name in ("distance", "chainage")},
            **{name: floats(holes[name]) for name in ("offset", "level", "depth")},
            "type": texts(holes["type"]),
            "water": floats(holes["water_depth"]),
            "peat": floats(holes["peat_depth"]),
        },
        "strata": {**_layers(strata, numbering), "soil": texts(strata["soil"])},
        "governing": {
            **_layers(governing, numbering),
            **numbering.extents(governing),
            "result": texts(governing["result"]),
            "weak": integers(governing["weak"]),
        },
        "pavement": {
            **numbering.extents(pavement),
            "layer": texts(pavement["layer"].map(item_label)),
            "thickness": floats(pavement["thickness"]),
        },
        "urgent": {**numbering.extents(urgent), "text": texts(urgent["text"])},
        "units": {"reason": texts(numbering.lengths(result.ground_units)["reason"])},
        "stretches": {"reason": texts(numbering.lengths(result.low_stretches)["reason"])},
        "softSpots": {"reason": texts(numbering.lengths(result.soft_spots)["reason"])},
    }


def _layers(table: pd.DataFrame, numbering: Numbering) -> dict[str, Packed]:
    return {
        "hole": integers(numbering.hole(table)),
        "depth": floats(table["depth"]),
        "depthTo": floats(table["depth_to"]),
        "description": texts(table["description"], sort=True),
    }


def _measured(samples: pd.DataFrame) -> np.ndarray:
    """Every result of each sample with its kind, as in "soaked CBR 4, unsoaked CBR <8"."""
    measured = np.full(len(samples), "", object)
    for kind, label in KIND_LABELS.items():
        rows = np.flatnonzero(samples[f"cbr_{kind}"].notna() | (samples[f"cbr_{kind}_bound"] != ""))
        if not len(rows):
            continue
        results = result_text(samples[[f"cbr_{kind}", f"cbr_{kind}_bound"]].iloc[rows], kind)
        measured[rows] = [
            f"{others}{others and '; '}{label}: {text}" for others, text in zip(measured[rows], results, strict=True)
        ]
    return measured
