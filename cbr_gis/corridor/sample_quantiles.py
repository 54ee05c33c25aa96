"""The distribution of each sample's CBR, from all the evidence but its own result."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.corridor.estimation import estimate
from cbr_gis.corridor.investigation import Investigation
from cbr_gis.corridor.observations import Observations
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.presumed import presumed
from cbr_gis.corridor.terms import Terms
from cbr_gis.ground.soils import PRESUMED_CBR, Unit
from cbr_gis.samples.schema import Status
from cbr_gis.stats.calibration import ErrorShape
from cbr_gis.stats.distribution import QUANTILES


def sample_quantiles(job: Investigation, profile: Posterior) -> pd.DataFrame:
    """A row for each of the job's. A sample that is dug out, or has no place on the road, gets the soil model's alone.

    Samples at every depth take part, so the model is fitted again unless they are just those of the `profile`.
    """
    soil, threshold = job.soil, job.settings.threshold
    table = pd.DataFrame(np.nan, job.table.index, list(QUANTILES))
    alone = soil.values.informed & ~job.mineral & (job.table["status"] != Status.SET_ASIDE).to_numpy()
    table[alone] = soil.distribution(soil.values[alone]).table(threshold).to_numpy()
    for unit in (Unit.VERY_SOFT, Unit.ROCK):
        rows = ((job.table["unit"] == unit) & (job.table["status"] != Status.SET_ASIDE)).to_numpy()
        table[rows] = presumed(np.full(rows.sum(), np.log(PRESUMED_CBR[unit]))).table(threshold).to_numpy()
    seen = job.observations(job.mineral, in_window=False)
    fitted = seen[seen.informative]
    if not len(fitted):
        return table

    posterior = profile if _alike(fitted, profile.seen) else estimate(fitted, job.priors, profile)[1]
    if len(seen) > len(fitted):  # some rows say nothing, and were not in the fit
        noise = seen.results.noise.copy()
        noise[seen.informative] = posterior.seen.results.noise
        seen = replace(seen, results=replace(seen.results, noise=noise))
        posterior = Posterior(seen, Terms.of(seen, job.priors), posterior.scores)
    mean, variance = posterior.left_out()
    sd, strength, tests = np.sqrt(variance), mean / seen.scales.sd, seen.results.direct
    # With few tests the hyperparameters are uncertain, which the soil model's spread allows for and this one does not.
    sd = soil.values.sd[seen.row].clip(sd, job.priors.most_widening * sd)
    errors = (seen.results.value - mean) / sd
    shape = ErrorShape.fit(errors[tests], strength[tests], len(np.unique(seen.node[tests])), job.priors.shape)
    table.iloc[seen.row] = shape.apply(mean + seen.level, sd, strength).table(threshold).to_numpy()
    return table


def _alike(first: Observations, second: Observations) -> bool:
    ours, theirs = ([each.row, *(factor.codes for factor in each.places.factors)] for each in (first, second))
    return np.array_equal(ours, theirs)
