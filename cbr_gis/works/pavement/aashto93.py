"""Flexible pavement by the structural number of the AASHTO Guide of 1993. Its equations are in inches and psi."""

import re
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.errors import InputError
from cbr_gis.settings import Settings
from cbr_gis.works.pavement.effective import effective_cbr
from cbr_gis.works.pavement.method import INCH, Job, PavementMethod, Structures, Subgrade
from cbr_gis.works.pavement.search import least

PSI = 0.006894757
RELIABILITY, DEVIATION = 90.0, 0.45
UNIFORM = 0.065
"""The standard deviation of log MR that `DEVIATION` covers. The Guide divides ground that varies by over 15%."""
LEAST_LAYERS = ((50e3, 1, 4), (150e3, 2, 4), (500e3, 2.5, 4), (2e6, 3, 6), (7e6, 3.5, 6), (np.inf, 4, 6))
"""Up to each traffic, the least inches of surfacing and of base."""
LEAST_SUB_BASE = 100
_NUMBERS = np.arange(1, 2000) / 100


def axles_carried(
    number: ArrayLike, modulus: ArrayLike, reliability: float, deviation: ArrayLike, serviceability_loss: float
) -> np.ndarray:
    """The standard axles that a structural number carries on a modulus in psi."""
    size = np.asarray(number) + 1
    wear = np.log10(serviceability_loss / 2.7) / (0.4 + 1094 / size**5.19)
    margin = NormalDist().inv_cdf(reliability / 100) * np.asarray(deviation)
    return 10 ** (9.36 * np.log10(size) - 0.2 + wear + 2.32 * np.log10(modulus) - 8.07 - margin)


def structural_number(
    axles: float, modulus: ArrayLike, reliability: float, deviation: ArrayLike, serviceability_loss: float
) -> np.ndarray:
    """The structural number that carries the axles on each modulus in psi, rounded up to a hundredth.

    >>> float(structural_number(5e6, 5000, 95, 0.35, 1.9))
    4.98
    """
    terms = modulus, reliability, deviation, serviceability_loss
    return least(_NUMBERS, lambda number: axles_carried(number, *terms) >= axles, np.shape(modulus))


class Aashto93(PavementMethod):
    """From the top, each layer supplies what the layers above leave short of the number that the next one needs."""

    name = "AASHTO 1993"
    source = (
        "The equation and figures come from second-hand accounts of the AASHTO Guide of 1993. That the "
        "Guide takes the mean modulus is unchecked. The widening of So for variable ground, and the limits of traffic "
        "and CBR, are this program's own."
    )
    traffic_range = (10e3, 100e6)

    def __init__(self, job: Job, settings: Settings) -> None:
        super().__init__(job)
        self.cbr_range = (max(job.rule.modulus_range[0], 2), job.rule.modulus_range[1])
        self.reliability, self.loss = settings.reliability or RELIABILITY, settings.serviceability_loss
        self.coefficients, self.drainage = _coefficients(settings.layer_coefficients), settings.drainage_coefficient
        _, base, sub_base = self.coefficients
        self.granular_moduli = 10 ** ((base + 0.977) / 0.249), 10 ** ((sub_base + 0.839) / 0.227)
        self.least_layers = next(INCH * np.array(layers) for most, *layers in LEAST_LAYERS if job.traffic.axles <= most)
        # A design CBR near the median says little of the scatter, so it is read as no nearer than the lower quartile.
        self.score = round(NormalDist().inv_cdf(max(job.rule.share, 0.75)), 2)

    def cbr_of(self, subgrade: Subgrade) -> np.ndarray:
        """The mean, on top of the treatment, since the reliability allows for weaker ground."""
        return np.fmax(
            effective_cbr(self.rule, subgrade.mean, subgrade.top, subgrade.thickness / 1000), subgrade.effective
        )

    def structures(self, cbr: np.ndarray, subgrade: Subgrade) -> Structures:
        """There is no sub-base where the layers above are enough without it."""
        modulus = self.rule.modulus_of(cbr).round(1)
        on_base, on_sub_base = self._needed(self.granular_moduli)
        weakest = self.rule.modulus_of(np.clip(subgrade.effective, self.cbr_range[0], cbr)).round(1)
        scatter = np.maximum(np.log10(modulus / weakest) / self.score, UNIFORM)
        deviation = np.sqrt(DEVIATION**2 + 2.32**2 * (scatter**2 - UNIFORM**2)).round(3)
        needed = self._needed(modulus / PSI, deviation)
        per_mm = np.array(self.coefficients) * [1, self.drainage, self.drainage] / INCH

        surfacing = self.rounded_up(np.full(len(cbr), max(on_base / per_mm[0], self.least_layers[0])))
        short = np.minimum(on_sub_base, needed) - surfacing * per_mm[0]
        base = self.rounded_up(np.maximum(short / per_mm[1], self.least_layers[1]))
        short = needed - surfacing * per_mm[0] - base * per_mm[1]
        sub_base = self.rounded_up(np.where(short > 1e-9, np.maximum(short / per_mm[2], LEAST_SUB_BASE), 0))
        layers = np.column_stack([surfacing, base, sub_base])
        working = {"mean_cbr": subgrade.mean, "effective_cbr": subgrade.effective, "modulus": modulus}
        working |= {"deviation": deviation, "sn_needed": needed, "sn_given": (layers @ per_mm).round(2)}
        return Structures(layers, dict(working))

    @property
    def basis(self) -> list[str]:
        """The equation stays in the units that it was published in."""
        first, second, third = self.coefficients
        base, sub_base = (self.units.modulus.text(PSI * each) for each in self.granular_moduli)
        on_base, on_sub_base = self._needed(self.granular_moduli)
        return [
            "Pavement after the AASHTO Guide of 1993: log W = ZR × So + 9.36 log(SN + 1) - 0.20 + log(PSI loss / 2.7) "
            "/ (0.40 + 1094 / (SN + 1)^5.19) + 2.32 log MR - 8.07, with MR in psi. The reliability is "
            f"{self.reliability:g}% (ZR = {NormalDist().inv_cdf(1 - self.reliability / 100):.3f}), So is "
            f"{DEVIATION:g}, and the PSI loss is {self.loss:g}.",
            "MR is the design rule's modulus at the section's mean CBR, on top of its treatment. Weaker ground is "
            f"allowed for once, by the reliability: So² is raised by 2.32² × (s² - {UNIFORM:g}²) where that is "
            f"positive, with s = log(MR / the modulus at the effective CBR) / {self.score:g}.",
            f"SN = {first:g} × surfacing + m × ({second:g} × base + {third:g} × sub-base), in inches, with m = "
            f"{self.drainage:g} for drainage. The surfacing supplies SN {on_base:.2f}, for a base of {base}. "
            f"With the base it supplies SN {on_sub_base:.2f}, for a sub-base of {sub_base}, or the subgrade's SN "
            "if that is less. The sub-base supplies the rest.",
            f"The least layers are {self.thick(self.least_layers[0])} of surfacing, {self.thick(self.least_layers[1])} "
            f"of base and, if any is needed, {self.thick(LEAST_SUB_BASE)} of sub-base. "
            f"Each is rounded up to {self.thick(self.step)}.",
        ]

    def _needed(self, modulus: ArrayLike, deviation: ArrayLike = DEVIATION) -> np.ndarray:
        return structural_number(self.traffic.axles, modulus, self.reliability, deviation, self.loss)


def _coefficients(text: str) -> list[float]:
    match = re.fullmatch(r"[\s,;:/]+".join([r"0[.,](\d+)"] * 3), text.strip())
    values = [float(f"0.{digits}") for digits in match.groups()] if match else [0.0]
    if not 0.05 <= min(values) <= max(values) <= 0.6:
        raise InputError(
            f"--layer-coefficients is {text!r}, but must be three numbers from 0.05 to 0.6, as in 0.44:0.14:0.11."
        )
    return values
