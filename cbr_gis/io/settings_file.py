"""Settings files: TOML with a key for each setting."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from cbr_gis.errors import InputError
from cbr_gis.settings import OPTIONS, Settings

FORMAT_VERSION = 1
MAX_BYTES = 1_000_000


def as_settings(settings: Settings | str | os.PathLike[str] | None, options: dict[str, Any]) -> Settings:
    """Settings from an object or a file, with `options` laid over them."""
    if not isinstance(settings, Settings):
        settings = Settings() if settings is None else load_settings(Path(settings))
    return settings.updated(**options)


def read_toml(path: Path, option: str, most_bytes: int, advice: str) -> tuple[dict[str, Any], str]:
    """The values of a settings or decisions file, less its format's version; and its text."""
    from cbr_gis.io.text import read_text

    try:
        if (size := path.stat().st_size) > most_bytes:
            raise InputError(f"{path} is over {most_bytes // 10**6} MB, so it is not a file for {option}.")
        # Text that was pasted from a page or a message has spaces and line ends that TOML does not allow.
        text = re.sub(r"\r\n?", "\n", read_text(path) if size else "").replace("\N{NO-BREAK SPACE}", " ")
        values = in_lower_case(tomllib.loads(text.removeprefix("\ufeff")), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path given to {option}.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}. {advice}") from error
    if (found := values.pop("format_version", FORMAT_VERSION)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise InputError(f"{path} has format version {found!r}; this cbr-gis reads {FORMAT_VERSION}. Upgrade cbr-gis.")
    return values, text


def in_lower_case(table: dict[str, Any], where: str) -> dict[str, Any]:
    """Names are read in any case, so two spellings of one would hide each other."""
    if len(values := {name.lower().replace("-", "_"): value for name, value in table.items()}) < len(table):
        raise InputError(f"{where} spells one name in two ways. Write every name in lower case.")
    return values


def load_settings(path: Path) -> Settings:
    """Read a settings file. Relative paths in it start from its own folder."""
    values, _ = read_toml(path, "--config", MAX_BYTES, "--save-config writes an example.")
    try:
        settings = Settings().updated(**values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return settings.with_files(lambda name: os.fspath(path.parent / name))


def to_toml(settings: Settings) -> str:
    """The text of a settings file. Defaults are written too, so that a later change of default changes no replay."""
    import tomli_w

    values = {name: value for name in OPTIONS if (value := getattr(settings, name)) is not None}
    return tomli_w.dumps({"format_version": FORMAT_VERSION} | values)


def save_settings(settings: Settings, path: Path) -> None:
    """Write a settings file whose paths hold wherever it is later used from."""
    from cbr_gis.io.publish import publishing

    def from_here(name: str) -> str:
        file, folder = Path(name).resolve(), path.parent.resolve()
        return Path(os.path.relpath(file, folder)).as_posix() if file.drive == folder.drive else os.fspath(file)

    with publishing(path.parent) as staging:
        (staging / path.name).write_text(to_toml(settings.with_files(from_here)), "utf-8")
