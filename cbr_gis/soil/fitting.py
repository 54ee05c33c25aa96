"""Fit a soil model, and find what it would say of each hole had it not seen that hole's CBR."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.ground.soils import BELOW_A_BOUND, is_peat
from cbr_gis.samples.schema import Status
from cbr_gis.soil.gaussian_process import Kernel, Observations, Posterior, pseudo_observations
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.inputs import input_matrix, text
from cbr_gis.soil.kinds import Results
from cbr_gis.soil.learners import FoldLearners
from cbr_gis.soil.nchrp import Nchrp
from cbr_gis.soil.noise import Noise, fit_skew
from cbr_gis.soil.novelty import KnownSoils
from cbr_gis.soil.predictor import FittedModel, Rows, missing_variance, noise_covariates
from cbr_gis.soil.priors import KernelPrior, NoisePrior, Priors, SitePrior
from cbr_gis.soil.values import Predictor, SoilValues, peat_level, with_peat

_ROUNDS = 2


@dataclass(frozen=True)
class Recipe:
    """How to fit: the method with its `params` and `seed`, and the ready model, if any, whose errors are learned."""

    method: str = "blend"
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    base: Predictor | None = None
    same_ground: bool = False
    priors: Priors = field(default_factory=Priors)

    @property
    def sites(self) -> SitePrior:
        """Only blend draws on other sites."""
        return self.priors.sites if self.method == "blend" else SitePrior.flat()

    @property
    def kernel(self) -> KernelPrior:
        transfer = self.priors.transfer
        level = transfer.same_ground if self.same_ground else transfer.other_ground
        return replace(transfer.kernel, level=level) if self.base else self.priors.kernel

    @property
    def noise(self) -> NoisePrior:
        noise, transfer = self.priors.noise, self.priors.transfer
        if not self.base:
            return noise
        # The base may have learned from these very tests, and would then seem more exact than it is.
        least = transfer.least_error * self.base.sd
        variance = self.base.sd**2 - least**2 + (0 if self.same_ground else transfer.scatter**2)
        return replace(noise, least=least, sd=float(np.sqrt(variance)), tests=transfer.tests)


@dataclass(frozen=True)
class Training:
    """A model, and its `held_out` values for the table that it was fitted to: no row's group informs its own value."""

    model: FittedModel
    held_out: SoilValues
    rows: Rows
    results: Results
    groups: np.ndarray
    recipe: Recipe

    def without(self, hidden: np.ndarray, among: np.ndarray) -> SoilValues:
        """The held-out values of the rows `among`, from those rows alone, less the `hidden` results.

        The kernel's hyperparameters are kept, and the rest is fitted again.
        """
        model, results = self.model, self.results.without(hidden)[among]
        kernel = None if model.learners else model.kernel
        return _fit(self.rows[among], results, self.groups[among], self.recipe, model.imputer, kernel).held_out


def train(table: pd.DataFrame, results: Results, groups: np.ndarray, recipe: Recipe) -> Training:
    """Learn from the rows that have a result. The others only show how the inputs go together."""
    if recipe.method == "nchrp":
        recipe = replace(recipe, base=recipe.base or Nchrp())
    inputs = input_matrix(table)
    mineral = ~is_peat(table) & (text(table, "status") != Status.SET_ASIDE).to_numpy(bool)
    efforts = set(text(table, "compaction")[results.tested & mineral]) - {""}
    learned = inputs if len(efforts) > 1 else inputs.drop(columns="modified")
    if recipe.base and not (results.tested & mineral).any():
        learned = inputs[[]]
    imputer = Imputer.fit(learned[mineral], recipe.sites, recipe.priors.site_rows)
    effort = efforts.pop() if len(efforts) == 1 else ""
    rows = Rows.of(table.assign(compaction=effort) if effort else table, inputs, imputer, recipe.base)
    training = _fit(rows, results, groups, recipe, imputer)
    return replace(training, model=replace(training.model, effort=effort))


def _fit(
    rows: Rows,
    results: Results,
    groups: np.ndarray,
    recipe: Recipe,
    imputer: Imputer,
    kernel: Kernel | None = None,
) -> Training:
    # Sorted by their values, so that nothing depends on the order of the file.
    order = np.lexsort([results.bound, results.log_cbr, *rows.x.T])
    order = order[(results.tested & ~rows.peat)[order]]
    tests, bound, own = rows[order], results.bound[order], groups[order]
    intercept, prior_slopes = _prior_plane(imputer, recipe)
    prior_mean = intercept + rows.x @ prior_slopes
    y = results.log_cbr[order] - tests.base.mean - prior_mean[order]

    # A learner knows nothing of censoring, so it is given a value beyond each bound.
    beyond = y - np.log(BELOW_A_BOUND) * bound
    learners = FoldLearners.fit(recipe.method, tests.x, beyond, own, recipe.params, recipe.seed)
    learned, learner_log_sd = learners.held_out(tests.x, own)
    x, y = learned[:, None] if learners.states else tests.x, y - learned
    prior, slopes = recipe.noise, prior_slopes
    variance = prior.sd**2 + prior.least**2 + missing_variance(tests, imputer, slopes)
    seen = Observations(y, variance)
    if learners.states:
        kernel = Kernel.straight(recipe.kernel.level, recipe.priors.transfer.kernel.linear, 1)
    elif kernel is None:
        # A plain regression first, to settle the bounds and to show which results are wild.
        plain = Kernel.straight(recipe.kernel.level, recipe.kernel.linear / np.sqrt(x.shape[1] or 1), x.shape[1])
        seen = pseudo_observations(plain.features(x)[0], y, bound, variance, prior.degrees_of_freedom, seen)
        kernel = Kernel.fit(x, seen.value, seen.variance, recipe.kernel)

    # The weights depend on the noise, and the noise is learned from the weights' held-out errors.
    features, left_out = kernel.features(x)
    for _ in range(_ROUNDS):
        seen = pseudo_observations(features, y, bound, variance + left_out, prior.degrees_of_freedom, seen)
        posterior = Posterior.fit(features, seen)
        mean, spread = posterior.leave_group_out(features, seen, own, features, own)
        slopes = prior_slopes + _straight_part(tests.x, learned + features @ posterior.mean)
        missing = missing_variance(tests, imputer, slopes)
        covariates = noise_covariates(results.log_cbr[order] - y + mean, tests, learner_log_sd)
        noise = Noise.fit(y - mean, bound, spread + left_out, missing, covariates, prior)
        variance = noise.variance(covariates) + noise.missing_factor * missing

    peat_cbr, peat_tests = np.where(rows.peat, np.nan_to_num(results.log_cbr), 0), rows.peat & results.tested
    peat_mean, peat_sd = peat_level(peat_cbr.sum(), peat_tests.sum(), recipe.priors.peat)
    model = FittedModel(
        method=recipe.method,
        kind=results.kind,
        effort="",
        tests=int(results.tested.sum()),
        base=recipe.base,
        sd=float(np.sqrt(np.mean(variance + spread + left_out) if len(y) else prior.sd**2 + prior.least**2)),
        imputer=imputer,
        known=KnownSoils.fit(tests.x),
        novel_sd=recipe.priors.novel_sd,
        intercept=intercept,
        prior_slopes=prior_slopes,
        learners=learners.states,
        kernel=kernel,
        posterior=posterior,
        slopes=slopes,
        noise=noise,
        degrees_of_freedom=prior.degrees_of_freedom,
        skew=fit_skew(((y - mean) / np.sqrt(variance + spread + left_out))[bound == 0], prior),
        peat_mean=float(peat_mean),
        peat_sd=float(peat_sd),
    )

    # Rows in a group that has a test are predicted again without it.
    latent, beside = model.latent(rows), np.flatnonzero(np.isin(groups, own))
    x = model.known.clip(rows.x[beside])
    learned, latent.learner_log_sd[beside] = learners.held_out(x, groups[beside])
    asked, left_out = kernel.features(learned[:, None] if learners.states else x)
    mean, spread = posterior.leave_group_out(features, seen, own, asked, groups[beside])
    latent.mean[beside], latent.variance[beside] = prior_mean[beside] + learned + mean, spread + left_out
    elsewhere = (each.sum() - np.bincount(groups, each)[groups] for each in (peat_cbr, peat_tests))
    peat = peat_level(next(elsewhere), next(elsewhere), recipe.priors.peat)
    held_out = with_peat(model.values_of(rows, latent), rows.peat, *peat, model.sd)
    return Training(model, held_out, rows, results, groups, recipe)


def _prior_plane(imputer: Imputer, recipe: Recipe) -> tuple[float, np.ndarray]:
    """The intercept and slopes of the prior mean, on the job's standardised inputs."""
    if recipe.base:
        return 0.0, np.zeros(len(imputer.names))
    sites = recipe.sites
    slopes = sites.slopes(imputer.names)
    return float(sites.mean[-1] + slopes @ (imputer.centre / imputer.scale - sites.of_inputs(imputer.names)[0])), slopes


def _straight_part(x: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """The slopes of a lightly ridged regression of the fitted values on the inputs."""
    centred = x - x.sum(axis=0) / max(len(x), 1)
    return np.linalg.solve(centred.T @ centred + 0.02 * max(len(x), 1) * np.eye(x.shape[1]), centred.T @ fitted)
