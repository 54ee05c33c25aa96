"""What each mechanism of the corridor model buys: the same roads, with one switched off at a time."""

import os
from collections.abc import Iterator
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, layered, real_roads, real_soils, yardstick
from benchmarks.scoring import against
from cbr_gis.corridor.fitting import fit_corridor
from cbr_gis.corridor.priors import PRIORS
from cbr_gis.job import read_job
from cbr_gis.locate.intake import Intake
from cbr_gis.stages import fit
from cbr_gis.stats.calibration import ShapePriors

WITHOUT = {
    "Nothing": PRIORS,
    "Layers and strips": PRIORS._replace(factor_share=1e-4, factor_spread=0.01),
    "A level for each unit": PRIORS._replace(unit_samples=1e9),
    "Tracing soft layers": PRIORS._replace(soft_layer=1e6),
    "Contacts": PRIORS._replace(jump_shares=(0.0,)),
    "A heavy tail": PRIORS._replace(outlier=1e3),
    "The fitted shape of errors": PRIORS._replace(shape=ShapePriors(0, 1, 0, 0, 0)),
    "Fading beyond the pits": PRIORS._replace(unsampled_range=1e9),
}


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Loss as a ratio of the whole model's. On the real roads it is the design's loss at a tenth."""
    sets = {"yardstick": [yardstick.corridor(30, seed) for seed in (1, 2)]}
    sets |= {kind: [corridors.simulate(kind, 30, seed) for seed in (1, 2)] for kind in ("contacts", "clustered pits")}
    real = "CBR_GIS_DATA" in os.environ
    if real:
        sets["Kenyan soils"] = real_soils.roads(range(1, 3))
    jobs = {name: [(job, job.truth) for job in each] for name, each in sets.items()}
    dipping = [layered.simulate("dipping layer, DCP", 20, seed) for seed in (1, 2, 3)]
    jobs["dipping layer"] = [(road, road.weakest) for road in dipping]
    read = {
        name: [(cbr_gis.check_samples(job.samples, job.alignment), truth) for job, truth in each]
        for name, each in jobs.items()
    }
    rows = []
    for priors in WITHOUT.values():
        with mock.patch("cbr_gis.stages.fit_corridor", partial(fit_corridor, priors=priors)):
            rows.append({name: np.mean([_loss(*job) for job in each]) for name, each in read.items()})
            if real:
                folds = [real_roads.scored(*fold) for name in real_roads.ROADS for fold in real_roads.thirds(name)]
                rows[-1] = {"Real roads": real_roads.loss_ratio(pd.concat(folds))} | rows[-1]
    table = pd.DataFrame(rows, list(WITHOUT))
    yield "Corridor model, ablation", (table / table.iloc[0])[1:].map("{:.3f}".format).reset_index(names="Left out")


def _loss(intake: Intake, truth: pd.DataFrame) -> float:
    return against(fit(read_job(intake, cbr_gis.Settings())).fields["profile"], truth)["loss"].mean()
