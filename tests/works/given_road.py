"""The works on ground and sections that are given, not fitted, so that each answer can be worked by hand."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from cbr_gis import read_alignment
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.corridor.profile import Errors
from cbr_gis.design.rules import load_rule
from cbr_gis.ground.runs import middles
from cbr_gis.samples.schema import BORROW_COLUMNS, COLUMNS, typed
from cbr_gis.settings import Settings
from cbr_gis.stats.distribution import CbrDistribution
from cbr_gis.works.plan import plan_works
from cbr_gis.works.specification import read_specification
from tests.jobs import straight_road

TABLE = ["3=600", "5=300"]
EXACT = 1e-3
RATES = {"excavation": 6, "disposal": 4, "fill": 9, "capping": 20, "stabilisation": 30, "geogrid": 3, "haul": 0.5}
PAVING = {"surfacing": 200, "base": 45, "sub_base": 30}


def rates_file(folder, rates=RATES):
    (folder / "rates.csv").write_text("item,rate\n" + "".join(f"{item},{rate}\n" for item, rate in rates.items()))
    return folder / "rates.csv"


def area(name, at, lead, cbr, quantity=np.nan, **soil):
    return {"name": name, "route": "R1", "chainage": at, "lead": lead, "cbr": cbr, "quantity": quantity} | soil


def treat(start, end, kind, thickness=np.nan, source=""):
    entry = SimpleNamespace(treatment=kind, thickness=thickness, source=source, reason="Because")
    return SimpleNamespace(start=start, end=end, entry=entry)


def planned(
    design, lengths=1000, medians=None, sd=EXACT, *, areas=(), spots=(), decided=(), earthworks="", parts=(1, 0, 0, 0),
    holes=(), columns=(), notation=KM_PLUS_M, **options,
):  # fmt: skip
    """The works of sections 10 m wide. The ground is just above each design CBR, unless `medians` are given.

    A soft spot is (from, to, depth, provisional volume). `parts` shares out the variance as `Errors` does.
    """
    design = np.array(design, float)
    lengths, earthworks = np.broadcast_to(lengths, len(design)).astype(float), np.broadcast_to(earthworks, len(design))
    ends = lengths.cumsum()
    edges = np.arange(0, ends[-1] + 1, 10)
    own, steps = np.searchsorted(ends, middles(edges)), len(edges) - 1
    medians = 1.01 * design if medians is None else np.array(medians, float)
    variance = np.outer(parts, np.full(steps, sd**2)) / sum(parts)
    profile = SimpleNamespace(
        route=read_alignment(straight_road(ends[-1])).routes[0],
        strip="",
        edges=edges,
        remaining=CbrDistribution.lognormal(np.log(medians)[own], np.full(steps, sd)),
        unit=np.full(steps, "fine"),
        evidence=np.full(steps, "tested"),
        earthworks=earthworks[own],
        errors=Errors(variance, np.outer([1e9, 1 / 300, 1 / 300, 0], middles(edges)), 100, sd**2 / 4, 0.5),
    )
    fill = earthworks == "high_fill"
    sections = pd.DataFrame({"route": "R1", "strip": "", "section": np.arange(len(design)) + 1}).assign(
        distance_from=ends - lengths, distance_to=ends, length=lengths, unit="fine", design_cbr=design,
        basis=np.where(fill, "fill", "model"), model_cbr=design, mean_cbr=medians, subgrade_class="", modulus=np.nan,
        width=10.0, share_unsampled=0.0, share_high_fill=1.0 * fill, reason="Given", held=False, review_cbr=np.nan,
    ).assign(**dict(columns))  # fmt: skip
    spots = pd.DataFrame(spots, columns=["distance_from", "distance_to", "depth", "provisional"], dtype=float)
    whole = 10 * spots["depth"] * (spots["distance_to"] - spots["distance_from"])
    spots = spots.assign(route="R1", strip="", width=10.0, volume=whole - spots["provisional"])
    given = pd.DataFrame(areas)
    areas = typed(given, BORROW_COLUMNS).assign(
        distance=lambda table: table["chainage"].where(table["chainage"] <= ends[-1])
    )
    areas["rejected"] = given.reindex(columns=["rejected"])["rejected"].eq(True)
    samples = typed(pd.DataFrame(), COLUMNS).assign(
        distance=0.0, prob_low=0.0, novel=False, strip="", dug_out=False, unit=""
    )
    holes = pd.DataFrame({"route": "R1", "distance": np.array(holes, float), "offset": 0.0})
    settings = Settings(next_tests=0).updated(**options)
    spec = read_specification(settings, notation, load_rule(settings))
    decisions = SimpleNamespace(on=lambda *_: list(decided))
    return plan_works(sections, spots, [profile], samples, "soaked", holes, areas, decisions, spec)


def billed(works, basis="firm", column="quantity"):
    return works.bill[works.bill["basis"] == basis].set_index("item")[column].to_dict()


def cautions(works, rank):
    return works.cautions[works.cautions["rank"] == rank][["section", "text"]].to_numpy().tolist()
