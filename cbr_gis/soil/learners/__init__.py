"""Regression algorithms, one to a module.

Each has `fit(x, y, params, seed)`, which returns plain arrays, and `predict(state, x)`, which gives the mean and the
standard deviation from those arrays with NumPy and SciPy alone. So a saved model outlives any scikit-learn release.
`x` is standardised and complete, and `y` is centred ln CBR.
"""

from importlib import import_module
from types import ModuleType

import numpy as np

State = dict[str, np.ndarray]


def learner(method: str) -> ModuleType:
    """The module that implements a method."""
    return import_module(f"{__name__}.{method.replace('-', '_')}")
