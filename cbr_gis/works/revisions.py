"""The revision table: each change since the last issue, with its cause and its cost."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis import __version__
from cbr_gis.chainage.units import job_units
from cbr_gis.design.comparison import SLIVER, Tables, cells, merged, renamed, side_by_side
from cbr_gis.design.revisions import THICKENING, Cause, Revision
from cbr_gis.io.result_file import FORMAT_VERSIONS, StoredResult, as_stored
from cbr_gis.messages import WarningNote, count, money
from cbr_gis.settings import OPTIONS
from cbr_gis.works.bill import ITEMS_OF, SOFT_SPOT_ITEMS
from cbr_gis.works.rates import ITEM_LABELS, BillBasis
from cbr_gis.works.specification import Specification
from cbr_gis.works.thickness_table import read_treatment
from cbr_gis.works.treatment import Treatment

_PLACE = ["route", "strip", "chainage_from", "chainage_to", "distance_from", "distance_to"]
_TYPES: dict[str, Any] = dict.fromkeys(_PLACE, float) | dict.fromkeys(
    ("route", "strip", "change", "cause", "old", "new"), str
)
_TYPES |= {"volume_change": float, "cost_change": float, "review": bool}
_WIDTH = ("width", "strip_width", "by")
_SETTINGS_BEHIND = {
    "design CBR": ("limits", "fill_cbr", "formation", "high_fill", "threshold", "step", "seed"),
    "treatment": THICKENING,
    "source": (*THICKENING, *_WIDTH),
    "width": _WIDTH,
    "pavement": (
        "pavement", "traffic", "commercial_vehicles", "growth", "design_life", "damage_factor", "lane_share",
        "reliability", "serviceability_loss", "layer_coefficients", "drainage_coefficient", *THICKENING,
    ),
    "soft spot": ("threshold", "limits", "formation", "soil_terms", "min_stretch", *THICKENING, *_WIDTH),
}  # fmt: skip
_FIGURES = ("design CBR", "treatment", "source", "width", "pavement")
_TREATMENTS = {
    "cap": "capping",
    "replace": "replacement",
    "stabilise": "stabilisation",
    "geogrid": "capping on geogrid",
}
_MAPPED, _SAME = "length mapped", "No change"
_SUPPLY = "The supply of borrow material"
_MOST_NAMED, _MOST_TOLD = 6, 20


def tabulate_revision(
    revision: Revision, result: Mapping[str, Any], spec: Specification
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The `revisions` table of a finished result, and sentences that tell it. Both are empty with no previous issue."""
    if revision.previous is None:
        return pd.DataFrame(columns=list(_TYPES)).astype(_TYPES), ()
    changes = _Changes(revision, revision.previous.result, revision.previous.changed, as_stored(result), spec)
    table = changes.table()
    return table, tuple(changes.sentences(table))


def with_volumes(result: StoredResult) -> Tables:
    """Format 1 holds no thickness or volume, but they follow from a treatment that was typed into its settings."""
    tables, settings = result.tables, result.settings
    if result.format_version > 1 or set(settings.treatment).intersection(settings.files()) or not settings.treatment:
        return tables
    table, sections = read_treatment(settings), tables["design_sections"]
    assert table is not None
    thickness = table.thickness_for(sections["design_cbr"])
    volume = ((sections["distance_to"] - sections["distance_from"]) * settings.width * thickness).sum()
    return tables | {
        "design_sections": sections.assign(thickness=1000 * thickness, width=settings.width),
        "quantities": tables["quantities"].tail(1).assign(volume_design=volume),
    }


class _Changes:
    """Both results are priced at today's rates, so that a change of rates is not taken for a change of design."""

    def __init__(
        self, revision: Revision, issue: StoredResult, changed: tuple[str, ...], new: Tables, spec: Specification
    ) -> None:
        self.revision, self.issue, self.changed, self.new, self.spec = revision, issue, changed, new, spec
        self.old = renamed(with_volumes(issue), list(new["design_sections"]["route"].unique()))
        self.units = job_units(spec.notation)
        self.causes = dict(list(revision.causes.groupby(["route", "strip"])))
        self.pieces = side_by_side(self.old, new, "design_sections")
        was = cells(_with_pavement(self.old, spec), self.pieces["old"])
        self.now = cells(_with_pavement(new, spec), self.pieces["new"])
        self.now["width"] *= self.pieces["new_share"]
        self.was = was.assign(width=(was["width"] * self.pieces["old_share"]).fillna(self.now["width"]))
        if issue.format_version < 3:  # a treatment had no kind and no share of a borrow area, which is then no change
            self.was = self.was.assign(**self.now[["treatment", "borrow_area"]].fillna(""))
        self.otherwise = "The model, refitted to evidence elsewhere"
        if issue.version != __version__ or issue.format_version < max(FORMAT_VERSIONS):
            self.otherwise = f"The methods of this release, which differ from those of {issue.version}"
        self.reviews, self.several_routes = self._reviews(), self.pieces["route"].nunique() > 1

    def table(self) -> pd.DataFrame:
        sections, altered = self._sections()
        free = {"volume_change": 0.0, "cost_change": 0.0 if self.spec.rates else np.nan}
        boundaries, confirmed, reviews = (
            each.assign(**free) for each in (self._boundaries(sections), self._confirmed(altered), self.reviews)
        )
        parts = [sections, boundaries, confirmed, self._soft_spots(), reviews]
        table = pd.concat([part.reindex(columns=list(_TYPES)) for part in parts], ignore_index=True)
        strips = table.groupby(["route", "strip"]).ngroup()
        table = table.iloc[np.lexsort([table["chainage_from"], table["distance_from"], strips])]
        rows = [*table.to_dict("records"), *self._whole_job(table)]
        table = pd.DataFrame(rows, columns=list(_TYPES))
        table["review"] = table["review"].eq(True)
        return table.astype(_TYPES).round({"volume_change": 1, "cost_change": 2})

    def sentences(self, table: pd.DataFrame) -> list[str]:
        """What it all comes to, each change, and then a warning for each review, the worst first."""
        listed, name = table[~table["review"] & (table["route"] != "")], self.issue.settings.revision
        changes = listed[listed["change"] != _SAME]
        effect = self._effect(table["volume_change"].sum(), table["cost_change"].sum())
        since, number = f"revision {name}" if name else "the last issue", count(len(changes), "change")
        sentences = [f"Since {since}, the design has {number if len(changes) else 'not changed'}. {self._kept()}."]
        if effect and len(changes):
            sentences[0] += f" The effect on the bill is {effect}."
        elif effect:
            parts = " and the ".join(table["change"][table["route"] == ""].str.lower())
            sentences[0] += f" The bill still shows {effect}, in the {parts}."
        if effect and (unpaved := self._newly_unpaved()):
            sentences[0] += f" That bills no pavement on {self.units.road.text(unpaved)} which had one."
        for row in changes.head(_MOST_TOLD).itertuples():
            effect = self._effect(row.volume_change, row.cost_change)
            now = row.new + f" ({effect})" * bool(effect)
            sentences.append(f"{self._where(row)}: was {row.old}; now {now}. {row.cause}.")
        same = listed[listed["change"] == _SAME].head(max(_MOST_TOLD - len(changes), 0))
        sentences += [f"{self._where(row)} stays at {row.new}. {row.cause}." for row in same.itertuples()]
        if len(changes) > _MOST_TOLD:
            sentences.append(f"The revision table has {len(changes) - _MOST_TOLD:,} more changes.")
        reviews = self.reviews[self.reviews["accepted"] == ""]
        reviews = reviews.iloc[(reviews["review_cbr"] / reviews["design_cbr"]).argsort(kind="stable")]
        warnings = [f"Review {self._where(row)}, {row.old}. {row.new}." for row in reviews[:_MOST_TOLD].itertuples()]
        if len(reviews) > _MOST_TOLD:
            warnings.append(f"The revision table has {len(reviews) - _MOST_TOLD:,} more to review.")
        return [*sentences, *map(WarningNote, warnings)]

    def _newly_unpaved(self) -> float:
        return float(
            self.pieces["length"][(self.was["pavement"].fillna("") != "") & (self.now["pavement"] == "")].sum()
        )

    def _kept(self) -> str:
        if self.revision.redesigned:
            return f"Nothing is kept as issued, as there is a change in {_labels(self.revision.redesigned)}"
        pieces, road = self.pieces, self.units.road.text
        was, now = self.was["design_cbr"], self.now["design_cbr"]
        same, mapped = (road(pieces["length"][rows].sum()) for rows in (was == now, now.notna()))
        strips = ", counting each strip" * bool((pieces["strip"] != "").any())
        return f"The design CBR is as issued on {same} of {mapped}{strips}"

    def _sections(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The lengths whose figures differ, and the positions of the new sections that they lie in."""
        pieces, was, now = self.pieces, self.was, self.now
        figures = {"old": self._figures(was), "new": self._figures(now)}
        amounts = self._amounts(now, pieces["length"]) - self._amounts(was, pieces["length"])
        lost = (figures["old"]["pavement"] != "") & (figures["new"]["pavement"] == "") & (pieces["new"] >= 0)
        figures["new"].loc[lost, "pavement"] = "no pavement, so none is billed"
        differs = (figures["old"] != figures["new"]).to_numpy()
        both = ((pieces["old"] >= 0) & (pieces["new"] >= 0)).to_numpy()
        shown = differs | np.isin(_FIGURES, _FIGURES[: 1 + self.spec.sets_thickness])
        shown[:, _FIGURES.index("width")] &= both
        pieces = pieces.assign(
            change=[", ".join(figures["new"].columns[each]) for each in differs],
            **{
                side: [
                    ", ".join(filter(None, texts[on])) or "not mapped"
                    for texts, on in zip(each.to_numpy(), shown, strict=True)
                ]
                for side, each in figures.items()
            },
            **dict(zip(("volume_change", "cost_change"), amounts, strict=True)),
        )
        pieces.loc[~both, "change"] = _MAPPED
        pieces["held"] = now["held"] > 0
        pieces["unpriced"] = pieces["cost_change"].isna()
        sums = {"volume_change": "sum", "cost_change": "sum", "unpriced": "any", "held": "all"}
        rows = merged(pieces[differs.any(axis=1)], ["change", "old", "new"], **sums)
        rows["cost_change"] = rows["cost_change"].mask(rows["unpriced"])
        # The model cannot move a held section, so with no other cause it was its material that changed.
        causes = [
            self._cause(
                row, row.change.split(", "), _SUPPLY if row.held and self.issue.format_version >= 3 else self.otherwise
            )
            for row in rows.itertuples()
        ]
        rows = rows.assign(cause=causes, change=[each[:1].upper() + each[1:] for each in rows["change"]])
        return rows, self.pieces["new"][differs.any(axis=1)].unique()

    def _figures(self, sections: pd.DataFrame) -> pd.DataFrame:
        """What is built on each piece, in words that differ only if it does."""

        def words(row: Any) -> tuple[str, ...]:
            if math.isnan(row.design_cbr):
                return ("",) * len(_FIGURES)
            kind = _TREATMENTS.get(row.treatment, "treatment")
            treatment = f"{self.units.thickness.text(row.thickness)} of {kind}" if row.thickness > 0 else "untreated"
            treatment = "no thickness set" if math.isnan(row.thickness) else treatment
            width = f"{row.width / self.units.depth.size:.4g} {self.units.depth.symbol} wide" * (row.width > 0)
            source = f"from {row.borrow_area}" * bool(row.borrow_area)
            return f"CBR {row.design_cbr:g}", treatment, source, width, row.pavement

        return pd.DataFrame(list(map(words, sections.itertuples())), sections.index, list(_FIGURES), object)

    def _amounts(self, sections: pd.DataFrame, length: pd.Series) -> np.ndarray:
        """The firm volume and the cost of each piece. The cost is NaN if any part of it has no rate."""
        area = (length * sections["width"]).fillna(0)
        volume = area * sections["thickness"].fillna(0) / 1000
        kinds = sections["treatment"].where(sections["treatment"].isin(list(ITEMS_OF)), Treatment.CAP)
        rate = kinds.map({kind: self._rate(*items) for kind, items in ITEMS_OF.items()}).astype(float)
        lead = sections["borrow_lead"].fillna(0) / 1000
        parts = [
            (volume, rate),
            (volume * lead, self._rate("haul")),
            (area * (kinds == Treatment.GEOGRID), self._rate("geogrid")),
            (area, sections["pavement_rate"].where(sections["pavement"].fillna("") != "", 0)),
        ]
        cost = sum(np.where(quantity > 0, quantity * each, 0) for quantity, each in parts)
        return np.array([volume, cost * (1 if self.spec.rates else np.nan)])

    def _boundaries(self, changed: pd.DataFrame) -> pd.DataFrame:
        """Those that came or went with no change of figures on either side."""
        pieces, keys = self.pieces, ["route", "strip"]
        before = pieces.groupby(keys)[["old", "new"]].shift()
        mapped = (pieces[["old", "new"]] >= 0).all(axis=1) & (before >= 0).all(axis=1)
        was, now = (pieces[side] != before[side] for side in ("old", "new"))
        rows = pieces.assign(
            chainage_to=pieces["chainage_from"],
            distance_to=pieces["distance_from"],
            change="Boundary",
            old=np.where(was, "a boundary", "no boundary"),
            new=np.where(now, "a boundary", "no boundary"),
        )[mapped & (was != now)]
        told = {(*key, end) for *key, start, stop in changed[_PLACE[:4]].to_numpy() for end in (start, stop)}
        rows = rows.loc[[tuple(each) not in told for each in rows[_PLACE[:3]].to_numpy()]]
        return rows.assign(cause=self._causes(rows, "design CBR"))

    def _confirmed(self, altered: np.ndarray) -> pd.DataFrame:
        """The sections that a change reached, and that came out as they were."""
        rows = self.new["design_sections"].drop(index=altered, errors="ignore").query("held == 0")
        figure = [f"CBR {each:g}" for each in rows["design_cbr"]]
        causes = [". ".join(self._near(row)) for row in rows.itertuples()]
        rows = rows.assign(change=_SAME, cause=causes, old=figure, new=figure)
        return rows[rows["cause"] != ""]

    def _soft_spots(self) -> pd.DataFrame:
        pieces = side_by_side(self.old, self.new, "soft_spots")
        for side, tables in (("old", self.old), ("new", self.new)):
            spots = cells(tables["soft_spots"], pieces[side])
            part = pieces["length"] / pieces["length"].groupby([pieces[side], pieces["strip"]]).transform("sum")
            pieces[f"{side}_volume"] = spots["volume"] * part * pieces[f"{side}_share"]
            pieces[f"{side}_depth"], pieces[f"{side}_length"] = spots["depth"], pieces["length"] * (pieces[side] >= 0)
        how = {"volume": "sum", "depth": "max", "length": "sum"}
        rows = merged(pieces, [], **{f"{side}_{name}": each for side in ("old", "new") for name, each in how.items()})
        length, depth, volume = self.units.length.text, self.units.depth.text, self.units.volume.text
        for side in ("old", "new"):
            rows[side] = [
                f"a dig of {length(along)}, {depth(down)} deep, {volume(dug)}" if along else "no dig"
                for dug, down, along in rows[[f"{side}_{name}" for name in how]].to_numpy(float)
            ]
        rows = rows[rows["old"] != rows["new"]]
        change = rows["new_volume"] - rows["old_volume"]
        cost = change * self._rate(*SOFT_SPOT_ITEMS)
        return rows.assign(
            cause=self._causes(rows, "soft spot"), change="Soft spot", volume_change=change, cost_change=cost
        )

    def _reviews(self) -> pd.DataFrame:
        rows = self.new["design_sections"].dropna(subset="review_cbr")
        rows = rows.assign(accepted=self.revision.accepted(rows))
        table, thickness = self.spec.table, self.units.thickness.text

        def finding(row: Any) -> str:
            kept, needed = table.thickness_for([row.design_cbr, row.review_cbr]) if table else (0, 0)
            more = f", which calls for {thickness(1000 * needed)}" * bool(needed > kept)
            accepted = f". Accepted: {row.accepted}" * bool(row.accepted)
            return f"Kept, but the model now gives CBR {row.review_cbr:g} from {row.review_at}{more}{accepted}"

        return rows.assign(
            change="For review",
            cause=self._causes(rows, "design CBR"),
            old=[f"CBR {each:g}" for each in rows["design_cbr"]],
            new=[finding(row) for row in rows.itertuples()],
            review=True,
        )

    def _whole_job(self, listed: pd.DataFrame) -> list[dict[str, Any]]:
        """What belongs to no one length, so that the table adds up to the change in the bill."""
        was, now = (_totals(tables) for tables in (self.old, self.new))
        change = now - was
        if {"currency", "rates"} <= set(self.changed):  # the two bills are in different money
            change[list(BillBasis)] = np.nan
        rates, rows = f"{Cause.ROAD} 'Rates'. " * ("rates" in self.changed), []
        if abs(change["volume_provisional"]) >= 0.5 or abs(change[BillBasis.PROVISIONAL]) >= 0.5:
            old, new = (self.units.volume.text(each["volume_provisional"]) for each in (was, now))
            cause = f"{rates}The lengths that are designed afresh, or are for review"
            rows.append(("Provisional quantity", cause, old, new, 0.0, change[BillBasis.PROVISIONAL]))
        volume = np.nan_to_num(now["volume_design"]) - np.nan_to_num(was["volume_design"])
        volume, cost = volume - listed["volume_change"].sum(), change[BillBasis.FIRM] - listed["cost_change"].sum()
        if abs(volume) >= 0.5 or abs(cost) >= 0.5:
            uncosted = "The priced parts of changes that have no cost above. " * bool(
                listed["cost_change"].isna().any() and abs(cost) >= 0.5
            )
            rows.append(("Rest of the bill", f"{rates}{uncosted}Haul, high fill and rounding", "", "", volume, cost))
        return [dict(zip(_TYPES, ("", "", *[np.nan] * 4, *row, False), strict=True)) for row in rows]

    def _causes(self, rows: pd.DataFrame, figure: str) -> list[str]:
        return [self._cause(row, [figure], self.otherwise) for row in rows.itertuples()]

    def _cause(self, row: Any, figures: list[str], otherwise: str) -> str:
        """The changes that reach a length, and the settings that bear on those of its figures that differ."""
        behind = {name for figure in figures for name in _SETTINGS_BEHIND.get(figure, ())}
        settings = [*self.revision.redesigned, *(name for name in self.changed if name in behind)]
        parts = self._near(row) + [f"{Cause.ROAD} {_labels(settings)}"] * bool(settings)
        return ". ".join(parts) or (f"{Cause.ROAD} the {_MAPPED}" if figures == [_MAPPED] else otherwise)

    def _near(self, row: Any) -> list[str]:
        near = self.causes.get((row.route, row.strip), self.revision.causes.head(0))
        reach = SLIVER if row.distance_to - row.distance_from < SLIVER else -SLIVER
        start, end = near[["distance_from", "distance_to"]].to_numpy(float).T
        names: dict[str, dict[str, None]] = {}
        for cause, name in near[["cause", "name"]].to_numpy()[
            (end > row.distance_from - reach) & (start < row.distance_to + reach)
        ]:
            names.setdefault(cause, {})[name] = None
        return [
            f"{cause} {', '.join(list(each)[:_MOST_NAMED])}"
            + f" and {len(each) - _MOST_NAMED:,} more" * (len(each) > _MOST_NAMED)
            for cause, each in names.items()
        ]

    def _rate(self, *items: str) -> float:
        """For one metric unit of each of the items together."""
        return sum(self.spec.rates.of.get(item, math.nan) for item in items) if self.spec.rates else math.nan

    def _where(self, row: Any) -> str:
        ends = dict.fromkeys(map(self.spec.notation.format, (row.chainage_from, row.chainage_to)))
        return " ".join(filter(None, [row.route * self.several_routes, row.strip, " to ".join(ends)]))

    def _effect(self, volume: float, cost: float) -> str:
        texts = self.units.volume.text(abs(volume)), money(abs(cost), self.spec.settings.currency)
        words = ("{} more", "{} less"), ("a cost of {}", "a saving of {}")
        parts = [
            said[int(change < 0)].format(text)
            for change, text, said in zip((volume, cost), texts, words, strict=True)
            if abs(change) >= 0.5
        ]
        return " and ".join(parts)


def _with_pavement(tables: Tables, spec: Specification) -> pd.DataFrame:
    """The sections, each with its `pavement` in words and the `pavement_rate` for a square metre of it."""
    unit, rates = job_units(spec.notation).thickness, spec.rates.of if spec.rates else {}
    layers: dict[tuple[Any, ...], list[tuple[str, float]]] = {}
    for *section, layer, thickness in tables["pavement"].to_numpy():
        layers.setdefault(tuple(section), []).append((layer, thickness))
    sections = tables["design_sections"]
    own = [layers.get(tuple(key), []) for key in sections[["route", "strip", "section"]].to_numpy()]
    return sections.assign(
        pavement=[
            " + ".join(f"{unit.text(mm)} {ITEM_LABELS.get(name, name).lower()}" for name, mm in each) for each in own
        ],
        pavement_rate=[sum(rates.get(name, math.nan) * mm / 1000 for name, mm in each) for each in own],
    )


def _totals(tables: Tables) -> pd.Series:
    """The job's volumes, and its cost on each basis. What a result does not have is NaN."""
    bill = tables["bill"]
    costs = bill.groupby("basis")["amount"].sum().reindex(list(BillBasis), fill_value=0.0)
    return pd.concat([tables["quantities"].tail(1).sum(min_count=1), costs * (1 if bill["amount"].count() else np.nan)])


def _labels(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(f"'{OPTIONS[name].label.partition(' (')[0]}'" for name in names))
