"""The few parts of QGIS's style format (QML) that the layers need."""

from dataclasses import dataclass, field

from cbr_gis.export.templates import render


@dataclass(frozen=True)
class Stroke:
    """One layer of a symbol. Sizes are millimetres."""

    kind: str
    options: dict[str, object]
    expressions: dict[str, str] = field(default_factory=dict)
    level: int = 0
    """Strokes of a higher level are drawn over all those of a lower one, whatever their feature."""
    marker: "Stroke | None" = None


@dataclass(frozen=True)
class Rule:
    """One entry of a legend, and the features that it draws."""

    label: str
    where: str
    strokes: list[Stroke]


@dataclass(frozen=True)
class Label:
    """Text for each feature; an expression that gives NULL gives no label."""

    text: str
    colour: str
    priority: int | str
    """From 0 to 10, or an expression. Where labels would overlap, the higher wins."""
    distance: float
    bold: bool = False
    side: str = ""
    """For lines: "left" or "right" of rising chainage. A point's text lies `distance` to the right of the road."""
    half_width: float = 0.0
    """How much further out a point's text must lie where the road runs north."""
    halo: bool = True
    bearing: str = '"across"'
    """An expression: the direction in which a point's text is set off."""
    further: str = "0"
    """An expression: millimetres to add to a line's `distance`."""


def line(
    colour: str, width: float, level: int = 0, expressions: dict[str, str] | None = None, **more: object
) -> Stroke:
    """A line with round ends and joins."""
    options = {"line_color": colour, "line_width": width, "capstyle": "round", "joinstyle": "round"}
    return Stroke("SimpleLine", options | more, expressions or {}, level)


def marker(
    shape: str,
    size: float,
    fill: str,
    outline: str,
    level: int = 0,
    expressions: dict[str, str] | None = None,
    **more: object,
) -> Stroke:
    """A point symbol."""
    options = {"name": shape, "size": size, "color": fill, "outline_color": outline, "outline_width": 0.3}
    return Stroke("SimpleMarker", options | more, expressions or {}, level)


def line_marks(mark: Stroke, expressions: dict[str, str], *placements: str) -> list[Stroke]:
    """A marker on a line at each of its `firstvertex`, `centralpoint` or `lastvertex`."""
    return [
        Stroke("MarkerLine", {"placement": each, "rotate": 1}, expressions, mark.level, mark) for each in placements
    ]


def literal(text: str) -> str:
    """Text as a string in an expression.

    >>> print(literal("O'Neil"))
    'O''Neil'
    """
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def style(rules: list[Rule], display: str, label: Label | None = None) -> str:
    """A whole style. `display` is the expression that names a feature when it is identified."""
    return render("export/gpkg/style.qml", rules=rules, display=display, label=label, rgb=_rgb)


def _rgb(colour: str) -> str:
    return ",".join(map(str, bytes.fromhex(colour[1:]))) + ",255"
