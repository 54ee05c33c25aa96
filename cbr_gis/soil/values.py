"""What a soil model says of each sample."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SoilValues:
    """What a soil model says of each row, in ln CBR."""

    mean: np.ndarray
    sd: np.ndarray
    missing: np.ndarray
    """The variance that the row's missing inputs would have explained."""
    unusual: np.ndarray
    """The variance beyond that of an ordinary prediction, for a soil that the model knows little of."""
    informed: np.ndarray
    """Whether the row has any input that the model reads."""
    novel: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "SoilValues":
        return SoilValues(*(values[rows] for values in vars(self).values()))
