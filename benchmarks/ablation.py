"""What each mechanism of the corridor model buys: the same roads, with one switched off at a time."""

import os
from collections.abc import Iterator

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, layered, real_soils, yardstick
from benchmarks.scoring import THRESHOLD, against
from cbr_gis.corridor.fitting import fit_corridor
from cbr_gis.corridor.priors import PRIORS, CorridorPriors, LogNormal
from cbr_gis.locate.intake import Intake
from cbr_gis.stats.calibration import ShapePriors

_ALIKE = LogNormal(1e-4, 0.01)
WITHOUT = {
    "Nothing": PRIORS,
    "Layers and strips": PRIORS._replace(
        **{part: getattr(PRIORS, part)._replace(factor=_ALIKE) for part in ("soil", "residual", "whole")}
    ),
    "Tracing soft layers": PRIORS._replace(soft_layer=1e6),
    "Contacts": PRIORS._replace(jump_shares=(0.0,)),
    "Less weight for outliers": PRIORS._replace(outlier=1e3),
    "The fitted shape of errors": PRIORS._replace(shape=ShapePriors(0, 1, 0, 0, 0)),
    "Fading beyond the pits": PRIORS._replace(unsampled_range=1e9),
}


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Loss as a ratio of the whole model's, and cover."""
    sets = {"yardstick": [yardstick.corridor(40, seed) for seed in (1, 2, 3)]}
    kinds = ("contacts", "clustered pits", "wild laboratory")
    sets |= {kind: [corridors.simulate(kind, 40, seed) for seed in (1, 2, 3)] for kind in kinds}
    if "CBR_GIS_DATA" in os.environ:
        sets["Kenyan soils"] = real_soils.roads(range(1, 5))
    jobs = {name: [(job, job.truth) for job in each] for name, each in sets.items()}
    for kind in ("three layers", "dipping layer, DCP"):
        jobs[kind] = [(road, road.weakest) for road in (layered.simulate(kind, 15, seed) for seed in (1, 2))]
    table = {"Left out": list(WITHOUT)}
    for name, each in jobs.items():
        read = [(cbr_gis.check_samples(job.samples, job.alignment), truth) for job, truth in each]
        scores = np.array([np.mean([score(*job, priors) for job in read], axis=0) for priors in WITHOUT.values()])
        table[name] = [f"{loss / scores[0, 0]:.3f}, {cover:.0%}" for loss, cover in scores]
    yield "Corridor model, ablation", pd.DataFrame(table)


def score(intake: Intake, truth: pd.DataFrame, priors: CorridorPriors) -> tuple[float, float]:
    """The loss and cover of a road's profile."""
    route = intake.alignment.routes[0]
    profile = fit_corridor(intake, cbr_gis.Settings(), priors).profile(route, route.edges(10))
    scores = against(profile.distribution.table(THRESHOLD).assign(chainage_from=profile.edges[:-1]), truth)
    return scores["loss"].mean(), scores["held"].mean()
