"""Granular pavement under a thin surfacing, by the cover that Austroads' design charts give."""

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.works.pavement.method import PavementMethod, Structures, Subgrade

LIGHT_TRAFFIC = 100e3
SURFACING, LEAST_LAYER = 20, 100
SUB_BASE_CBR = 30


def cover(cbr: ArrayLike, axles: float) -> np.ndarray:
    """Millimetres of granular material over each CBR.

    >>> round(float(cover(5, 1e6)), 1)
    391.5
    """
    strength = np.log10(cbr)
    traffic = np.log10(axles / 120) if axles >= LIGHT_TRAFFIC else 0.475 * np.log10(14 * axles)
    return (219 - 211 * strength + 58 * strength**2) * traffic


class Austroads(PavementMethod):
    """The base covers the sub-base, and the two together cover the subgrade."""

    name = "Austroads"
    source = (
        "The equations are those that other programs give for Figures 8.4 and 12.2 of the Austroads "
        "guide. No example from the guide was seen, and the limits of traffic are unchecked."
    )
    traffic_range = (1e3, 100e6)
    cbr_range = (2, SUB_BASE_CBR)

    def structures(self, cbr: np.ndarray, subgrade: Subgrade) -> Structures:
        """A thin, strong treatment can raise the effective CBR by more than the chart allows for its thickness."""
        axles = self.traffic.axles
        beneath = cover(np.clip(subgrade.design, *self.cbr_range), axles) - subgrade.thickness
        needed = np.maximum(cover(cbr, axles), beneath)
        base = self.rounded_up(np.maximum(cover(SUB_BASE_CBR, axles), LEAST_LAYER))
        sub_base = self.rounded_up(np.where(needed > base, np.maximum(needed - base, LEAST_LAYER), 0))
        layers = np.column_stack(np.broadcast_arrays(self.rounded_up(SURFACING), base, sub_base))
        return Structures(layers, {"cover_needed": needed.round(1), "cover_given": base + sub_base})

    @property
    def basis(self) -> list[str]:
        """The equation stays in the units that it was published in."""
        traffic = "log(N / 120)" if self.traffic.axles >= LIGHT_TRAFFIC else "0.475 log(14 N)"
        return [
            "Pavement after Austroads' charts for thin surfacings: the granular cover in mm is (219 - 211 log CBR + "
            f"58 (log CBR)^2) × {traffic}, for N standard axles.",
            "The base and sub-base give the cover for the effective CBR. With the treatment, they also give that for "
            f"the design CBR, taken as at least {self.cbr_range[0]:g}.",
            f"The base is the cover for a sub-base of CBR {SUB_BASE_CBR}. No granular layer is under "
            f"{self.thick(LEAST_LAYER)}. The surfacing is a nominal {self.thick(SURFACING)}, and is not counted as "
            f"cover. Each layer is rounded up to {self.thick(self.step)}.",
        ]
