"""Build the QGIS plugin, as a zip or straight into a QGIS profile.

The plugin gets the description of commands and colours from which it builds its forms, and a copy of the engine's
source with its pins, so that the two cannot drift apart.
"""

import configparser
import json
import os
import re
import shutil
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import Template

from cbr_gis import __version__
from cbr_gis.cli.bundle import bundled
from cbr_gis.cli.commands import describe
from cbr_gis.errors import InputError, OutputError
from cbr_gis.export import FILE_NAMES, palette
from cbr_gis.io.publish import publishing
from cbr_gis.messages import log
from cbr_gis.result import Unit

PLUGIN = "cbr_corridor"
_SOURCE = "engine/source"
_EXTRAS = ("ifc", "study")
_MAJOR_RELEASES = (3, 4)


def build_zip(out: Path) -> Path:
    """Write a zip for QGIS's "Install from ZIP"."""
    with publishing(out.parent) as staging, zipfile.ZipFile(staging / out.name, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in plugin_files(python="").items():
            entry = zipfile.ZipInfo(f"{PLUGIN}/{name}")  # Undated, so the same source gives the same zip.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return out


def install(folder: Path | None = None) -> list[Path]:
    """Put the plugin in a QGIS profile, enabled and pointed at this engine, and give its folders.

    By default that is the usual profile of each major release of QGIS that has been run here.
    """
    folders = [folder] if folder else _qgis_folders(sys.platform, os.environ)
    installed = [_install_in(_profile_folder(each)) for each in folders]
    if [each.parent.name for each in folders] == ["QGIS3"] and not folder:
        log.warning(
            "The plugin is installed for QGIS 3 only, since QGIS 4 has not been opened here, and it takes over no "
            "plugins. For QGIS 4, open it once, and run `cbr-gis qgis install` again."
        )
    return installed


def _install_in(profile: Path) -> Path:
    target = profile / "python" / "plugins" / PLUGIN
    if target.exists() and not (target / "description.json").is_file():
        raise InputError(f"{target} exists but is not this plugin, so it is not replaced. Move it away first.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=profile) as work:
            staging = Path(work, PLUGIN)
            for name, content in plugin_files(sys.executable).items():
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).write_bytes(content)
            if target.exists():
                target.rename(Path(work, "earlier"))
            shutil.move(staging, target)
        for ini in _settings_files(profile):
            _enable(ini)
    except OSError as error:
        raise OutputError(
            f"Cannot install into {profile}: {error.strerror}. Close QGIS, or name another folder with --profile."
        ) from error
    return target


def plugin_files(python: str) -> dict[str, bytes]:
    """Every file of the plugin, by its path inside the plugin's folder. `python` is the engine's, if it is known."""
    colours = {name: value for name, value in vars(palette).items() if name.isupper() and isinstance(value, str | dict)}
    project = tomllib.loads(bundled("pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = {
        "": project["dependencies"],
        **{f"-{name}": project["optional-dependencies"][name] for name in _EXTRAS},
    }

    files = dict(_read_folder(bundled("qgis_plugin"), ""))
    files["metadata.txt"] = Template(files["metadata.txt"].decode()).safe_substitute(version=__version__).encode()
    units = {unit.value: unit.label for unit in Unit}
    files["description.json"] = json.dumps(
        describe() | {"palette": colours, "units": units, "files": FILE_NAMES, "python": python}, indent=1
    ).encode()
    files["LICENSE"] = bundled("LICENSE").read_bytes()
    files.update(_read_folder(Path(__file__).parents[1], f"{_SOURCE}/cbr_gis/"))
    files.update(_read_folder(bundled("sample_data"), f"{_SOURCE}/sample_data/"))
    files[f"{_SOURCE}/constraints.txt"] = bundled("constraints.txt").read_bytes()
    for suffix, libraries in requirements.items():
        files[f"{_SOURCE}/requirements{suffix}.txt"] = "".join(f"{each}\n" for each in libraries).encode()
    return files


def _read_folder(folder: Path, prefix: str) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__", "bundled")) for part in inside.parts):
            yield prefix + inside.as_posix(), path.read_bytes()


def _qgis_folders(platform: str, environment: Mapping[str, str]) -> list[Path]:
    """The `profiles` of each release that has any, or else of QGIS 3."""
    if "QGIS_CUSTOM_CONFIG_PATH" in environment:
        return [Path(environment["QGIS_CUSTOM_CONFIG_PATH"], "profiles")]
    if platform == "win32":
        data = Path(environment["APPDATA"])
    elif platform == "darwin":
        data = Path.home() / "Library" / "Application Support"
    else:
        data = Path(environment.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    folders = [data / "QGIS" / f"QGIS{major}" / "profiles" for major in _MAJOR_RELEASES]
    return [folder for folder in folders if folder.is_dir()] or folders[:1]


def _settings_files(profile: Path) -> list[Path]:
    """Each major release has its own. A profile outside the usual folders may be opened by either."""
    names = [f"QGIS{major}" for major in _MAJOR_RELEASES]
    folder = profile / ("qgis.org" if sys.platform == "darwin" else "QGIS")
    return [folder / f"{name}.ini" for name in [name for name in names if name in profile.parts[-3:]] or names]


def _profile_folder(folder: Path) -> Path:
    """The folder itself or, given one that holds profiles, the one that QGIS opens."""
    profiles = folder if folder.name == "profiles" else folder / "profiles"
    if profiles != folder and not profiles.is_dir():
        return folder
    chosen = configparser.ConfigParser(interpolation=None, strict=False)
    chosen.read(profiles / "profiles.ini", encoding="utf-8")
    return profiles / chosen.get("core", "defaultProfile", fallback="default")


def _enable(ini: Path) -> None:
    """Tick the plugin in QGIS's settings. Only its line is touched, as configparser would rewrite Qt's escapes."""
    text = ini.read_bytes() if ini.exists() else b""
    line = f"{PLUGIN}=true".encode()
    section = re.search(rb"^\[PythonPlugins\]\r?\n(?:(?!\[).*\n?)*", text, re.MULTILINE)
    if section is None:
        text += b"\n[PythonPlugins]\n" + line + b"\n"
    else:
        header, *entries = section[0].splitlines()
        others = [entry for entry in entries if not entry.startswith(f"{PLUGIN}=".encode())]
        text = text[: section.start()] + b"\n".join([header, line, *others, b""]) + text[section.end() :]
    ini.parent.mkdir(exist_ok=True)
    staged = ini.with_suffix(".new")
    staged.write_bytes(text)
    if ini.exists():
        shutil.copymode(ini, staged)
    staged.replace(ini)
