"""The study of the Kenyan certificates: how long it takes, and the table in docs/study.md."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.running import CBR_GIS, measure

FORMATS = {"n": "d", "crps_ln": ".3f"} | dict.fromkeys(("r2_ln", "r2", "mae", "rmse", "a20"), ".2f")
FORMATS |= {"cover_90": ".0%", "weak_missed": ".0f"}


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Correlations that do worse than the average are left out."""
    samples = Path(os.environ["CBR_GIS_DATA"]) / "kenya" / "certificates.csv"
    with tempfile.TemporaryDirectory() as out:
        runs = {"`--quick`": ["--quick"], "Default": []}
        seconds = {
            name: measure(*CBR_GIS, "study", samples, "--out", out, *flags).seconds for name, flags in runs.items()
        }
        metrics = pd.read_csv(Path(out) / "metrics.csv").query("split == 'grouped' and subset == 'test'")
    yield "Study time", pd.DataFrame([{name: f"{time:.0f} s" for name, time in seconds.items()}])

    metrics = metrics[~metrics["method"].str.startswith("published") | (metrics["r2_ln"] > 0)]
    metrics = metrics.sort_values(["crps_ln", "rmse"])
    cells = {f"`{name}`": metrics[name].map(f"{{:{spec}}}".format, "ignore") for name, spec in FORMATS.items()}
    yield "Study, whole reports held out", pd.DataFrame({"`method`": "`" + metrics["method"] + "`", **cells})
