"""The study of the Kenyan certificates: how long it takes, and the scores of a quick run."""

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
        pd.read_csv(samples, nrows=25).to_csv(few := Path(out) / "few.csv", index=False)
        runs = {
            "The demo": ["demo", "--out", Path(out) / "demo"],
            "`--quick`, 25 tests": ["study", few, "--out", out, "--quick"],
            "Default": ["study", samples, "--out", out],
            "`--quick`": ["study", samples, "--out", out, "--quick"],
        }
        seconds = {name: measure(*CBR_GIS, *command).seconds for name, command in runs.items()}
        metrics = pd.read_csv(Path(out) / "metrics.csv").query("split == 'grouped' and subset == 'test'")
    yield "Study time", pd.DataFrame([{name: f"{time:.0f} s" for name, time in seconds.items()}])

    metrics = metrics[~metrics["method"].str.startswith("published") | (metrics["r2_ln"] > 0)]
    metrics = metrics.sort_values(["crps_ln", "rmse"])
    cells = {f"`{name}`": metrics[name].map(f"{{:{spec}}}".format, "ignore") for name, spec in FORMATS.items()}
    yield "Study, whole reports held out", pd.DataFrame({"`method`": "`" + metrics["method"] + "`", **cells})
