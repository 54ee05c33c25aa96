"""The report's words. Each is a whole sentence or label in sentences.toml, with its values named in braces."""

import tomllib
from enum import Enum
from importlib.resources import files
from string import Formatter
from typing import Any, TypeAlias


class Next(Enum):
    """Stands in a sentence for the number of the table or figure that follows it."""

    TABLE = "table"
    FIGURE = "figure"


Text: TypeAlias = str | list[str | Next]

SENTENCES = tomllib.loads(files(__package__).joinpath("sentences.toml").read_text("utf-8"))


def say(key: str, **values: Any) -> str:
    """A sentence with its values, which are never read as patterns themselves. `n` chooses singular or plural.

    >>> say("label.remark", heading="Reason", text="{heading}")
    'Reason: {heading}'
    """
    return "".join(map(str, cite(key, **values)))


def cite(key: str, **values: Any) -> list[str | Next]:
    """As `say`, for a sentence that refers to the next `{table}` or `{figure}`."""
    group, name = key.split(".")
    pattern = SENTENCES[group][name]
    if isinstance(pattern, list):
        pattern = pattern[values["n"] != 1]
    parts: list[str | Next] = []
    for words, field, style, _ in Formatter().parse(pattern):
        parts.append(words)
        if field in ("table", "figure"):
            parts.append(Next(field))
        elif field:
            parts.append(format(values[field], style or ("," if field == "n" else "")))
    return parts
