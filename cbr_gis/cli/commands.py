"""What each command takes and gives. The command line and the QGIS algorithms are both built from this."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from cbr_gis import __version__
from cbr_gis.settings import ALIGNMENT, DEFAULTS, DESIGN, MAP, OPTIONS, READING, SHEETS, STUDY, WORKS, flag


@dataclass(frozen=True)
class Command:
    """A command that reads samples.

    `alignment` is optional or none. `output` is folder or model (both `--out`), or csv (standard output).
    """

    label: str
    help: str
    alignment: str
    output: str
    settings: tuple[str, ...]


def _settings(*wanted: str) -> tuple[str, ...]:
    return tuple(name for name, option in OPTIONS.items() if name in wanted or option.group in wanted)


COMMANDS = {
    "map": Command(
        "Map CBR along a road",
        "Join samples to an alignment, predict CBR with its uncertainty along the road, and schedule the weak "
        "stretches, design sections and next tests.",
        "optional",
        "folder",
        _settings(READING, ALIGNMENT, "method", "model", "same_ground", "seed", MAP, DESIGN, WORKS, SHEETS),
    ),
    "check": Command(
        "Check samples",
        "Show the samples as understood: columns, units, chainage notation and every row set aside.",
        "optional",
        "csv",
        _settings(READING, ALIGNMENT, "by"),
    ),
    "train": Command(
        "Train a soil model",
        "Learn CBR from index tests, and save the model for use on other samples or jobs.",
        "none",
        "model",
        _settings(READING, "method", "model", "seed"),
    ),
    "predict": Command(
        "Predict CBR of samples",
        "Give each sample's CBR range from its index tests and a saved soil model.",
        "none",
        "csv",
        _settings(READING, "method", "model", "same_ground", "threshold", "explain"),
    ),
    "study": Command(
        "Compare soil models",
        "Compare, tune and explain the soil models on your own data, and save the best.",
        "none",
        "folder",
        _settings(READING, "seed", "threshold", STUDY),
    ),
}


def describe() -> dict[str, Any]:
    """The commands and their settings as plain data, for the QGIS plugin."""
    settings = {
        name: asdict(option)
        | {
            "flag": flag(name),
            "default": DEFAULTS[name],
            "limits": [None if math.isinf(end) else end for end in option.limits],
        }
        for name, option in OPTIONS.items()
    }
    commands = {name: asdict(command) for name, command in COMMANDS.items()}
    return {"version": __version__, "commands": commands, "settings": settings}
