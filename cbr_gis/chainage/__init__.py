"""Chainage as people write it."""

from cbr_gis.chainage.columns import AmbiguousChainageError, read_chainages, read_ranges
from cbr_gis.chainage.notation import (
    FOOT,
    KM_PLUS_M,
    Notation,
    beside_chainage,
    chainage_in,
    notation_named,
    round_interval,
)

__all__ = [
    "FOOT",
    "KM_PLUS_M",
    "AmbiguousChainageError",
    "Notation",
    "beside_chainage",
    "chainage_in",
    "notation_named",
    "read_chainages",
    "read_ranges",
    "round_interval",
]
