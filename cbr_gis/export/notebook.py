"""A result in a notebook: a folium map to add to, and the long section on Matplotlib axes."""

from __future__ import annotations

from collections.abc import Callable
from html import escape
from textwrap import fill
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from cbr_gis.alignment import Origin
from cbr_gis.chainage.units import job_units
from cbr_gis.errors import InputError
from cbr_gis.export import long_section, palette, wording
from cbr_gis.export.columns import Detail
from cbr_gis.export.sample_kinds import marked_samples
from cbr_gis.export.schedules import schedules
from cbr_gis.messages import listing
from cbr_gis.result import Evidence, Rank, Unit

if TYPE_CHECKING:
    import folium
    from matplotlib.axes import Axes

    from cbr_gis.alignment import Route
    from cbr_gis.result import MapResult

_STYLE = ("color", "fillColor", "weight", "dashArray", "radius")
_LIVE_TEXT = "{%#"  # folium renders a map's own output as a template, so "{" before one of these would run
_UNITS_ROW = 0.05  # of the axes' height, under the plot
_SHAPES = {"diamond": ("D", 10), "square": ("s", 22), "x": ("X", 36), "circle": ("o", 30)}  # marker and area


def explore(result: MapResult, column: str = "cbr_p50", tiles: str | None = None) -> folium.Map:
    """What `CorridorMap.explore` returns. It has no layer control, since that must come after the user's own layers.

    `tiles` is a base map as folium names it, or an address with {z}, {x} and {y}. Without one, no tile is asked for.
    """
    import folium

    views = {view.column: view for view in palette.views(result.settings.threshold, result.cbr_label)}
    if column not in views:
        raise InputError(f"The road cannot be coloured by {column!r}. Use one of {listing(list(views))}.")
    on_earth = result.alignment.crs is not None
    if tiles and not on_earth:
        raise InputError("The road is on a local grid, so it can have no base map. Map it with a CRS to get one.")

    mapped = result.alignment.origin != Origin.chainage
    plan = folium.Map(tiles=None, crs="EPSG3857" if on_earth else "Simple", control_scale=mapped, prefer_canvas=True)
    if not on_earth:
        plan.options["minZoom"] = -14
    if tiles:
        folium.TileLayer(tiles, attr="Base map" if "{" in tiles else None).add_to(plan)
    for name, layer, show in _layers(result, views[column]):
        if len(layer):
            _geojson(name, layer.to_crs(4326) if on_earth else layer, show).add_to(plan)
    road = result.design_sections
    west, south, east, north = (road.to_crs(4326) if on_earth else road).total_bounds.tolist()
    plan.fit_bounds([[south, west], [north, east]])
    remarks = list(filter(None, [*result.warnings, wording.line_note(result)]))
    plan.get_root().html.add_child(folium.Element(_key(views[column], remarks)))  # type: ignore[attr-defined]
    return plan


def _layers(result: MapResult, view: palette.View) -> list[tuple[str, gpd.GeoDataFrame, bool]]:
    """From the bottom up: name, features, and whether it is on at first. Columns not in `_STYLE` are the tooltip."""
    listed, rows = {}, {}
    for schedule in schedules(result):
        if "geometry" in schedule.rows:
            cells = {column.heading: column.cells for column in schedule.shown(Detail.SCREEN)}
            layer = gpd.GeoDataFrame(cells, geometry=schedule.rows["geometry"].to_numpy(), crs=result.alignment.crs)
            listed[schedule.layer], rows[schedule.layer] = layer, schedule.rows
    units = [palette.UNIT_COLOURS[unit] for unit in rows["ground_units"]["unit"]]
    levels = [palette.LEVEL_COLOURS[level] + "80" for level in rows["low_stretches"]["level"]]
    return [
        ("Ground units", listed["ground_units"].assign(color=units, weight=30), False),
        ("Design sections", listed["design_sections"].assign(color=palette.CASING, weight=9), True),
        ("Weak stretches", listed["low_stretches"].assign(color=levels, weight=22), True),
        ("Soft spots", listed["soft_spots"].assign(color=palette.SOFT_SPOT, weight=15), True),
        (view.name, _road(result, view), True),
        ("Samples", _samples(result), True),
        ("Borrow areas", listed["borrow_areas"].assign(color=palette.BORROW, fillColor=palette.BORROW, radius=6), True),
        ("Next tests", listed["next_tests"].assign(color=palette.NEXT_TEST, fillColor="#fff", radius=7), False),
    ]


def _road(result: MapResult, view: palette.View) -> gpd.GeoDataFrame:
    """A line for each run of steps of one class. Strips lie on each other, so they are shown by their weakest."""
    steps, chainage = result.profile, result.notation.format
    grade = np.where(steps["evidence"] == Evidence.UNSAMPLED, -1, view.classes.index(steps[view.column]))
    starts = (np.diff(grade, prepend=-2) != 0) | (steps["distance_from"] == 0)
    runs = steps.loc[starts, ["route", "strip", "distance_from", "chainage_from"]].assign(grade=grade[starts])
    ends = steps.loc[np.roll(starts, -1), ["distance_to", "chainage_to"]]
    runs = runs.assign(**{name: ends[name].to_numpy() for name in ends})
    lines = np.empty(len(runs), object)
    for name, rows in runs.groupby("route").indices.items():
        lines[rows] = result.alignment.route(name).cut(*runs.iloc[rows][["distance_from", "distance_to"]].to_numpy().T)
    table = {
        "Route": runs["route"],
        **({"Strip": runs["strip"]} if any(result.strips) else {}),
        "From": runs["chainage_from"].map(chainage),
        "To": runs["chainage_to"].map(chainage),
        view.legend: np.array([*view.classes.labels, palette.UNSAMPLED_LABEL])[runs["grade"]],
        "color": np.array([*view.classes.colours, palette.UNSAMPLED])[runs["grade"]],
        "dashArray": np.where(runs["grade"] < 0, "5 4", ""),
        "weight": 6,
    }
    layer = gpd.GeoDataFrame(table, geometry=lines, crs=result.alignment.crs)
    weakest_last = np.argsort(runs["grade"].to_numpy() * (1 if view.column == "prob_low" else -1), kind="stable")
    return layer.iloc[weakest_last]


def _drawn_samples(result: MapResult) -> gpd.GeoDataFrame:
    """The samples that are drawn, with the columns of `shown_samples` and a `colour`."""
    samples = marked_samples(result)
    samples = samples[samples["shown_as"].isin(long_section.MARKERS)]
    cbr = samples["shown_cbr"].to_numpy(float)
    cbr = np.nextafter(cbr, cbr - samples["shown_text"].str.startswith("<").to_numpy())  # <5 is in the class below 5
    colours = palette.cbr_classes(result.settings.threshold).colour(cbr)
    return samples.assign(
        colour=np.where(samples["shown_as"].isin(["measured", "predicted"]), colours, "#ffffff"),
    )


def _samples(result: MapResult) -> gpd.GeoDataFrame:
    samples = _drawn_samples(result).sort_values("shown_cbr", ascending=False)
    predicted, depth = samples["shown_as"] == "predicted", job_units(result.notation).depth
    table = {
        "Sample": samples["sample_id"],
        "Chainage": samples["chainage"].map(result.notation.format),
        "Depth": np.where(samples["depth"].notna(), samples["depth"].map(depth.text), ""),
        "CBR (%)": samples["shown_text"].mask(predicted, samples["shown_cbr"].map("{:.2g}".format)),
        "Basis": samples["shown_as"].map(palette.KEY_LABELS),
        "color": palette.INK,
        "fillColor": samples["colour"],
        "radius": np.where(predicted, 2.5, 5),
        "weight": np.where(predicted, 0.5, 1.3),
    }
    return gpd.GeoDataFrame(table, geometry=samples.geometry)


def _geojson(name: str, layer: gpd.GeoDataFrame, show: bool) -> folium.GeoJson:
    import folium

    def style(feature: dict[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in feature["properties"].items() if key in _STYLE}
        return own | {"fillOpacity": 1, "lineCap": "butt"}

    layer = layer[~shapely.is_missing(layer.geometry)]
    fields = [field for field in layer.columns if field not in (*_STYLE, "geometry")]
    # A word joiner cannot be seen.
    inert = {
        field: layer[field].astype(str).str.replace(rf"\{{(?=[{_LIVE_TEXT}])", "{\u2060", regex=True)
        for field in fields
    }
    return folium.GeoJson(
        layer.assign(**inert).to_geo_dict(drop_id=False),
        name=name,
        show=show,
        style_function=style,
        marker=folium.CircleMarker(fill=True),
        tooltip=folium.GeoJsonTooltip(fields),
    )


def _key(view: palette.View, remarks: list[str]) -> str:
    classes = zip(
        (*view.classes.labels, palette.UNSAMPLED_LABEL), (*view.classes.colours, palette.UNSAMPLED), strict=True
    )
    rows = "".join(
        f'<div style="border-left:16px solid {colour};padding-left:6px">{label}</div>' for label, colour in classes
    )
    box = "position:fixed;z-index:1000;right:10px;bottom:24px;padding:6px;background:#fff;font:12px sans-serif"
    heading = "<br>".join(map(escape, [*remarks, view.legend]))
    return f'<div style="{box};max-width:240px"><b>{heading}</b>{rows}</div>'


def plot(result: MapResult, ax: Axes | None = None, route: str | None = None, strip: str | None = None) -> Axes:
    """What `CorridorMap.plot` draws. The x axis is metres from the start of the route, labelled with chainage."""
    road = result.alignment.routes[0] if route is None else result.alignment.route(route)
    strip = result.strips[0] if strip is None else strip
    if strip not in result.strips:
        choice = f"Use one of {listing(result.strips)}." if any(result.strips) else "The road is not split."
        raise InputError(f"There is no strip {strip!r}. {choice}")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(11, 4), layout="constrained")[1]

    def own(layer: pd.DataFrame) -> pd.DataFrame:
        return layer[(layer["route"] == road.name) & (layer["strip"] == strip)]

    labels, (low, high) = long_section.labels(result), long_section.cbr_range(result)
    _plot_lengths(ax, result, own)
    _plot_profile(ax, own(result.profile), own(result.design_sections), low, labels)
    ax.axhline(result.settings.threshold, color=palette.THRESHOLD, linestyle="--", lw=1, label=labels["threshold"])
    _plot_samples(ax, result, road, strip, low)
    foot = low / (high / low) ** (1.5 * _UNITS_ROW)
    ax.set(xlim=(0, road.length), xlabel="Chainage", yscale="log", ylim=(foot, high), ylabel=labels["axis"])
    _label_axes(ax, result, road)
    title = [", ".join(filter(None, [road.name, strip])), *(fill(warning, 100) for warning in result.warnings)]
    ax.set_title("\n".join(title), size="medium", parse_math=False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)
    return ax


def _plot_lengths(ax: Axes, result: MapResult, own: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
    def bars(rows: pd.DataFrame, heights: tuple[float, float], label: str, **style: Any) -> None:
        spans = list(zip(rows["distance_from"], rows["distance_to"] - rows["distance_from"], strict=True))
        if spans:
            ax.broken_barh(spans, heights, transform=ax.get_xaxis_transform(), label=label, linewidth=0, **style)

    layers = (long_section.unsampled(result), result.low_stretches, result.design_sections, result.ground_units)
    gaps, stretches, sections, units = map(own, layers)
    bars(gaps, (0, 1), palette.UNSAMPLED_LABEL, facecolor="none", edgecolor=palette.UNSAMPLED, hatch="///")
    for level, label in palette.LEVEL_LABELS.items():
        bars(stretches[stretches["level"] == level], (0, 1), label, facecolor=palette.LEVEL_COLOURS[level], alpha=0.18)
    bars(own(result.soft_spots), (0.97, 0.03), palette.SOFT_SPOT_LABEL, facecolor=palette.SOFT_SPOT)
    bars(sections[sections["caution_rank"] == Rank.ACT], (0.93, 0.03), "Caution to act on", facecolor=palette.THRESHOLD)
    for unit in Unit if (units["unit"] != Unit.UNKNOWN).any() else ():
        bars(units[units["unit"] == unit], (0, _UNITS_ROW), unit.label, facecolor=palette.UNIT_COLOURS[unit], zorder=2)


def _plot_profile(ax: Axes, steps: pd.DataFrame, sections: pd.DataFrame, foot: float, labels: dict[str, str]) -> None:
    def line(rows: pd.DataFrame, cbr: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return rows[["distance_from", "distance_to"]].to_numpy().ravel(), cbr.clip(foot).to_numpy().repeat(2)

    (distance, low), (_, high) = line(steps, steps["cbr_p05"]), line(steps, steps["cbr_p95"])
    median = steps["cbr_p50"].mask(steps["evidence"] == Evidence.UNSAMPLED)
    ax.fill_between(distance, low, high, color=palette.BAND, alpha=0.8, linewidth=0, label=labels["band"])
    ax.plot(*line(steps, median), color=palette.ACCENT, linewidth=1, label=labels["median"])
    ax.plot(*line(sections, sections["design_cbr"]), color=palette.DESIGN, linewidth=1.8, label=labels["design"])


def _plot_samples(ax: Axes, result: MapResult, road: Route, strip: str, foot: float) -> None:
    samples = _drawn_samples(result)
    in_other_strip = samples["strip"].isin(result.strips) & (samples["strip"] != strip)
    samples = samples[(samples["route"] == road.name) & samples["distance"].notna() & ~in_other_strip]
    samples = samples.assign(height=samples["shown_cbr"].clip(foot))
    for kind, shape in long_section.MARKERS.items():
        marker, size = _SHAPES[shape]
        if len(rows := samples[samples["shown_as"] == kind]):
            style = {"marker": marker, "edgecolors": palette.INK, "linewidths": size / 30, "zorder": 3}
            label = palette.KEY_LABELS[kind]
            ax.scatter(rows["distance"], rows["height"], size, rows["colour"], label=label, **style)  # type: ignore[arg-type]
    # A bound, or "too soft", is more than its position says.
    drawn = samples[samples["shown_text"] != ""]
    for row in drawn[pd.to_numeric(drawn["shown_text"], errors="coerce").isna()].itertuples():
        ax.annotate(row.shown_text, (row.distance, row.height), (4, 2), textcoords="offset points", fontsize="x-small")


def _label_axes(ax: Axes, result: MapResult, road: Route) -> None:
    """The ticks at round chainages follow a change of the limits."""
    from matplotlib.ticker import FixedLocator, Locator, MaxNLocator, NullFormatter

    unit = min(result.notation.metres_per_unit, 1)

    class RoundChainages(Locator):
        def __call__(self) -> list[float]:
            start, end = sorted(ax.get_xlim())
            first, second = MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, (end - start) / unit)[:2]
            distances = road.marks(max(second - first, 1) * unit)[0]
            return distances[(distances >= start) & (distances <= end)].tolist()

    ax.yaxis.set_major_locator(FixedLocator(sorted(long_section.ticks(0, np.inf))))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_major_locator(RoundChainages())
    ax.xaxis.set_major_formatter(lambda distance, _: result.notation.format(float(road.chainage_at(distance))))
