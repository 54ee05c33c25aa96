"""Make a process that runs one command start quickly. Never used from Python, where the process is the caller's."""

import gc
import os
import sys
from types import ModuleType

# On import, ngboost derives these distributions with SymPy, which takes over a quarter of a 100 km job.
_UNUSED_DISTRIBUTIONS = ("beta", "beta_bernoulli", "betabinomial", "logitnormal", "negative_binomial")


class _LeftOut(ModuleType):
    """Stands for a module whose classes are imported but never used."""

    def __getattr__(self, name: str) -> None:
        if not name[0].isupper():
            raise AttributeError(name)


def start_quickly() -> None:
    """Call before any library is imported."""
    # A run makes few reference cycles, and looking for them while the libraries load costs a tenth of a small job.
    gc.set_threshold(200_000, 20, 20)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle threads spin
    for name in _UNUSED_DISTRIBUTIONS:
        sys.modules.setdefault(f"ngboost.distns.{name}", _LeftOut(name))
