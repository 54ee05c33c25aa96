"""The engine's description of its commands, settings and colours, written here when the plugin is built."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.PyQt.QtGui import QIcon

NAME = "CBR Corridor"
FOLDER = Path(__file__).parent
MUST_ACT = 1
"""The rank of the gravest cautions."""

_DESCRIPTION = json.loads((FOLDER / "description.json").read_text(encoding="utf-8"))
VERSION: str = _DESCRIPTION["version"]
COMMANDS: dict[str, dict[str, Any]] = _DESCRIPTION["commands"]
SETTINGS: dict[str, dict[str, Any]] = _DESCRIPTION["settings"]
PALETTE: dict[str, Any] = _DESCRIPTION["palette"]
UNITS: dict[str, str] = _DESCRIPTION["units"]
"""The words for each ground unit."""
INSTALLED_BY: str = _DESCRIPTION["python"]
"""The interpreter that ran `cbr-gis qgis install`. Empty in the zip."""

FILES: dict[str, str] = _DESCRIPTION["files"]
"""The name of each output of `map`, by its kind."""


def icon(name: str) -> QIcon:
    """One of the plugin's own icons."""
    return QIcon(str(FOLDER / "icons" / f"{name}.svg"))


def default(name: str) -> Any:
    """A setting's default as a form holds it, which for a range is FROM:TO."""
    setting = SETTINGS[name]
    return "{:g}:{:g}".format(*setting["default"]) if setting["kind"] == "range" else setting["default"]


def changed(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that are neither blank nor the default."""
    return {name: value for name, value in values.items() if value not in (None, "", [], default(name))}


def name_the_fields(message: str) -> str:
    """The engine's message, with where in the forms to find each option that it names."""
    flags = re.findall(r"--[a-z-]+", message)
    places = [f"{each['flag']} is {_place_in_form(each)}" for each in SETTINGS.values() if each["flag"] in flags]
    return f"{message} In QGIS, {'; '.join(places)}." if places else message


def _place_in_form(setting: Mapping[str, Any]) -> str:
    return f"Advanced > {setting['group']} > {setting['label']}" if setting["advanced"] else setting["label"]


def command_line(
    command: str, samples: Sequence[str], files: Mapping[str, str | None], values: Mapping[str, Any]
) -> list[str]:
    """The engine's arguments. `files` are options that are not settings: alignment, out and config."""
    arguments = [command, *(f"--{name}={path}" for name, path in files.items() if path)]
    for name, value in changed(values).items():
        if name not in COMMANDS[command]["settings"]:
            continue
        flag = SETTINGS[name]["flag"]
        if SETTINGS[name]["kind"] == "flag":
            arguments.append(flag)
        else:
            # The = keeps a value such as -0+150 from being read as an option.
            arguments += [f"{flag}={each}" for each in (value if SETTINGS[name]["many"] else [value])]
    return [*arguments, *samples]
