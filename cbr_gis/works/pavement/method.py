"""What every pavement method is given, and what it gives back."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import METRIC, job_units
from cbr_gis.design.rules import DesignRule
from cbr_gis.errors import InputError
from cbr_gis.works.pavement.traffic import Traffic, axles_text

INCH = 25.4


class Job(NamedTuple):
    """What holds for every section of a job."""

    traffic: Traffic
    rule: DesignRule
    notation: Notation


class Subgrade(NamedTuple):
    """What each section's pavement is built on: `thickness` mm of CBR `top`, on ground of a design and a mean CBR."""

    design: np.ndarray
    mean: np.ndarray
    top: np.ndarray
    thickness: np.ndarray
    effective: np.ndarray


class Structures(NamedTuple):
    """A pavement for each subgrade: a row of millimetres from the top down, and the figures that led to it."""

    thickness: np.ndarray
    working: dict[str, ArrayLike]


class PavementMethod(ABC):
    """A way to size pavements for one traffic.

    An effective CBR below `cbr_range` gets no pavement, and one above it is designed as the top of the range.
    """

    name: str
    source: str
    layers: tuple[str, ...] = ("surfacing", "base", "sub_base")
    traffic_range: tuple[float, float]
    cbr_range: tuple[float, float]

    def __init__(self, job: Job) -> None:
        self.traffic, self.rule, self.notation = job
        (low, high), traffic = self.traffic_range, self.traffic
        if not low <= traffic.axles <= high:
            raise InputError(
                f"The design traffic is {axles_text(traffic.axles)}, but {self.name} is for {low / 1e6:g} to "
                f"{high / 1e6:,g} million. Check the traffic, or choose another --pavement."
            )
        self.units = job_units(self.notation)
        self.step = 5.0 if self.units.thickness == METRIC.thickness else INCH / 2

    def cbr_of(self, subgrade: Subgrade) -> np.ndarray:
        """The CBR that the method designs on."""
        return subgrade.effective

    @abstractmethod
    def structures(self, cbr: np.ndarray, subgrade: Subgrade) -> Structures:
        """The pavement on each `cbr`, which is within the range."""

    @property
    @abstractmethod
    def basis(self) -> list[str]:
        """The method's arithmetic, in sentences from which a checker can redo it."""

    def rounded_up(self, millimetres: ArrayLike) -> np.ndarray:
        """Thicknesses that can be built: multiples of 5 mm, or of half an inch on a job in feet."""
        return np.ceil(np.asarray(millimetres) / self.step - 1e-6).clip(0) * self.step

    def thick(self, millimetres: ArrayLike) -> str:
        """One thickness as it would be built, in words."""
        return self.units.thickness.text(float(self.rounded_up(millimetres)))
