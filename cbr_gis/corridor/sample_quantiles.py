"""The distribution of each sample's CBR, from all the evidence but its own result."""

import numpy as np
import pandas as pd

from cbr_gis.corridor.estimation import estimate
from cbr_gis.corridor.investigation import Investigation
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.terms import Terms
from cbr_gis.samples.schema import Status
from cbr_gis.stats.calibration import ErrorShape
from cbr_gis.stats.distribution import QUANTILES, CbrDistribution


def sample_quantiles(job: Investigation, profile: Posterior) -> pd.DataFrame:
    """A row for each of the job's. Peat, and samples with no place on the road, get the soil model's alone.

    Samples at every depth take part, so the profile's hyperparameters serve only if it read the same ones alike.
    """
    soil, threshold = job.soil, job.settings.threshold
    table = pd.DataFrame(np.nan, job.table.index, list(QUANTILES))
    alone = soil.values.informed & ~job.mineral & (job.table["status"] != Status.SET_ASIDE).to_numpy()
    table[alone] = soil.distribution(soil.values[alone]).table(threshold).to_numpy()
    if not (job.mineral & job.informative).any():
        return table

    seen = job.observations(job.mineral, in_window=False)
    fitted = seen[seen.informative]
    alike = np.array_equal(fitted.row, profile.seen.row) and all(
        np.array_equal(ours.codes, theirs.codes)
        for ours, theirs in zip(fitted.places.factors, profile.seen.places.factors, strict=False)
    )
    posterior = (
        profile
        if alike and Terms.of(fitted, job.priors).names == profile.terms.names
        else estimate(fitted, job.priors)[1]
    )
    seen.results.noise[seen.informative] = posterior.seen.results.noise
    mean, variance = Posterior(seen, Terms.of(seen, job.priors), posterior.scores).left_out()
    normal, tests = CbrDistribution.lognormal(mean + seen.scales.level, np.sqrt(variance)), seen.results.direct
    shape = ErrorShape.fit(normal[tests], seen.results.value[tests] + seen.scales.level, 0.1)
    table.iloc[seen.row] = shape.apply(normal).table(threshold).to_numpy()
    return table
