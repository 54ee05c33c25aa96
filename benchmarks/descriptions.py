"""Descriptions of the ground, against labels that a model gave them before the present reader was written.

descriptions.csv names each British one by its file and line. The others are short phrases from public pages and code.
"""

import os
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from cbr_gis.samples.ags.syntax import read_ags_file
from cbr_gis.samples.descriptions import FINE, SOFT, Ground, read_description, weakest

EARLIER = "1c3e6c4"
"""The commit of release 0.2.0, whose reader is the one compared with."""
_FIELDS = list(Ground._fields)
_RANKS = {"peat": 0, "topsoil": 1, "clay": 2, "silt": 2, "": 3, "sand": 4, "gravel": 4, "cobbles": 4, "rock": 5}


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """The share with all five fields right, and each miss that makes the ground look stronger."""
    labelled = _labelled()
    labels = [Ground(*row) for row in labelled[_FIELDS].itertuples(index=False)]
    scores = labelled[["practice"]].assign(Descriptions=1)
    for name, read in ("0.2.0", _earlier_reader()), ("now", read_description):
        readings = [Ground(*read(text)) for text in labelled["text"]]
        scores[f"Right, {name}"] = [one == other for one, other in zip(readings, labels, strict=True)]
        scores[f"Stronger, {name}"] = list(map(looks_stronger, readings, labels))
    totals = scores.groupby("practice", sort=False).sum()
    totals.loc["All"] = totals.sum()
    shares = {name: (totals[name] / totals["Descriptions"]).map("{:.0%}".format) for name in totals if "Right" in name}
    yield "Descriptions read rightly", totals.assign(**shares).reset_index(names="Practice")
    misses = labelled.assign(Label=list(map(_in_words, labels)), Read=list(map(_in_words, readings)))
    yield "Misses that look stronger", misses.loc[scores["Stronger, now"], ["source", "line", "text", "Label", "Read"]]


def looks_stronger(read: Ground, label: Ground) -> bool:
    """Whether a reading loses a weaker soil, softness, looseness or a hazard. Unknown lies between fine and coarse."""
    lost = any(labelled and not found for found, labelled in zip(read[2:], label[2:], strict=True))
    firmer = weakest([read.consistency, label.consistency]) != read.consistency
    counts = read.consistency or label.consistency in SOFT or "loose" in label.consistency
    same_kind = read.soil == label.soil or {read.soil, label.soil} <= set(FINE)
    return bool(lost or (firmer and counts) or (not same_kind and _RANKS[read.soil] > _RANKS[label.soil]))


def _in_words(ground: Ground) -> str:
    flags = [name for name, flag in zip(("organic", "made", "expansive"), ground[2:], strict=True) if flag]
    return " ".join(filter(None, (ground.consistency, *flags, ground.soil or "unknown")))


def _labelled() -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).with_suffix(".csv"), keep_default_na=False, dtype={"line": str})
    data = Path(os.environ["CBR_GIS_DATA"]) / "uk"
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(data / "more_schemes.zip") as archive:
        for name, rows in table[table["line"] != ""].groupby("source"):
            path = data / name if (data / name).exists() else Path(archive.extract(name, folder))
            texts = read_ags_file(path, ("GEOL",)).group("GEOL", "GEOL_DESC")["GEOL_DESC"]
            table.loc[rows.index, "text"] = texts[rows["line"].astype(int)].to_numpy()
    return table.astype(dict.fromkeys(_FIELDS[2:], bool))


def _earlier_reader() -> Callable[[str], tuple[Any, ...]]:
    """From the repository's history. That release looked for swelling soil later, by these words."""
    show = ["git", "show", f"{EARLIER}:cbr_gis/samples/descriptions.py"]
    module: dict[str, Any] = {"__name__": __name__}
    exec(subprocess.run(show, capture_output=True, check=True, cwd=Path(__file__).parent).stdout, module)
    swelling = ("expansive", "swelling", "black cotton")
    return lambda text: (*module["read_description"](text), any(word in text.lower() for word in swelling))
