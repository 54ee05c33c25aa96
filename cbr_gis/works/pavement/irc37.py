"""Bituminous surfacing on granular layers, sized by the strains that IRC:37-2018 allows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.errors import InputError
from cbr_gis.works.pavement.effective import POISSON
from cbr_gis.works.pavement.elastic import Wheels, response
from cbr_gis.works.pavement.method import Job, PavementMethod, Structures, Subgrade
from cbr_gis.works.pavement.search import least

WHEELS = Wheels.carrying(20_000, 0.56, (0, 310))  # newtons, MPa and millimetres
POINTS = (0, 155)
BASE, SUB_BASE, THICKEST = 250, 200, 400
THINNEST = 80
"""Of surfacing. Below this, fatigue life falls and rises again with thickness."""
HEAVY_TRAFFIC = 20e6
CONSTRUCTION_AXLES = 10_000
RUTTING = {80: 4.1656e-8, 90: 1.41e-8}
FATIGUE = {80: 1.6064e-4, 90: 0.5161e-4}


class Mix(NamedTuple):
    """A bituminous mix: its modulus in MPa, and its air voids and effective binder in percent by volume."""

    modulus: float
    air: float
    binder: float

    @property
    def factor(self) -> float:
        """C in the fatigue equation."""
        return 10 ** (4.84 * (self.binder / (self.air + self.binder) - 0.69))


VG30, VG40 = Mix(2000, 4.5, 10.5), Mix(3000, 3.5, 11.5)


def rutting_life(strain: ArrayLike, reliability: int) -> np.ndarray:
    """The standard axles that a vertical strain on the subgrade allows."""
    return RUTTING[reliability] * np.asarray(strain) ** -4.5337


def fatigue_life(strain: ArrayLike, reliability: int, mix: Mix) -> np.ndarray:
    """The standard axles that a tensile strain at the foot of the surfacing allows."""
    return FATIGUE[reliability] * mix.factor * np.asarray(strain) ** -3.89 * mix.modulus**-0.854


def subgrade_modulus(cbr: np.ndarray) -> np.ndarray:
    """In MPa. The formula for CBR 5 and below gives 50, and that above starts a little lower, so 50 is the floor."""
    return np.clip(17.6 * cbr**0.64, 50, 100).round(1)


def granular_modulus(thickness: ArrayLike, support: np.ndarray) -> np.ndarray:
    """In MPa, for a thickness in millimetres."""
    return 0.2 * np.asarray(thickness) ** 0.45 * support


class Irc37(PavementMethod):
    """The thinnest surfacing that outlasts the traffic in both fatigue and rutting."""

    name = "IRC:37"
    source = (
        "The equations and figures come from second-hand accounts of IRC:37-2018. The voids and binder up to "
        "20 million axles, and the upper limit of traffic, are unchecked. The mixes are assumed, and not designed."
    )
    traffic_range = (2e6, 300e6)
    cbr_range = (5, 15.1)

    def __init__(self, job: Job, reliability: float | None = None) -> None:
        super().__init__(job)
        heavy = job.traffic.axles > HEAVY_TRAFFIC
        if reliability not in (None, 90) and (heavy or reliability != 80):
            raise InputError(f"--reliability is {reliability:g}, but irc37 takes 90, or 80 up to 20 million axles.")
        self.reliability, self.mix = int(reliability or (90 if heavy else 80)), VG40 if heavy else VG30
        self._solved: dict[float, np.ndarray] = {}

    def structures(self, cbr: np.ndarray, subgrade: Subgrade) -> Structures:
        """Each distinct modulus is solved once."""
        moduli, back = np.unique(subgrade_modulus(cbr), return_inverse=True)
        if len(new := np.setdiff1d(moduli, list(self._solved))):
            self._solved.update(zip(new, self._solve(new), strict=True))
        solved = np.array([self._solved[each] for each in moduli]).reshape(-1, 6)[back]
        granular, tensile, vertical = solved[:, 3:].T
        working: dict[str, ArrayLike] = {
            "modulus": moduli[back],
            "granular_modulus": granular.round(1),
            "tensile_strain": (1e6 * tensile).round(1),
            "vertical_strain": (1e6 * vertical).round(1),
            "fatigue_life": (fatigue_life(tensile, self.reliability, self.mix) / 1e6).round(1),
            "rutting_life": (rutting_life(vertical, self.reliability) / 1e6).round(1),
        }
        return Structures(solved[:, :3], working)

    def surfacing(self, support: np.ndarray, granular: float) -> np.ndarray:
        """Millimetres of surfacing on `granular` millimetres of base and sub-base, for each subgrade modulus."""

        def lasts(surfacing: np.ndarray) -> np.ndarray:
            _, tensile, vertical = self._strains(support, surfacing, np.full(len(support), granular))
            lives = fatigue_life(tensile, self.reliability, self.mix), rutting_life(vertical, self.reliability)
            return np.minimum(*lives) >= self.traffic.axles

        return least(self._choices(THINNEST), lasts, support.shape)

    @property
    def basis(self) -> list[str]:
        """The equations stay in the units that they were published in."""
        mix = self.mix
        return [
            f"Pavement after IRC:37-2018, at {self.reliability}% reliability: the thinnest surfacing, from "
            f"{self.thick(THINNEST)} in steps of {self.thick(self.step)}, that outlasts the traffic in fatigue and "
            f"rutting on {self.thick(BASE)} of granular base and {self.thick(SUB_BASE)} of sub-base. The sub-base is "
            f"then thickened, if need be, to carry {CONSTRUCTION_AXLES:,} construction axles alone at 90%.",
            "Moduli in MPa: subgrade 17.6 × (effective CBR)^0.64, from 50 to 100; granular layers 0.2 × (their "
            f"thickness in mm)^0.45 × the subgrade's; surfacing {mix.modulus:g}.",
            "Strains are those of bonded elastic layers with Poisson's ratio 0.35, under two wheels of 20 kN, 310 mm "
            "apart, at 0.56 MPa: the worse of under a wheel and midway.",
            f"Fatigue life = {FATIGUE[self.reliability]:.4e} × {mix.factor:.3f} × (tensile strain at the foot of the "
            f"surfacing)^-3.89 × {mix.modulus:g}^-0.854, for {mix.air:g}% voids and {mix.binder:g}% binder by volume. "
            f"Rutting life = {RUTTING[self.reliability]:.4e} × (vertical strain on the subgrade)^-4.5337.",
        ]

    def _solve(self, support: np.ndarray) -> np.ndarray:
        def carries_lorries(sub_base: np.ndarray) -> np.ndarray:
            moduli = np.column_stack([granular_modulus(sub_base, support), support])
            strain = -response(moduli, sub_base[:, None], POISSON, WHEELS, POINTS).below[:, 0].min(axis=1)
            return rutting_life(strain, 90) >= CONSTRUCTION_AXLES

        base = np.full(len(support), self.rounded_up(BASE))
        surfacing = self.surfacing(support, base[0] + self.rounded_up(SUB_BASE))
        sub_base = least(self._choices(SUB_BASE), carries_lorries, support.shape)
        return np.column_stack([surfacing, base, sub_base, *self._strains(support, surfacing, base + sub_base)])

    def _choices(self, thinnest: float) -> np.ndarray:
        return np.arange(float(self.rounded_up(thinnest)), THICKEST, self.step)

    def _strains(self, support: np.ndarray, surfacing: np.ndarray, granular: np.ndarray) -> tuple[np.ndarray, ...]:
        """The granular modulus, the tensile strain in the surfacing, and the vertical strain on the subgrade."""
        moduli = np.column_stack(np.broadcast_arrays(self.mix.modulus, granular_modulus(granular, support), support))
        found = response(moduli, np.column_stack([surfacing, granular]), POISSON, WHEELS, POINTS)
        return moduli[:, 1], np.maximum(found.along, found.across)[:, 0].max(axis=1), -found.below[:, 1].min(axis=1)
