"""What a mapped corridor consists of, and the sentences that sum it up. Every exporter reads this and nothing else."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.alignment import Origin as Origin
from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.evidence import Evidence as Evidence
from cbr_gis.design.cautions import Rank as Rank
from cbr_gis.ground.soils import Unit as Unit
from cbr_gis.messages import WarningNote, count, money
from cbr_gis.samples.kinds import KIND_LABELS
from cbr_gis.works.next_tests import Test as Test
from cbr_gis.works.pavement import WORKING as WORKING
from cbr_gis.works.pavement.sections import MORE
from cbr_gis.works.rates import ITEM_LABELS as ITEM_LABELS
from cbr_gis.works.rates import BillBasis as BillBasis
from cbr_gis.works.treatment import Treatment as Treatment

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from cbr_gis.alignment import Alignment
    from cbr_gis.chainage import Notation
    from cbr_gis.corridor.check import HeldOutCheck
    from cbr_gis.design.rules import DesignRule
    from cbr_gis.settings import Settings
    from cbr_gis.works.thickness_table import ThicknessTable

MOST_NAMED = 20
"""Weak results that the summary names one by one. The table `weak_unmapped` has them all."""
MOST_URGENT = 8


@dataclass(frozen=True, repr=False, eq=False)
class MapResult:
    """The tables of a mapped corridor. Layers are in the alignment's CRS, and docs/outputs.md lists their columns.

    `distance` columns are metres from the start of the mapped route. Unlike chainage, they never jump or repeat.
    """

    settings: Settings
    alignment: Alignment
    """The routes as mapped, cut to `--limits`."""
    notation: Notation
    cbr_kind: str
    effort: str
    """The compaction effort that is mapped, or "" if no test states one."""
    method: str
    """The soil model, in a few words."""
    calibrated: bool
    """False when no local CBR test stands behind the numbers."""
    simulated: bool
    """True when the samples say that they are simulated."""
    rule: DesignRule
    treatment: ThicknessTable | None
    design_basis: tuple[str, ...]
    """The rule, the treatment and the assumptions of the design, in sentences."""
    strips: list[str]
    """The values of `--by`, or only "" when the road is not split."""
    samples: gpd.GeoDataFrame
    holes: gpd.GeoDataFrame
    strata: pd.DataFrame
    levels: pd.DataFrame
    """Ground and formation levels along each route, where they are known."""
    ground_units: gpd.GeoDataFrame
    profile: gpd.GeoDataFrame
    soft_spots: gpd.GeoDataFrame
    low_stretches: gpd.GeoDataFrame
    design_sections: gpd.GeoDataFrame
    cautions: pd.DataFrame
    """What each section's design CBR does not show, the worst first. Those of no section have the number 0."""
    borrow_areas: gpd.GeoDataFrame
    haulage: pd.DataFrame
    """Each load of capping or fill: where it goes, the area that it comes from, and its mean haul."""
    pavement: pd.DataFrame
    """A row for each layer of each section."""
    pavement_working: pd.DataFrame
    """A row for each section, with the figures from which a checker can redo its pavement. `WORKING` names them."""
    pavement_layers: tuple[str, ...]
    """The names of the layers, from the top down."""
    pavement_basis: tuple[str, ...]
    pavement_sources: tuple[str, ...]
    unpaved: str
    """A sentence on the sections that the method gives no pavement, or ""."""
    bill: pd.DataFrame
    """A row for each route, strip, basis and item. Unlike the other tables, it is in the job's units."""
    rates: pd.DataFrame
    """The rate of each billed item for planned work, in the job's units; NaN where it has none."""
    rates_invented: bool
    totals: pd.DataFrame
    """The blanket and the proof-tested design side by side. It has no rows if nothing sets a thickness."""
    share_unsampled: float
    """The part of the bill that lies on unsampled road: by cost, or with no rates by volume."""
    shortfalls: tuple[str, ...]
    """Sentences on material that has no source, or whose haul is not known."""
    next_tests: gpd.GeoDataFrame
    quantities: pd.DataFrame
    """Totals: a row for each route and strip, then one for the whole job."""
    decisions: pd.DataFrame
    """The engineer's decisions, each with the figure that it replaced or the reason that it does not apply."""
    revisions: pd.DataFrame
    """Each change since `--previous`, with its cause and its cost, and each held section that needs review."""
    revision_notes: tuple[str, ...]
    """The same in sentences, of which the first sums up. There are none without `--previous`."""
    governing: pd.DataFrame
    """The tests and strata that govern each length of road."""
    weak_unmapped: pd.DataFrame
    """The results below the threshold that lie in no stretch, each with the reason."""
    check: HeldOutCheck
    notes: tuple[str, ...]
    """Sentences on what was read and what the models found."""
    inputs: tuple[tuple[str, str], ...] = ()
    """File name and SHA-256 of each input."""
    outputs: dict[str, Path] = field(default_factory=dict)
    """The files that were written, by format."""

    def __repr__(self) -> str:
        parts = (
            job_units(self.notation).road.text(self.lengths["total"]),
            count(len(self.design_sections), "section"),
            count(len(self.soft_spots), "soft spot"),
            count(len(self.low_stretches), "weak stretch", "weak stretches"),
        )
        return f"<{type(self).__name__} {self.title!r}: {', '.join(parts)}>"

    @property
    def title(self) -> str:
        """The name of the job."""
        names = [route.name for route in self.alignment.routes]
        return self.settings.title or (", ".join(names) if len(names) <= 3 else count(len(names), "route"))

    @property
    def cbr_label(self) -> str:
        """What the map shows, for legends and axes."""
        return KIND_LABELS[self.cbr_kind] + ("" if self.calibrated else ", uncalibrated")

    @cached_property
    def lengths(self) -> dict[str, float]:
        """Metres of road: `total`, `likely` weak, `possible` and `unsampled`.

        A place counts once, however many strips it has: as likely weak, else as unsampled, else as possibly weak.
        """
        stretches, steps = self.low_stretches, self.profile
        likely = stretches[stretches["level"] == "likely"]
        gaps = steps[np.asarray(steps["evidence"]) == Evidence.UNSAMPLED.value]
        certain, unknown, flagged = (self._covered(*each) for each in ([likely], [likely, gaps], [stretches, gaps]))
        total = sum(route.length for route in self.alignment.routes)
        return {"total": total, "likely": certain, "possible": flagged - unknown, "unsampled": unknown - certain}

    @property
    def volume_design(self) -> float:
        """Firm cubic metres: the sections' treatment, the soft spots and the top of high fill. NaN with none."""
        return float(self.quantities["volume_design"].iloc[-1])

    @property
    def volume_provisional(self) -> float:
        """Cubic metres that the ground is expected to need beyond `volume_design`."""
        return float(self.quantities["volume_provisional"].iloc[-1])

    @property
    def cost(self) -> float:
        """The firm and provisional amounts of the bill together, without what is `unpriced`. NaN with no rates."""
        return float(self.quantities["cost"].iloc[-1])

    @property
    def treated(self) -> bool:
        """Whether a table, a target, the rule or a decision gives the sections a thickness."""
        return bool(self.design_sections["thickness"].notna().any())

    @property
    def priced(self) -> bool:
        """Whether rates were given."""
        return not math.isnan(self.cost)

    @property
    def unpriced(self) -> tuple[str, ...]:
        """The items of a priced bill that have no rate."""
        return tuple(self.rates["item"][self.rates["rate"].isna()]) if self.priced else ()

    def money(self, amount: float) -> str:
        """An amount as text, with the job's currency."""
        return money(amount, self.settings.currency)

    @property
    def warnings(self) -> list[str]:
        """What must stand at the head of every output."""
        warnings = []
        if self.simulated:
            warnings.append("Simulated data: this is not a real road.")
        if not self.calibrated:
            warnings.append(
                "Uncalibrated: no local CBR test stands behind the map. Use it to plan tests, not to design."
            )
        if self.rates_invented:
            warnings.append("The rates are invented: the costs are no estimate of real ones.")
        return [*warnings, *filter(None, [self.proof_test])]

    @cached_property
    def proof_test(self) -> str:
        """What the formation must be tested to, if the design counts on that; otherwise ""."""
        sections = self.design_sections.dropna(subset="proof_cbr").sort_values("thickness")
        pairs = sections[["proof_cbr", "thickness"]].drop_duplicates()
        if pairs.empty:
            return ""
        unit = job_units(self.notation).thickness
        values = ", ".join(
            f"CBR {cbr:g} " + (f"under {unit.text(thickness)} of treatment" if thickness else "where it is untreated")
            for cbr, thickness in pairs.to_numpy()
        )
        if len(pairs) > 4 or pairs["thickness"].duplicated().any():
            values = (
                f"the CBR given for each section, from {pairs['proof_cbr'].min():g} to {pairs['proof_cbr'].max():g}"
            )
        return f"The formation must be proof-tested, to {values}. Ground that fails must be treated further."

    @property
    def answer(self) -> str:
        """The design and what it costs, in a few sentences."""
        sections = self.design_sections
        lowest, highest = sections["design_cbr"].min(), sections["design_cbr"].max()
        strips = f" in {len(self.strips)} strips" * (len(self.strips) > 1)
        design = (
            f"The road has {count(len(sections), 'design section')}{strips}, "
            f"with a design CBR of {lowest:g}{f' to {highest:g}' * bool(highest > lowest)}%."
        )
        unsampled = f"{self.share_unsampled:.0%} of the bill lies on unsampled road." * (self.share_unsampled >= 0.005)
        return " ".join(filter(None, [design, self._price(), self.unpaved, self._volumes(), unsampled]))

    def _price(self) -> str:
        if not self.priced or self.bill.empty:
            return ""
        provisional = self.bill["amount"][self.bill["basis"] == BillBasis.PROVISIONAL].sum()
        price = f"The bill comes to {self.money(self.cost)}"
        price += f", of which {self.money(provisional)} is provisional." if provisional else "."
        names = ", ".join(ITEM_LABELS.get(item, item.replace("_", " ")).lower() for item in self.unpriced)
        return price + f" That leaves out what has no rate: {names}." * bool(names)

    def _volumes(self) -> str:
        sections, spots, volume = self.design_sections, self.soft_spots, job_units(self.notation).volume
        untreated = f"No treatment table was given, so the {'other ' * self.treated}sections have no volume."
        untreated *= bool(sections["thickness"].isna().any())
        if math.isnan(self.volume_design):
            return untreated
        treated = sections["volume"][sections["volume"] > 0]
        parts = {
            f"to treat {count(len(treated), 'section')}": treated.sum(),
            f"to dig out of {count(len(spots), 'soft spot')}": spots["volume"].sum(),
            "at the top of high fill": sections["fill_volume"].sum(),
        }
        parts = {words: amount for words, amount in parts.items() if amount >= 0.5}
        each = [f"{volume.text(amount)} {words}" for words, amount in parts.items()]
        detail = f": {', '.join(each[:-1])} and {''.join(each[-1:])}"
        if len(parts) < 2:
            detail = ", " + next(iter(parts), "as no section needs treatment")
        low, high = self.quantities[["volume_provisional_low", "volume_provisional_high"]].iloc[-1]
        more = (
            f"A further {volume.text(self.volume_provisional)} is provisional "
            f"(80% range {volume.number(low)} to {volume.number(high)})."
        )
        firm = f"The firm volume is {volume.text(self.volume_design)}{detail}."
        return " ".join(filter(None, [firm, more * (self.volume_provisional >= 0.5), untreated]))

    @property
    def two_ways(self) -> str:
        """The blanket and the proof-tested totals, and what testing would save; "" if nothing sets a thickness."""
        if self.totals.empty:
            return ""
        volume = job_units(self.notation).volume.text
        blanket, tested = (
            f"{volume(row.volume_design)} firm and {volume(row.volume_provisional)} provisional"
            + (f", at {self.money(row.cost)}" if self.priced else "")
            for row in self.totals.itertuples()
        )
        if blanket == tested:
            return "Proof-testing the formation would change no section's thickness."
        saved = -self.totals["cost"].round().diff().iloc[1]
        verdict = f" Testing {'saves' if saved >= 0 else 'adds'} {self.money(abs(saved))}, before its own cost."
        if abs(paving := self.totals["cost_pavement"].diff().iloc[1]) >= 1:
            verdict += f" That counts {self.money(abs(paving))} {'more' if paving > 0 else 'less'} in pavement."
        if self.totals["unpaved"].nunique() > 1:
            verdict = " The costs cannot be compared, as the two leave different lengths with no pavement."
        return f"A blanket takes {blanket}. With the formation proof-tested it takes {tested}.{verdict * self.priced}"

    @property
    def trade_off(self) -> str:
        """What the treatment costs and what it saves in pavement; "" without rates for both."""
        sections, working = self.design_sections, self.pavement_working
        if "pavement_cost" not in working:
            return ""
        treated = sections[sections["treatment_cost"] > 0]
        paved = treated[working["pavement_cost"][treated.index].notna()]
        both, sentences = paved[["treatment_cost", "pavement_saving"]].dropna(), []
        if len(both):
            cost, saving = map(self.money, both.sum())
            which = f"{len(both)} of the " * (len(both) < len(treated)) + count(len(treated), "treated section")
            sentences.append(f"On {which}, treatment costs {cost} and saves {saving} in pavement.")
        if needed := len(paved) - len(both):
            sentences.append(
                f"Without treatment, {count(needed, 'section')} would be too weak for the pavement method."
            )
        if (pays := (gain := working["more_saves"] - working["more_costs"]) > 0).any():
            unit = job_units(self.notation).thickness
            more = unit.text(unit.size * math.ceil(MORE / unit.size))
            sentences.append(
                f"On {count(int(pays.sum()), 'section')}, a further {more} of "
                f"treatment would save {self.money(gain[pays].sum())} more in pavement than it costs."
            )
        return " ".join(sentences)

    @property
    def testing_worth(self) -> str:
        """Where further tests stop paying; "" without rates."""
        tests = self.next_tests
        if tests["saving"].isna().all():
            return ""
        if tests["cost"].isna().any():
            saving = self.money(tests["saving"].sum())
            listed = count(len(tests), "test").removeprefix("1 ")
            return f"The next {listed} should save {saving}. A pit or a CBR test has no rate."
        paying = int(np.r_[0, (tests["saving"] - tests["cost"]).cumsum()].argmax())
        if not paying:
            return "No further test is expected to save what it costs."
        saving, cost = map(self.money, tests[["saving", "cost"]].head(paying).sum())
        rest = "More would not pay." if paying < len(tests) else "More may pay too."
        return f"The next {count(paying, 'test').removeprefix('1 ')} should save {saving}, for a cost of {cost}. {rest}"

    @property
    def weak_extent(self) -> str:
        """How much of the road is weak, in a sentence."""
        road = {name: job_units(self.notation).road.text(metres) for name, metres in self.lengths.items()}
        unsampled = f"; {road['unsampled']} more is unsampled" if self.lengths["unsampled"] >= 1 else ""
        effort = f", {self.effort} compaction" if self.effort else ""
        return (
            f"Of {road['total']}, {road['likely']} is likely and a further {road['possible']} "
            f"possibly below {self.settings.threshold:g}% ({self.cbr_label}{effort}){unsampled}."
        )

    @cached_property
    def urgent(self) -> list[WarningNote]:
        """The cautions that must be acted on, each with its place."""
        rows = self.cautions[(self.cautions["rank"] == Rank.ACT) & (self.cautions["accepted"] == "")]
        routes, texts = len(self.alignment.routes) > 1, []
        # Sections that touch and say the same are one length.
        along = rows.sort_values(["text", "route", "strip", "distance_from"])
        same = (along[["text", "route", "strip"]] == along[["text", "route", "strip"]].shift()).all(axis=1)
        run = (~same | ~np.isclose(along["distance_from"], along["distance_to"].shift())).cumsum()
        rows = rows.assign(chainage_to=along["chainage_to"].groupby(run).transform("last"))[
            ~run.duplicated().reindex(rows.index)
        ]
        for row in rows.head(MOST_URGENT).itertuples():
            ends = " to ".join(map(self.notation.format, (row.chainage_from, row.chainage_to)))
            texts.append(f"{', '.join(filter(None, [row.route * routes, row.strip, ends]))}: {row.text}.")
        if len(rows) > MOST_URGENT:
            texts.append(f"{count(len(rows) - MOST_URGENT, 'more caution')} to act on are in the table of cautions.")
        return [WarningNote(text) for text in texts]

    @cached_property
    def alerts(self) -> list[WarningNote]:
        """What the design leaves out: material with no source, unmapped weak results, and lapsed decisions."""
        weak, alerts = self.weak_unmapped[self.weak_unmapped["accepted"] == ""], list(self.shortfalls)
        if len(weak):
            alerts.append(f"{count(len(weak), 'weak result is', 'weak results are')} in no stretch of the map.")
        for row in weak.head(MOST_NAMED).itertuples():
            name = "" if row.sample_id == f"row {row.row}" else f" ({row.sample_id})"
            alerts.append(f"{row.source}, row {row.row}{name}, CBR {row.result}: {row.reason}.")
        if len(weak) > MOST_NAMED:
            alerts.append(f"The other {len(weak) - MOST_NAMED:,} are in the table of unmapped weak results.")
        for row in self.decisions[self.decisions["outcome"] != ""].itertuples():
            state = "needs review" if row.applied else "no longer applies"
            alerts.append(f"The decision [[{row.kind}]] {row.target} {state}: {row.outcome}.")
        return [WarningNote(alert) for alert in alerts]

    def summary(self) -> list[str]:
        """The answer, how far to trust it and what it leaves out, in plain sentences.

        Returns
        -------
        list of str
            Those that a reader must not miss are of the type `WarningNote`.
        """
        works = filter(None, [self.two_ways, self.trade_off, self.testing_worth])
        found = [self.answer, *self.urgent, *self.revision_notes, *works, self.weak_extent, *self.check.sentences()]
        return [*map(WarningNote, self.warnings), *found, *self.alerts]

    def _covered(self, *layers: pd.DataFrame) -> float:
        """Metres of road that lie in any row of the layers."""
        ends = np.cumsum([0, *(route.length for route in self.alignment.routes)])
        starts = {route.name: start for route, start in zip(self.alignment.routes, ends, strict=False)}
        spans = np.vstack(
            [
                rows[["distance_from", "distance_to"]].to_numpy(float)
                + rows["route"].map(starts).to_numpy(float)[:, None]
                for rows in layers
            ]
        )
        start, end = spans[np.argsort(spans[:, 0])].T
        reached = np.maximum.accumulate(np.concatenate([[0], end]))
        return float((reached[1:] - np.maximum(start, reached[:-1])).sum())
