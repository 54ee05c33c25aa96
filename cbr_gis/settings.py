"""Every option once: type, default and help. The command line, the settings file and the QGIS forms derive from it.

Only the standard library is imported here, so that `--help` is instant.
"""

import difflib
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from cbr_gis.errors import InputError

METHODS = ("blend", "gpr", "ngboost", "krr", "knn", "qrf", "bayesian-ridge")
OUTPUTS = ("gpkg", "html", "tif", "pdf", "xlsx", "dxf", "docx")
PAVEMENTS = ("irc37", "aashto93", "austroads")
PRESETS = ("default", "irc37", "orn31", "asphalt-institute", "austroads", "uk")
CBR_KINDS = ("soaked", "as_tested", "unsoaked", "in_situ", "dcp")
CHAINAGE_FORMATS = ("auto", "km+m", "m", "km", "hm+m", "estaca", "us-station", "ft")

READING, ALIGNMENT, SOIL, MAP, DESIGN, WORKS, SHEETS, STUDY = (
    "Reading samples", "Alignment", "Soil model", "Map", "Design", "Pavement and cost", "Outputs", "Study",
)  # fmt: skip


@dataclass(frozen=True)
class Option:
    """How one setting is shown and checked.

    `kind` is text, number, integer, flag, choice, file, crs or range (FROM:TO). With `many`, it takes several values.
    `suggestions` are offered as a list for a text, which may still be any other. A form keeps the `advanced` settings
    apart from the few that most jobs need.
    """

    group: str
    kind: str
    label: str
    help: str
    metavar: str = ""
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)
    many: bool = False
    suggestions: tuple[str, ...] = ()
    advanced: bool = True


def _option(default: Any, *args: Any, **kwargs: Any) -> Any:
    return field(default=default, metadata={"option": Option(*args, **kwargs | {"many": default == ()})})


@dataclass(frozen=True)
class Settings:
    """The options of a job. Values may be given as typed on the command line; they are checked and converted.

    >>> Settings(depth="0.3:2", only="gpkg, html").depth
    (0.3, 2.0)
    """

    # fmt: off
    column: tuple[str, ...] = _option(
        (), READING, "text", "Column matches",
        "Say which header holds a field, as in cbr='CBR 4 days'. FIELD= with no header ignores the field.",
        "FIELD=HEADER")
    sheet: tuple[str, ...] = _option(
        (), READING, "text", "Sheets",
        "Read only this sheet of a workbook, or this layer of a GIS file. Default: all that hold samples.", "NAME")
    chainage_format: str = _option(
        "auto", READING, "choice", "Chainage notation",
        "How chainage is written: km+m (12+350), m, km, hm+m (100 m stations), estaca (20 m stations), "
        "us-station (123+45.67 ft) or ft.", choices=CHAINAGE_FORMATS)
    decimal: str = _option(
        "auto", READING, "choice", "Decimal mark",
        "The decimal mark, for a table in which 1,234 could be read either way.", choices=("auto", "point", "comma"))
    depth_unit: str = _option(
        "auto", READING, "choice", "Unit of depth",
        "The unit of depths whose header states none.", choices=("auto", "m", "ft"))
    soil_terms: str | None = _option(
        None, READING, "file", "Own soil terms",
        "A table of your office's own words and codes for soils, each with its meaning.", "FILE")
    samples_crs: str | None = _option(
        None, READING, "crs", "CRS of the samples",
        "Default: the alignment's for easting and northing, WGS 84 for latitude and longitude.", "CRS")
    cbr_kind: str = _option(
        "auto", READING, "choice", "Kind of CBR",
        "The kind of CBR to predict. auto: soaked where the data allow, else the commonest kind.",
        choices=("auto", *CBR_KINDS))
    compaction: str = _option(
        "auto", READING, "choice", "Compaction effort",
        "The effort that CBR is mapped at. Tests at the other are converted. auto: standard, unless few tests have it.",
        choices=("auto", "standard", "modified"))

    crs: str | None = _option(
        None, ALIGNMENT, "crs", "CRS of the alignment",
        "For an alignment that states none, as in EPSG:27700. Give 'local' for a site grid in metres.", "CRS",
        advanced=False)
    layer: str | None = _option(
        None, ALIGNMENT, "text", "Alignment layer", "The layer of a DXF or GIS file that holds the centreline.", "NAME")
    route: tuple[str, ...] = _option(
        (), ALIGNMENT, "text", "Routes", "Use only this route of the alignment. Default: all.", "NAME")
    route_field: str | None = _option(
        None, ALIGNMENT, "text", "Route field", "The attribute of a GIS line layer that names the route.", "NAME")
    start_chainage: str | None = _option(
        None, ALIGNMENT, "text", "Start chainage",
        "Chainage at the start of the line, as 12+000 or in metres. Default: the file's own, else zero.", "CHAINAGE",
        advanced=False)
    reverse: bool = _option(False, ALIGNMENT, "flag", "Reverse", "Measure chainage from the other end of the line.")
    km_posts: str | None = _option(
        None, ALIGNMENT, "file", "Kilometre posts",
        "Calibrate chainage to posts: a table or point layer with a position and a chainage for each.", "FILE")
    max_offset: float = _option(
        250.0, ALIGNMENT, "number", "Largest offset (m)",
        "Samples further than this from the centreline are set aside.", "METRES", limits=(0, 100_000))
    depth: tuple[float, float] = _option(
        (0.0, 1.5), ALIGNMENT, "range", "Depth window (m)",
        "Depths that the map describes, in metres below the ground, or below formation in a cutting.", "FROM:TO",
        limits=(0, 1000))
    formation: str | None = _option(
        None, ALIGNMENT, "file", "Formation level",
        "A table of depth to formation by chainage (cut positive), or a LandXML file with the design profile.", "FILE",
        advanced=False)
    terrain: str | None = _option(
        None, ALIGNMENT, "file", "Terrain raster", "Ground levels, for a LandXML profile that has none.", "FILE")
    pavement_depth: float = _option(
        0.0, ALIGNMENT, "number", "Pavement depth (m)",
        "How far formation lies below a LandXML design profile.", "METRES", limits=(0, 5))
    high_fill: float = _option(
        2.0, ALIGNMENT, "number", "High fill (m)",
        "Fill higher than this is designed on its own material, not on the ground.", "METRES", limits=(0, 100))

    method: str = _option(
        "blend", SOIL, "choice", "Method",
        "How CBR is predicted from index tests. nchrp needs no CBR test, and is uncalibrated without one.",
        choices=(*METHODS, "nchrp"))
    model: str | None = _option(
        None, SOIL, "file", "Soil model",
        "A .cbrmodel from `train` or `study`. In `map` and `train`, local CBR tests correct its bias.", "FILE")
    same_ground: bool = _option(
        False, SOIL, "flag", "Same ground",
        "With --model: these samples are from the ground and the laboratory that trained it.")
    seed: int = _option(0, SOIL, "integer", "Random seed", "The same seed gives the same result.", "N",
                        limits=(0, 2**31 - 1))
    explain: bool = _option(
        False, SOIL, "flag", "Explain", "Add columns that say how much each input raised or lowered the prediction.")

    threshold: float = _option(
        5.0, MAP, "number", "Threshold CBR (%)", "Ground below this CBR is weak.", "CBR", limits=(0.1, 200),
        advanced=False)
    by: str | None = _option(
        None, MAP, "text", "Strips",
        "Map each value of this column apart: side, layer or another header. Default: the weakest governs.", "FIELD",
        suggestions=("side", "layer"), advanced=False)
    limits: tuple[str, ...] = _option(
        (), MAP, "text", "Limits",
        "Map only this chainage, as in 2+000:6+500, or ROUTE=FROM:TO. Samples outside still inform it.", "FROM:TO")
    step: float = _option(
        10.0, MAP, "number", "Step (m)", "Length of each piece of the profile.", "METRES", limits=(0.5, 5000))
    min_stretch: float = _option(
        50.0, MAP, "number", "Shortest stretch (m)",
        "Low stretches are grown or merged to at least this length.", "METRES", limits=(0, 100_000))
    covariate: tuple[str, ...] = _option(
        (), MAP, "file", "Covariates",
        "A raster or polygon layer (terrain, geology, soil map), used as a trend if it helps on held-out pits.", "FILE")
    covariate_field: tuple[str, ...] = _option(
        (), MAP, "text", "Covariate fields", "The attribute of a polygon covariate that holds its class.", "NAME")

    design_rule: str = _option(
        "default", DESIGN, "text", "Design rule",
        f"How design CBR, class and modulus are found: {', '.join(PRESETS)}, or a rule of your own.", "NAME",
        suggestions=PRESETS, advanced=False)
    rules: str | None = _option(
        None, DESIGN, "file", "Design rules file", "Your own presets, in the format of the built-in rules.toml.",
        "FILE")
    design_percentile: float | None = _option(
        None, DESIGN, "number", "Design percentile (%)",
        "Share of a section's ground that must meet its design CBR. Default: the rule's.", "PERCENT", limits=(50, 99))
    design_from: str = _option(
        "model", DESIGN, "choice", "Design from",
        "What sets a section's design CBR: the model, its CBR tests alone, or the lower of the two.",
        choices=("model", "tests", "lower"))
    decisions: str | None = _option(
        None, DESIGN, "file", "Decisions",
        "A TOML file of the engineer's decisions, such as rejected tests and adopted CBRs, each with its reason.",
        "FILE")
    previous: str | None = _option(
        None, DESIGN, "file", "Previous issue",
        "The corridor.gpkg that was last issued. Sections that nothing new touches keep their limits and figures.",
        "FILE")
    sectioning: str = _option(
        "changepoint", DESIGN, "choice", "Sectioning",
        "How design sections are found: penalised change points, or AASHTO cumulative differences.",
        choices=("changepoint", "cumulative"))
    boundary: tuple[str, ...] = _option(
        (), DESIGN, "text", "Section boundaries",
        "Your own section boundary, as 12+350 or ROUTE=12+350. A route that has any is split only at these.",
        "CHAINAGE")
    min_section: float = _option(
        500.0, DESIGN, "number", "Shortest section (m)", "The shortest design section.", "METRES", limits=(10, 1e6))
    treatment: tuple[str, ...] = _option(
        (), DESIGN, "text", "Treatment thickness",
        "Thickness in millimetres for ground below a CBR, as in 3=600; or a table file of CBR and thickness. "
        "Without it, quantities give lengths only.", "CBR=MM", advanced=False)
    width: float = _option(
        10.0, DESIGN, "number", "Treated width (m)", "Width of treatment, for volumes.", "METRES", limits=(0.1, 200),
        advanced=False)
    strip_width: tuple[str, ...] = _option(
        (), DESIGN, "text", "Strip widths (m)",
        "With --by: the treated width of one strip, as in left=4. Default: the strips share --width equally.",
        "STRIP=METRES")
    fill_cbr: float | None = _option(
        None, DESIGN, "number", "CBR of fill (%)",
        "The CBR of high fill and of backfill. Default: that of its borrow area.", "CBR", limits=(0.1, 100))
    next_tests: int = _option(
        20, DESIGN, "integer", "Next tests", "How many further tests to recommend.", "N", limits=(0, 1000))

    target_cbr: float | None = _option(
        None, WORKS, "number", "Target CBR (%)",
        "Thicken each section's treatment until its effective CBR reaches this.", "CBR", limits=(1, 100))
    proof_tested: bool = _option(
        False, WORKS, "flag", "Proof-tested",
        "The formation will be tested, and weak patches treated as found. Each section then takes the thickness of "
        "least expected cost.", advanced=False)
    remedy_factor: float = _option(
        2.0, WORKS, "number", "Remedy factor", "What work found on site costs, against planned work.", "X",
        limits=(1, 100))
    traffic: str | None = _option(
        None, WORKS, "text", "Design traffic", "Standard axles in the design lane, as 20000000 or 20msa.", "N",
        advanced=False)
    commercial_vehicles: float | None = _option(
        None, WORKS, "number", "Commercial vehicles a day", "At opening. In place of --traffic.", "N",
        limits=(1, 1e6))
    growth: float | None = _option(
        None, WORKS, "number", "Growth (% a year)", "Of the commercial vehicles.", "PERCENT", limits=(-10, 30))
    design_life: float | None = _option(
        None, WORKS, "number", "Design life (years)", "Of the pavement.", "YEARS", limits=(1, 100))
    damage_factor: float | None = _option(
        None, WORKS, "number", "Damage factor", "Standard axles for each commercial vehicle.", "X", limits=(0.01, 50))
    lane_share: float | None = _option(
        None, WORKS, "number", "Lane share", "The part of the commercial vehicles that use the design lane.", "X",
        limits=(0.01, 1))
    pavement: str | None = _option(
        None, WORKS, "text", "Pavement method",
        f"{', '.join(PAVEMENTS)}, or a table file of your office's catalogue.", "METHOD", suggestions=PAVEMENTS,
        advanced=False)
    reliability: float | None = _option(
        None, WORKS, "number", "Reliability (%)",
        "Of the pavement. Default: 90, but 80 for irc37 up to 20 million axles.", "PERCENT", limits=(50, 99.9))
    serviceability_loss: float = _option(
        1.7, WORKS, "number", "Serviceability loss", "For aashto93: initial less terminal serviceability.", "X",
        limits=(1, 3))
    layer_coefficients: str = _option(
        "0.44:0.14:0.11", WORKS, "text", "Layer coefficients", "For aashto93: of the surfacing, base and sub-base.",
        "A1:A2:A3")
    drainage_coefficient: float = _option(
        1.0, WORKS, "number", "Drainage coefficient", "For aashto93: of the base and sub-base.", "X", limits=(0.4, 1.4))
    rates: str | None = _option(
        None, WORKS, "file", "Rates", "A table with the columns item and rate, which prices the bill.", "FILE",
        advanced=False)
    currency: str | None = _option(None, WORKS, "text", "Currency", "Of the rates, printed as typed.", "TEXT")

    only: tuple[str, ...] = _option(
        (), SHEETS, "choice", "Outputs", "Write only these outputs, as in gpkg,html. Default: all.", choices=OUTPUTS)
    title: str | None = _option(
        None, SHEETS, "text", "Project title", "For the page and the sheets. Default: the route's name.", "TEXT",
        advanced=False)
    firm: str | None = _option(None, SHEETS, "text", "Firm", "For the title block.", "TEXT")
    logo: str | None = _option(None, SHEETS, "file", "Logo", "A PNG or JPEG picture for the title block.", "FILE")
    client: str | None = _option(None, SHEETS, "text", "Client", "For the title block.", "TEXT")
    drawing_number: str | None = _option(None, SHEETS, "text", "Drawing number", "For the title block.", "TEXT")
    revision: str | None = _option(None, SHEETS, "text", "Revision", "For the title block.", "TEXT")
    drawn_by: str | None = _option(None, SHEETS, "text", "Drawn by", "For the title block.", "TEXT")
    checked_by: str | None = _option(None, SHEETS, "text", "Checked by", "For the title block.", "TEXT")
    approved_by: str | None = _option(None, SHEETS, "text", "Approved by", "For the title block.", "TEXT")
    status: str | None = _option(
        None, SHEETS, "text", "Issue status", "For the title block, as in 'For construction'.", "TEXT")
    date: str | None = _option(None, SHEETS, "text", "Date", "For the title block, printed as typed.", "TEXT")
    template: str | None = _option(
        None, SHEETS, "file", "Report template", "A Word document whose styles, header and logo the report takes.",
        "FILE")
    sheet_extras: tuple[str, ...] = _option(
        (), SHEETS, "choice", "Extras on the sheets",
        "Also draw the chance of weak ground, the next tests or the predicted samples.",
        choices=("chance", "next-tests", "predicted"))
    tiles: str | None = _option(
        None, SHEETS, "text", "Own base map",
        "The address of your office's map tiles, with {z}, {x} and {y}, to offer on the page.", "URL")
    sheet_km: float = _option(
        4.0, SHEETS, "number", "Kilometres to a sheet", "Length of road on each strip plan sheet.", "KM",
        limits=(0.1, 100))
    corridor_width: float = _option(
        100.0, SHEETS, "number", "Corridor width (m)", "Full width of the strip in cbr.tif.", "METRES",
        limits=(1, 2000))
    cell_size: float = _option(
        10.0, SHEETS, "number", "Cell size (m)", "Size of a cell of cbr.tif.", "METRES", limits=(0.5, 1000))

    quick: bool = _option(False, STUDY, "flag", "Quick", "Fewer folds and a short search: about a minute.")
    tuning_time: float | None = _option(
        None, STUDY, "number", "Tuning time (s)",
        "Time budget for bee colony tuning; 0 keeps the paper's values. Default: by --quick.", "SECONDS",
        limits=(0, 86_400))
    group_by: str = _option(
        "auto", STUDY, "choice", "Hold out by", "What the grouped folds keep together.",
        choices=("auto", "report", "hole", "stretch"))
    compare: tuple[str, ...] = _option(
        (), STUDY, "text", "Other predictions", "A column of CBR predicted by another correlation, to score too.",
        "HEADER")
    # fmt: on

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            if value is None:
                value = DEFAULTS[name]
            elif option.many:
                value = tuple(_convert(name, option, each) for each in _several(option, value))
            else:
                value = _convert(name, option, value)
            object.__setattr__(self, name, value)
        if self.tiles and not _is_tile_address(self.tiles):
            raise InputError(
                f"--tiles is {self.tiles!r}, but must be an http or https address with {{z}}, {{x}} and {{y}}, "
                "as in https://maps.example.com/{z}/{x}/{y}.png."
            )

    def updated(self, **options: Any) -> "Settings":
        """A copy with some options changed. An unknown name is an error that suggests the nearest."""
        for name in options.keys() - OPTIONS.keys():
            nearest = difflib.get_close_matches(name, OPTIONS, n=1)
            raise InputError(
                f"There is no setting {name!r}. " + (f"Did you mean {nearest[0]!r}?" if nearest else "See --help.")
            )
        return Settings(**(vars(self) | options))

    def files(self) -> list[str]:
        """The files that the settings name."""
        return [
            each for name in OPTIONS for each in _several(OPTIONS[name], getattr(self, name)) if _is_file(name, each)
        ]

    def with_files(self, change: Callable[[str], str]) -> "Settings":
        """A copy in which each file name is passed through `change`."""
        changed = {}
        for name, option in OPTIONS.items():
            values = _several(option, getattr(self, name))
            if any(_is_file(name, each) for each in values):
                values = [change(each) if _is_file(name, each) else each for each in values]
                changed[name] = values if option.many else values[0]
        return self.updated(**changed)


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}
DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Settings)}


def flag(name: str) -> str:
    """The command-line spelling of a setting."""
    return "--" + name.replace("_", "-")


def _is_file(name: str, value: Any) -> bool:
    if value and name == "pavement":
        return value.strip().lower() not in PAVEMENTS
    return bool(value) and (OPTIONS[name].kind == "file" or (name == "treatment" and "=" not in value))


def _is_tile_address(text: str) -> bool:
    plain = re.sub(r"\{(?:[zxysr]|-y)\}", "0", text)
    complete = all(part in text.replace("{-y}", "{y}") for part in ("{z}", "{x}", "{y}"))
    return complete and bool(re.fullmatch(r'https?://[^\s/<>"\\{}]+/[^\s<>"\\{}]*', plain, re.IGNORECASE))


def _several(option: Option, value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    values = list(value) if isinstance(value, list | tuple | set) else [value]
    if option.choices:
        return [part for each in values for part in str(each).split(",") if part.strip()]
    return values


def _convert(name: str, option: Option, value: Any) -> Any:
    def refuse(wanted: str) -> InputError:
        return InputError(f"{flag(name)} is {value!r}, but must be {wanted}.")

    def number(text: Any) -> float:
        low, high = option.limits
        try:
            result = math.nan if isinstance(text, bool) else float(text)
        except (TypeError, ValueError):
            result = math.nan
        if not low <= result <= high or (option.kind == "integer" and not result.is_integer()):
            raise refuse(f"a {'whole ' * (option.kind == 'integer')}number from {low:,.10g} to {high:,.10g}")
        return result

    match option.kind:
        case "number":
            return number(value)
        case "integer":
            return int(number(value))
        case "flag" if not isinstance(value, bool):
            raise refuse("true or false")
        case "flag":
            return value
        case "choice" if str(value).strip().lower() not in option.choices:
            raise refuse("one of " + ", ".join(option.choices))
        case "choice":
            return str(value).strip().lower()
        case "range":
            ends = value if isinstance(value, list | tuple) else str(value).split(":")
            if len(ends) != 2 or number(ends[0]) > number(ends[1]):
                raise refuse("FROM:TO with the smaller first, as in 0:1.5")
            return number(ends[0]), number(ends[1])
        case "file" if not isinstance(value, str | os.PathLike):
            raise refuse("the path of a file")
        case "crs" if str(value).isdigit():
            return f"EPSG:{value}"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
