"""How QGIS draws each layer. Lines lie side by side, so that the map reads in any order of layers."""

from itertools import pairwise

import numpy as np
import pandas as pd

from cbr_gis.export import palette
from cbr_gis.export.gpkg.qml import Label, Rule, end_marks, line, marker, style
from cbr_gis.result import CorridorMap

_WHITE = "#ffffff"
_ONE_ROAD = "@map_scale <= 500000"  # further out, marks beside the road would bury it
_SCREEN = 0.35  # metres across a usual map window
_BESIDE = 3.2  # millimetres from the centreline to the stretches (left) and the sections (right)


def layer_styles(result: CorridorMap) -> pd.DataFrame:
    """The table in which QGIS looks for styles. The first style of a layer is its default."""
    views = palette.views(result.settings.threshold, result.cbr_label)
    styles = [
        *(("profile", view.name, view.legend, _profile(view, result)) for view in views),
        ("alignment", "Alignment", "The centreline", _alignment(result)),
        ("samples", "Samples", "Measured and predicted CBR (%)", _samples(result)),
        ("low_stretches", "Low stretches", "Drawn to the left of the road", _low_stretches(result)),
        ("design_sections", "Design sections", "Drawn to the right of the road", _design_sections()),
        ("next_tests", "Next tests", "Numbered by rank", _next_tests()),
        ("chainage_marks", "Chainage", "Thinned to suit the scale", _chainage_marks()),
    ]
    table = pd.DataFrame(styles, columns=["f_table_name", "styleName", "description", "styleQML"])
    if result.alignment.crs is None:
        # With no CRS, QGIS does not know the units, and may take them for degrees when it works out the scale.
        metres = np.ptp(result.alignment.to_plane(np.eye(2))[:, 0])
        table["styleQML"] = table["styleQML"].str.replace("@map_scale", f"(@map_extent_width * {metres / _SCREEN})")
    blank = dict.fromkeys(("f_table_catalog", "f_table_schema", "styleSLD", "owner", "ui"), "")
    return table.assign(f_geometry_column="geom", useAsDefault=~table["f_table_name"].duplicated(), **blank)


def _class_filters(column: str, classes: palette.Classes) -> list[str]:
    inner = [f'"{column}" >= {low} AND "{column}" < {high}' for low, high in pairwise(classes.breaks)]
    return [f'"{column}" < {classes.breaks[0]}', *inner, f'"{column}" >= {classes.breaks[-1]}']


def _set_off(millimetres: float | str) -> dict[str, str]:
    """An offset that applies only to features. A plain one would push the symbol out of its patch in the legend."""
    return {"offset": f'if("route" IS NULL, NULL, {millimetres})'}


def _profile(view: palette.View, result: CorridorMap) -> str:
    classes, is_chance = view.classes, view.column == "prob_low"
    name = f"Chance below {result.settings.threshold:g}%:" if is_chance else f"{view.name} {result.cbr_label}:"
    rules = []
    for index, where in enumerate(_class_filters(view.column, classes)):
        level = 2 + (index if is_chance else len(classes.colours) - index)  # weaker ground is drawn on top
        strokes = [line(palette.CASING, 2.6), line(classes.colours[index], 2.1, level)]
        rules.append(Rule(f"{name} {classes.labels[index]}", f"\"evidence\" <> 'unsampled' AND {where}", strokes))

    # A dash pattern would restart at every step, so whole steps are switched on and off instead.
    in_dash = f'floor(("distance_from" + "distance_to") / 2 / max({result.settings.step}, @map_scale / 450)) % 2 = 0'
    dashes = {"enabled": in_dash}
    unsampled = line(palette.UNSAMPLED, 0.9, 1, dashes, capstyle="square")
    rules.append(Rule(palette.UNSAMPLED_LABEL, "\"evidence\" = 'unsampled'", [unsampled]))
    if (result.profile["earthworks"] == "high_fill").any():
        edges = [line(palette.HIGH_FILL, 0.6, 1, offset=side) for side in (-1.8, 1.8)]
        rules.append(Rule(palette.HIGH_FILL_LABEL, "\"earthworks\" = 'high_fill'", edges))
    return style(rules, display='"route" || \' \' || round("chainage_from")')


def _alignment(result: CorridorMap) -> str:
    caveats = "".join(f" · {warning.partition(':')[0].upper()}" for warning in result.warnings)
    label = Label(f"\"route\" || '{caveats}'", palette.ACCENT, 9, distance=14, bold=True, side="left")
    return style([Rule("Centreline", "", [line(palette.CASING, 0.05)])], '"route"', label)


def _samples(result: CorridorMap) -> str:
    classes = palette.cbr_classes(result.settings.threshold)
    filters = _class_filters("shown_cbr", classes)
    # Zoomed out, samples would hide the road: predictions go first, and results shrink.
    size = "if(@map_scale > 30000, 1.6, 2.8)"
    rules = []
    for index, (where, colour, cbr) in enumerate(zip(filters, classes.colours, classes.labels, strict=True)):
        dot = marker(palette.SAMPLE_MARKERS["measured"], 2.8, colour, palette.INK, 20 - index, {"size": size})
        halo = marker(palette.SAMPLE_MARKERS["measured"], 3.4, _WHITE, _WHITE, 10, {"size": f"{size} + 0.4"})
        rules.append(Rule(f"Measured: {cbr}", f"\"shown_as\" = 'measured' AND {where} AND {_ONE_ROAD}", [halo, dot]))

    cases = " ".join(f"WHEN {where} THEN '{colour}'" for where, colour in zip(filters, classes.colours, strict=True))
    shapes = palette.SAMPLE_MARKERS
    for kind, stroke in {
        "predicted": marker(shapes["predicted"], 2.6, _WHITE, palette.MUTED, 3, {"fillColor": f"CASE {cases} END"}),
        "other_kind": marker(shapes["other_kind"], 1.8, _WHITE, palette.INK, 2),
        "not_mapped": marker(shapes["not_mapped"], 1.6, palette.UNSAMPLED, palette.UNSAMPLED, 1),
    }.items():
        rules.append(Rule(palette.SAMPLE_LABELS[kind], f"\"shown_as\" = '{kind}' AND @map_scale <= 30000", [stroke]))

    value = (
        "CASE WHEN \"shown_as\" = 'measured' THEN ': ' || round(\"shown_cbr\", 2) "
        "WHEN \"shown_as\" = 'predicted' THEN ': predicted ' || (floor(\"shown_cbr\" * 10) / 10) ELSE '' END"
    )
    text = f'if(@map_scale <= if("shown_as" = \'measured\', 15000, 5000), "sample_id" || {value}, NULL)'
    return style(
        rules,
        '"sample_id"',
        Label(text, palette.INK, f'if("shown_cbr" < {result.settings.threshold}, 7, 3)', distance=6, half_width=8),
    )


def _low_stretches(result: CorridorMap) -> str:
    rules = [
        Rule(
            f"{palette.LEVEL_LABELS[level]} (below {result.settings.threshold:g}%)",
            f"\"level\" = '{level}' AND {_ONE_ROAD}",
            [line(palette.LEVEL_COLOURS[level], width, order, _set_off(-_BESIDE), capstyle="flat")],
        )
        for level, width, order in (("likely", 1.8, 1), ("possible", 1.0, 0))
    ]
    text = 'if("level" = \'likely\' AND @map_scale <= 30000, "label", NULL)'
    return style(rules, '"label"', Label(text, palette.THRESHOLD, 7, distance=_BESIDE + 1.5, side="left"))


def _design_sections() -> str:
    tick = marker("line", 2.4, palette.DESIGN, palette.DESIGN)
    strokes = [line(palette.DESIGN, 0.25, 0, _set_off(_BESIDE)), *end_marks(tick, _BESIDE)]
    label = Label("'Design CBR ' || \"design_cbr\"", palette.DESIGN, 6, distance=_BESIDE + 1, side="right")
    return style([Rule("Design section", _ONE_ROAD, strokes)], '"label"', label)


def _next_tests() -> str:
    away, turned = 11, {"angle": '"across"'}  # a marker's offset turns with it
    head = turned | _set_off(f"'0,{-away}'")
    stem = marker("line", away, palette.NEXT_TEST, palette.NEXT_TEST, 0, turned, offset=f"0,{-away / 2}")
    rules = [
        Rule(name, where, [stem, marker(shape, 4.6, palette.NEXT_TEST, _WHITE, 1, head)])
        for name, where, shape in (
            ("New pit", "\"test\" = 'new pit'", "square"),
            ("CBR on stored sample", "\"test\" <> 'new pit'", "circle"),
        )
    ]
    label = Label('"rank"', _WHITE, '9 + 1 / "rank"', distance=away, bold=True, halo=False)
    return style(rules, '"rank" || \': \' || "label"', label)


def _chainage_marks() -> str:
    tick = marker("line", 3, palette.MUTED, palette.MUTED, 0, {"angle": '"across"'}, offset="0,2.8", outline_width=0.2)
    # On paper, ticks are at least 8 mm apart and labels 20 mm.
    rule = Rule("Chainage", '"interval" >= @map_scale * 0.008', [tick])
    text = 'if("interval" >= @map_scale * 0.02, "label", NULL)'
    return style([rule], '"label"', Label(text, palette.MUTED, 8, distance=-7, half_width=-4))
