"""The office's own catalogue: a table of layers by traffic and CBR."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis.design.rules import HIGHEST_CBR
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import cell_text, is_blank, read_cell, tidy
from cbr_gis.messages import listing
from cbr_gis.samples.tables.layout import read_table
from cbr_gis.samples.tables.places import METRES_IN
from cbr_gis.settings import PAVEMENTS, Settings
from cbr_gis.works.pavement.method import Job, PavementMethod, Structures, Subgrade
from cbr_gis.works.pavement.traffic import FEWEST, MILLIONS, axles_text, read_axles

MOST_ROWS, MOST_LAYERS = 5000, 30
THINNEST, THICKEST = 5, 2000
_UNIT = re.compile(rf"\b(?:in )?({'|'.join(METRES_IN)})$")
_NOT_A_LAYER = re.compile(
    rf"(?:traffic|cbr)(?: ?from| ?to| range)?(?: (?:{MILLIONS}))?|(?:\w+ )?class|total\b.*"
    r"|ref|reference|id|no|row|notes?|remarks?|comments?|code|name|description"
)


class Catalogue(PavementMethod):
    """Of the rows for the lightest traffic that is not exceeded, that with the highest CBR that is reached."""

    def __init__(self, name: str, rows: pd.DataFrame, layers: pd.DataFrame, job: Job) -> None:
        self.name, self.traffic_range = name, (0, rows["traffic_to"].max())
        super().__init__(job)
        self.source = f"The pavements are those of {name}. They were not checked."
        self.traffic_to = rows["traffic_to"][rows["traffic_to"] >= job.traffic.axles].min()
        self._from = rows["cbr_from"][rows["traffic_to"] == self.traffic_to].sort_values()
        self._thickness = layers.loc[self._from.index].to_numpy()
        self.layers, self.cbr_range = tuple(layers), (float(self._from.iloc[0]), HIGHEST_CBR)

    def structures(self, cbr: np.ndarray, subgrade: Subgrade) -> Structures:
        """Nothing is interpolated or rounded."""
        at = self._from.searchsorted(cbr, side="right") - 1
        working = {"cbr_from": self._from.to_numpy()[at], "catalogue_row": self._from.index.to_numpy()[at]}
        return Structures(self._thickness[at], dict(working))

    @property
    def basis(self) -> list[str]:
        """Which rows are used."""
        return [
            f"Pavement from the office's catalogue, for traffic up to {axles_text(self.traffic_to)}: each section "
            "takes the row with the highest CBR that it reaches."
        ]


def read_catalogue(path: Path, settings: Settings, job: Job) -> Catalogue:
    """Read a table with the columns traffic_to, cbr_from, and one of thickness for each layer, from the top down."""
    if not path.is_file():
        raise InputError(f"--pavement {path} is neither a catalogue file nor one of {', '.join(PAVEMENTS)}.")
    table = read_table(path, settings).dropna(how="all")
    words = {
        header: " ".join(re.findall(r"[^\W_]+", tidy(re.sub("(?<=[a-z])(?=To|From)", " ", header)))) for header in table
    }
    traffics = [header for header, text in words.items() if re.match(r"traffic ?(?:up )?to\b", text)]
    cbrs = [header for header, text in words.items() if re.match(r"cbr ?from\b", text)]
    layers = [
        header for header, text in words.items() if header not in traffics + cbrs and _is_layer(text, table[header])
    ]
    if len(traffics) != 1 or len(cbrs) != 1 or not layers:
        raise InputError(
            f"{path.name} needs the columns traffic_to and cbr_from, once each, and one of millimetres for each layer. "
            f"It has {listing(list(table))}."
        )
    if len(table) > MOST_ROWS or len(layers) > MOST_LAYERS:
        raise InputError(f"{path.name} is too large for a catalogue: over {MOST_ROWS:,} rows or {MOST_LAYERS} layers.")

    millions = bool(re.search(rf"\b(?:{MILLIONS})\b", words[traffics[0]]))
    rows, thicknesses = {}, {}
    for number, row in table.iterrows():
        where = f"{path.name}, row {number}"
        rows[number] = _traffic(row[traffics[0]], millions, where), _cbr(row[cbrs[0]], where)
        thicknesses[number] = [_thickness(row[header], words[header], f"{where}, {header!r}") for header in layers]
        if not any(thicknesses[number]):
            raise InputError(f"{where}: no layer has a thickness. Give one, or delete the row.")
    limits = pd.DataFrame.from_dict(rows, orient="index", columns=["traffic_to", "cbr_from"])
    for number in limits.index[limits.duplicated()]:
        raise InputError(f"{path.name}, row {number}: a second pavement for the same traffic and CBR. Keep one.")
    names = [
        _UNIT.sub("", re.sub(r" thickness\b| column \d+$", "", words[header])).strip().replace(" ", "_")
        for header in layers
    ]
    if len(set(names)) < len(names):
        raise InputError(f"{path.name} has two columns for one layer, among {listing(layers)}. Give each its own name.")
    return Catalogue(path.name, limits, pd.DataFrame.from_dict(thicknesses, orient="index", columns=names), job)


def _is_layer(words: str, cells: pd.Series) -> bool:
    """Labels, totals and empty columns are passed over. Any other must hold thicknesses, so no layer is lost."""
    return not _NOT_A_LAYER.fullmatch(words) and not all(is_blank(cell_text(cell)) for cell in cells)


def _traffic(cell: float | str, millions: bool, where: str) -> float:
    text = cell_text(cell)
    axles = read_axles(re.sub(r"^(?:<=?|≤)\s*", "", text), millions)
    if not FEWEST <= axles <= 1e10:
        raise InputError(
            f"{where}: traffic_to is {text!r}, but must be the most standard axles that the row carries, as in "
            "5000000 or 5msa. For a column of millions, head it 'traffic_to (msa)'."
        )
    return axles


def _cbr(cell: float | str, where: str) -> float:
    value, form, _ = read_cell(cell)
    if form not in ("", ">", "range") or not 0 <= value <= HIGHEST_CBR:
        raise InputError(f"{where}: cbr_from is {cell_text(cell)!r}, but must be the row's lowest CBR, from 0 to 100.")
    return value


def _thickness(cell: float | str, header: str, where: str) -> float:
    value, form, unit = read_cell(cell)
    if value == 0 or is_blank(cell_text(cell)):
        return 0.0
    stated = _UNIT.search(header)
    millimetres = round(1000 * value * METRES_IN.get(unit or (stated[1] if stated else "mm"), math.nan), 3)
    if form or not THINNEST <= millimetres <= THICKEST:
        raise InputError(
            f"{where}: {cell_text(cell)!r} is not a thickness from {THINNEST} to {THICKEST:,} mm. Give millimetres, "
            "or state the unit. A column that is not a layer can be headed 'note'."
        )
    return millimetres
