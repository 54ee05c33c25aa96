"""Predict from a `.cbrmodel` of format 1, as release 0.1.0 did. The names in quotes are that format's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from cbr_gis.ground.soils import is_peat
from cbr_gis.soil.gaussian_process import matern
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.inputs import input_matrix
from cbr_gis.soil.learners import LEARNERS, State, learner
from cbr_gis.soil.nchrp import LOG_SD, Nchrp, nchrp_values
from cbr_gis.soil.novelty import KnownSoils
from cbr_gis.soil.values import LOG_RANGE, SoilValues, with_peat
from cbr_gis.stats.distribution import CbrDistribution

_ROWS = 5000


@dataclass(frozen=True)
class Format1Model:
    """One entry of the file's "models". `file` is the whole file, which is what a later format stores of it."""

    method: str
    stored: dict[str, Any]
    base: "Format1Model | None"
    file: bytes
    effort: str = ""

    @property
    def kind(self) -> str:
        return self.stored["kind_"]

    @property
    def tests(self) -> int:
        return self.stored["tests_"]

    @property
    def sd(self) -> float:
        if ensemble := self.stored["committee_"]:
            return ensemble["spread"]["usual"]
        return self.base.sd if self.base else LOG_SD

    @property
    def inputs(self) -> list[str]:
        own = self.stored["imputer_"]["names"] if self.stored["committee_"] and self.stored["slopes_"].any() else []
        prior = self.base.inputs if self.base else Nchrp().inputs * (self.method == "nchrp")
        return list(dict.fromkeys(own + prior))

    def values(self, table: pd.DataFrame) -> SoilValues:
        if self.base:
            values = self.base.values(table)
        else:
            values = nchrp_values(table) if self.method == "nchrp" else SoilValues.nothing(len(table))
        if self.stored["committee_"]:
            values = self._corrected(values, input_matrix(table))
        peat = is_peat(table) & (~values.informed | (values.mean > np.log(1.5)))
        return with_peat(values, peat, np.log(1.5), max(0.7, self.sd), self.sd)

    def distribution(self, values: SoilValues) -> CbrDistribution:
        """Two normals: a core, and a wider tail that lies to one side."""
        shape, weights = self.stored["shape_"], np.array([0.8, 0.2])
        means, sds = shape["lean"] * np.array([-0.2, 0.8]), np.array([1, shape["tail"]])
        scale = values.sd[:, None] * shape["width"] / np.sqrt(weights @ (means**2 + sds**2))
        return CbrDistribution(np.tile(weights, (len(scale), 1)), values.mean[:, None] + scale * means, scale * sds)

    def _corrected(self, prior: SoilValues, inputs: pd.DataFrame) -> SoilValues:
        stored = self.stored
        imputer = Imputer(*(stored["imputer_"][key] for key in ("names", "centre", "scale", "covariance")))
        known = KnownSoils(*(stored["known_"][key] for key in ("soils", "low", "high", "reach")))
        ensemble, slopes, used = stored["committee_"], stored["slopes_"], stored["used_"]
        filled = imputer.fill(inputs)
        mean, sd = _combined(ensemble, known.clip(filled[:, used]))
        novelty = known.novelty(filled[:, used])
        variance, novel = sd**2 + (0.4 * novelty) ** 2, novelty > 0
        if self.base:
            variance = np.where(prior.novel, variance + prior.unusual, sd**2)
            novel = prior.novel & (novel | (len(used) == 0))

        left = imputer.variance(inputs, slopes)
        read = [imputer.names[column] for column in used if imputer.names[column] != "modified"]
        informed = inputs[read].notna().any(axis=1).to_numpy(bool) & bool(ensemble["members"])
        informed |= left < 0.9 * (slopes @ imputer.covariance @ slopes)
        trend = np.minimum(filled @ stored["trend_"]["slopes"], stored["trend_"]["highest"])
        return SoilValues(
            (prior.mean + trend + mean).clip(*LOG_RANGE),
            np.sqrt(variance + (left + prior.missing - stored["usual_missing_"]).clip(0)),
            left + prior.missing,
            (variance - 1.2 * self.sd**2).clip(0),
            prior.informed | informed,
            novel,
        )


def _combined(ensemble: dict[str, Any], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean of the learners, and a spread whose log is linear in that mean and in their own spreads."""
    answers = np.empty((len(ensemble["members"]), 2, len(x)))
    for answer, (name, states) in zip(answers, ensemble["members"].items(), strict=True):
        if name not in (*LEARNERS, "gpr"):
            raise ValueError("unknown method")
        predict = _gaussian_process if name == "gpr" else learner(name).predict
        for start in range(0, len(x), _ROWS):
            answer[:, start : start + _ROWS] = np.mean([predict(each, x[start : start + _ROWS]) for each in states], 0)
    shift, spread = ensemble["weights"] @ answers[:, 0], ensemble["spread"]
    log_ratio = spread["slopes"] @ np.vstack([shift.clip(*spread["shifts"]), np.log(answers[:, 1])]) - spread["middle"]
    return ensemble["level"] + shift, (spread["usual"] * np.exp(log_ratio.clip(-1, 1.5))).clip(0.12)


def _gaussian_process(state: State, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scaled = x * state["relevance"]
    curved = state["curved"] * matern(cdist(scaled / state["length"], state["centres"])) @ state["whiten"]
    features = np.c_[np.ones(len(x)), state["linear"] * scaled, curved]
    left_out = (state["curved"] ** 2 - (curved**2).sum(axis=1)).clip(0)
    variance = ((features @ state["doubt"]) ** 2).sum(axis=1) + left_out + state["noise"] ** 2
    return features @ state["weights"], np.sqrt(variance)
