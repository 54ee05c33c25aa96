"""How QGIS draws each layer. Lines lie side by side, so that the map reads in any order of layers."""

from itertools import pairwise

import numpy as np
import pandas as pd

from cbr_gis.alignment import Origin
from cbr_gis.chainage.units import Unit, job_units
from cbr_gis.export import palette
from cbr_gis.export.gpkg.qml import Label, Rule, line, line_marks, literal, marker, style
from cbr_gis.export.long_section import left_to_right
from cbr_gis.result import MapResult, Test
from cbr_gis.result import Unit as GroundUnit

_WHITE = "#ffffff"
_ONE_ROAD = "@map_scale <= 500000"  # further out, marks beside the road would bury it
_CLOSE = "@map_scale <= 25000"  # further out, samples and the labels of details would bury the design
_SCREEN = 0.35  # metres across a usual map window
_STRIP = 2.6  # millimetres across the road, or across each of its strips
_BESIDE = 2.1  # millimetres from its edge to the ground units (left) and the sections (right)
_BAR = 2.2  # and from one strip's bar to the next


def layer_styles(result: MapResult) -> pd.DataFrame:
    """The table in which QGIS looks for styles. The first style of a layer is its default."""
    views = palette.views(result.settings.threshold, result.cbr_label)
    styles = [
        *(("profile", view.name, view.legend, _profile(view, result)) for view in views),
        ("alignment", "Alignment", "The centreline", _alignment(result)),
        ("samples", "Samples", "Measured and predicted CBR (%)", _samples(result)),
        ("holes", "Holes", "Every hole and probe", _holes()),
        ("soft_spots", "Soft spots", "Ground to dig out", _soft_spots(result)),
        ("borrow_areas", "Borrow areas", "Where each joins the road", _borrow_areas()),
        ("ground_units", "Ground units", "Drawn to the left of the road", _ground_units(result)),
        ("low_stretches", "Low stretches", "Drawn to the left of the ground units", _low_stretches(result)),
        ("design_sections", "Design sections", "Drawn to the right of the road", _design_sections(result)),
        ("next_tests", "Next tests", "Numbered by rank", _next_tests()),
        ("chainage_marks", "Chainage", "Thinned to suit the scale", _chainage_marks(result)),
    ]
    table = pd.DataFrame(styles, columns=["f_table_name", "styleName", "description", "styleQML"])
    if result.alignment.crs is None:
        # With no CRS, QGIS does not know the units, and may take them for degrees when it works out the scale.
        metres = np.ptp(result.alignment.to_plane(np.eye(2))[:, 0])
        table["styleQML"] = table["styleQML"].str.replace("@map_scale", f"(@map_extent_width * {metres / _SCREEN})")
    blank = dict.fromkeys(("f_table_catalog", "f_table_schema", "styleSLD", "owner", "ui"), "")
    return table.assign(f_geometry_column="geom", useAsDefault=~table["f_table_name"].duplicated(), **blank)


def _class_filters(value: str, classes: palette.Classes) -> list[str]:
    inner = [f"{value} >= {low} AND {value} < {high}" for low, high in pairwise(classes.breaks)]
    return [f"{value} < {classes.breaks[0]}", *inner, f"{value} >= {classes.breaks[-1]}"]


def _by_strip(result: MapResult, middle: float, spacing: float) -> str:
    """An expression for the offset of a feature's strip, when the strips lie side by side about `middle`."""
    strips = left_to_right(result.strips)
    offsets = middle + spacing * (np.arange(len(strips)) - (len(strips) - 1) / 2)
    cases = " ".join(
        f'WHEN "strip" = {literal(strip)} THEN {offset:g}' for strip, offset in zip(strips, offsets, strict=True)
    )
    return f"CASE {cases} END" if len(strips) > 1 else f"{middle:g}"


def _beside(result: MapResult) -> tuple[float, float]:
    """Millimetres from the centreline to the middle of the bars beside the road, and to their outer edge."""
    strips = len(result.strips)
    middle = strips * _STRIP / 2 + _BESIDE + (strips - 1) * _BAR / 2
    return middle, middle + strips * _BAR / 2


def _amount(column: str, unit: Unit, decimals: int) -> str:
    return f"round(\"{column}\" / {unit.size}, {decimals}) || ' {unit.symbol}'"


def _set_off(millimetres: float | str) -> dict[str, str]:
    """An offset that applies only to features. A plain one would push the symbol out of its patch in the legend."""
    return {"offset": f'if("route" IS NULL, NULL, {millimetres})'}


def _profile(view: palette.View, result: MapResult) -> str:
    classes, is_chance = view.classes, view.column == "prob_low"
    name = f"Chance below {result.settings.threshold:g}%:" if is_chance else f"{view.name} {result.cbr_label}:"
    rules, strips = [], len(result.strips)
    aside = _set_off(_by_strip(result, 0, _STRIP)) if strips > 1 else {}
    for index, where in enumerate(_class_filters(f'"{view.column}"', classes)):
        level = 2 + (index if is_chance else len(classes.colours) - index)  # weaker ground is drawn on top
        strokes = [line(palette.CASING, _STRIP, 0, aside), line(classes.colours[index], _STRIP - 0.5, level, aside)]
        rules.append(Rule(f"{name} {classes.labels[index]}", f"\"evidence\" <> 'unsampled' AND {where}", strokes))

    # A dash pattern would restart at every step, so whole steps are switched on and off instead.
    in_dash = f'floor(("distance_from" + "distance_to") / 2 / max({result.settings.step}, @map_scale / 450)) % 2 = 0'
    dashes = {"enabled": in_dash} | aside
    unsampled = line(palette.UNSAMPLED, 0.9, 1, dashes, capstyle="square")
    rules.append(Rule(palette.UNSAMPLED_LABEL, "\"evidence\" = 'unsampled'", [unsampled]))
    if "high_fill" in np.asarray(result.profile["earthworks"]):
        edges = [line(palette.HIGH_FILL, 0.6, 1, offset=side * (strips * _STRIP / 2 + 0.5)) for side in (-1, 1)]
        rules.append(Rule(palette.HIGH_FILL_LABEL, "\"earthworks\" = 'high_fill'", edges))
    return style(rules, display='"route" || \' \' || round("chainage_from")')


def _alignment(result: MapResult) -> str:
    caveats = {
        "SIMULATED DATA": result.simulated,
        "UNCALIBRATED": not result.calibrated,
        "NOT THE DESIGN LINE": result.alignment.origin is Origin.pits,
        "STRAIGHT-LINE DIAGRAM": result.alignment.origin is Origin.chainage,
    }
    text = '"route" || ' + literal("".join(f" · {caveat}" for caveat, applies in caveats.items() if applies))
    label = Label(text, palette.ACCENT, 8, _beside(result)[1] + 14, bold=True, side="left")
    return style([Rule("Centreline", "", [line(palette.CASING, 0.05)])], '"route"', label)


def _samples(result: MapResult) -> str:
    classes = palette.cbr_classes(result.settings.threshold)
    # A result of <5 belongs to the class below 5.
    filters = _class_filters('("shown_cbr" - if(left("shown_text", 1) = \'<\', 0.001, 0))', classes)
    # Zoomed out, samples would hide the road, so only the weak results stay, and they shrink.
    size, seen = f"if({_CLOSE}, 2.8, 1.6)", f'({_CLOSE} OR "weak" AND {_ONE_ROAD})'
    rules = []
    for index, (where, colour, cbr) in enumerate(zip(filters, classes.colours, classes.labels, strict=True)):
        dot = marker(palette.SAMPLE_MARKERS["measured"], 2.8, colour, palette.INK, 20 - index, {"size": size})
        halo = marker(palette.SAMPLE_MARKERS["measured"], 3.4, _WHITE, _WHITE, 10, {"size": f"{size} + 0.4"})
        rules.append(Rule(f"Measured: {cbr}", f"\"shown_as\" = 'measured' AND {where} AND {seen}", [halo, dot]))

    cases = " ".join(f"WHEN {where} THEN '{colour}'" for where, colour in zip(filters, classes.colours, strict=True))
    shapes, red_if_weak = palette.SAMPLE_MARKERS, f"if(\"weak\", '{palette.THRESHOLD}', '{_WHITE}')"
    for kind, stroke in {
        "predicted": marker(shapes["predicted"], 2.6, _WHITE, palette.MUTED, 3, {"fillColor": f"CASE {cases} END"}),
        "other_kind": marker(shapes["other_kind"], 1.8, _WHITE, palette.INK, 2, {"fillColor": red_if_weak}),
        "not_mapped": marker(shapes["not_mapped"], 1.6, palette.UNSAMPLED, palette.UNSAMPLED, 1),
    }.items():
        rules.append(Rule(palette.SAMPLE_LABELS[kind], f"\"shown_as\" = '{kind}' AND {_CLOSE}", [stroke]))
    cross = marker("cross2", 2.8, palette.INK, palette.INK, 4, outline_width=0.5)
    rules.append(Rule("Rejected", f'"rejected" AND "shown_text" <> \'\' AND {_CLOSE}', [cross]))

    value = (
        "CASE WHEN \"shown_as\" = 'measured' THEN ': ' || \"shown_text\" "
        "WHEN \"shown_as\" = 'predicted' THEN ': predicted ' || (floor(\"shown_cbr\" * 10) / 10) ELSE '' END"
    )
    text = f'if(@map_scale <= if("shown_as" = \'measured\', 15000, 5000), "sample_id" || {value}, NULL)'
    return style(
        rules,
        '"sample_id"',
        Label(text, palette.INK, 'if("weak", 7, 3)', distance=_beside(result)[1] + 3, half_width=8),
    )


def _holes() -> str:
    near = "@map_scale <= 5000"
    peat = marker("triangle", 1.8, palette.SOFT_SPOT, _WHITE, 1, outline_width=0.1)
    rules = [
        Rule("Probe in peat", f'"peat_depth" > 0 AND {near}', [peat]),
        Rule(
            "Hole or probe", f'coalesce("peat_depth", 0) <= 0 AND {near}', [marker("circle", 1, _WHITE, palette.MUTED)]
        ),
    ]
    return style(rules, '"hole"', Label('if(@map_scale <= 2500, "hole", NULL)', palette.MUTED, 2, distance=-3))


def _soft_spots(result: MapResult) -> str:
    """Wider than the road, so that it shows above or below the profile, and flagged, as it may be too short to see."""
    away = _beside(result)[1] + 3
    stem = marker("line", away, palette.SOFT_SPOT, palette.SOFT_SPOT, 1, offset=f"0,{-away / 2}", outline_width=0.5)
    flag = marker("diamond", 3.4, palette.SOFT_SPOT, _WHITE, 2, offset=f"0,{-away}")
    strokes = [
        line(palette.SOFT_SPOT, _STRIP + 2, 0, _set_off(_by_strip(result, 0, _STRIP + 2)), capstyle="flat"),
        *(stroke for mark in (stem, flag) for stroke in line_marks(mark, {}, "centralpoint")),
    ]
    depth = _amount("depth", job_units(result.notation).depth, 1)
    text = f"if({_CLOSE}, 'Soft spot, ' || {depth} || ' deep', NULL)"
    label = Label(text, palette.SOFT_SPOT, 9, away + 2.5, bold=True, side="left")
    return style([Rule(palette.SOFT_SPOT_LABEL, _ONE_ROAD, strokes)], '"label"', label)


def _borrow_areas() -> str:
    away, bearing = 13, '("across" + if("side" = \'left\', 180, 0))'
    stem = marker("line", away, palette.BORROW, palette.BORROW, 0, {"angle": bearing}, offset=f"0,{-away / 2}")
    head = marker("pentagon", 3.6, palette.BORROW, _WHITE, 1, {"angle": bearing} | _set_off(f"'0,{-away}'"))
    text = f"\"name\" || if({_CLOSE}, coalesce(': CBR ' || round(\"cbr\", 1), ''), '')"
    label = Label(text, palette.BORROW, 6, away + 4, half_width=5, bearing=bearing)
    return style([Rule("Borrow area", _ONE_ROAD, [stem, head])], '"name"', label)


def _ground_units(result: MapResult) -> str:
    aside = _set_off(_by_strip(result, -_beside(result)[0], _BAR))
    casing = line(palette.MUTED, 2.1, 0, aside, capstyle="flat")
    rules = [
        Rule(
            GroundUnit(unit).label,
            f'"unit" = {literal(unit)} AND {_ONE_ROAD}',
            [casing, line(colour, 1.8, 1 + order, aside, capstyle="flat")],
        )
        for order, (unit, colour) in enumerate(reversed(palette.UNIT_COLOURS.items()))  # the weakest on top
    ]
    return style(rules[::-1], '"unit" || \', \' || "label"')


def _low_stretches(result: MapResult) -> str:
    further = len(result.strips) * _BAR + 0.2
    middle, edge = (each + further for each in _beside(result))
    aside = _set_off(_by_strip(result, -middle, _BAR))
    rules = [
        Rule(
            f"{palette.LEVEL_LABELS[level]} (below {result.settings.threshold:g}%)",
            f"\"level\" = '{level}' AND {_ONE_ROAD}",
            [line(palette.LEVEL_COLOURS[level], width, order, aside, capstyle="flat")],
        )
        for level, width, order in (("likely", 1.8, 1), ("possible", 1.0, 0))
    ]
    text = f'if("level" = \'likely\' AND {_CLOSE}, "label", NULL)'
    return style(rules, '"label"', Label(text, palette.THRESHOLD, 7, distance=edge + 0.5, side="left"))


def _design_sections(result: MapResult) -> str:
    middle, edge = _beside(result)
    aside, classes = _set_off(_by_strip(result, middle, _BAR)), palette.cbr_classes(result.settings.threshold)
    ends = line_marks(marker("line", 3.4, palette.DESIGN, palette.DESIGN, 2), aside, "firstvertex", "lastvertex")
    casing = line(palette.DESIGN, 1.8, 0, aside, capstyle="flat")
    rules = [
        Rule(
            f"Design CBR {name}",
            f"{where} AND {_ONE_ROAD}",
            [casing, line(colour, 1.3, 1, aside, capstyle="flat"), *ends],
        )
        for name, where, colour in zip(
            classes.labels, _class_filters('"design_cbr"', classes), classes.colours, strict=True
        )
    ]
    thickness = _amount("thickness", job_units(result.notation).thickness, 1)
    # A label says as much as fits beside its section.
    named = 0.0015 * max(map(len, result.strips))  # metres of paper that a strip's name takes
    treated = f"if(\"thickness\" > 0, ', ' || \"treatment\" || ' ' || {thickness}, '')"
    text = (
        "if(\"strip\" <> '', \"strip\" || ': ', '') || 'CBR ' || \"design_cbr\" || "
        f"if(\"length\" > @map_scale * {0.045 + named:g}, if(\"basis\" = 'adopted', ' (adopted)', '') || {treated}, '')"
    )
    text = f"if(\"length\" > @map_scale * {0.008 + named:g}, ' ' || {text} || ' ', NULL)"
    lines = _by_strip(result, 2 * (len(result.strips) - 1), 4)  # a line of text for each strip
    label = Label(text, palette.DESIGN, 8, edge + 0.8, bold=True, side="right", further=lines)
    return style(rules, '"label"', label)


def _next_tests() -> str:
    """Numbered flags, which from afar are only dots."""
    away, turned = 11, {"angle": '"across"'}  # a marker's offset turns with it
    head = turned | _set_off(f"if({_CLOSE}, '0,{-away}', '0,{-away + 2}')") | {"size": f"if({_CLOSE}, 4.6, 1.8)"}
    near = turned | {"enabled": _CLOSE}
    stem = marker("line", away, palette.NEXT_TEST, palette.NEXT_TEST, 0, near, offset=f"0,{-away / 2}")
    rules = [
        Rule(name, where, [stem, marker(shape, 4.6, palette.NEXT_TEST, _WHITE, 1, head)])
        for name, where, shape in (
            ("New pit", f'"test" = {literal(Test.NEW_PIT)}', "square"),
            ("CBR on stored sample", f'"test" <> {literal(Test.NEW_PIT)}', "circle"),
        )
    ]
    label = Label(f'if({_CLOSE}, "rank", NULL)', _WHITE, '9 + 1 / "rank"', distance=away, bold=True, halo=False)
    return style(rules, '"rank" || \': \' || "label"', label)


def _chainage_marks(result: MapResult) -> str:
    tick = marker("line", 3, palette.MUTED, palette.MUTED, 0, {"angle": '"across"'}, offset="0,2.8", outline_width=0.2)
    # On paper, ticks are at least 8 mm apart and labels 20 mm.
    rule = Rule("Chainage", '"interval" >= @map_scale * 0.008', [tick])
    text = 'if("interval" >= @map_scale * 0.02, "label", NULL)'
    return style([rule], '"label"', Label(text, palette.MUTED, 8, distance=-2.5 - _beside(result)[1], half_width=-4))
