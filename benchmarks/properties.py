"""What any design must satisfy, tried on simulated logged roads. The numbers say nothing about any real road."""

from collections.abc import Callable, Iterator
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

import cbr_gis
from benchmarks.scoring import design_at

SEEDS, PITS, WIDTH, THICKEST = range(20), 30, 10.0, 0.6
FALL, MOST_FALLEN = 0.85, 0.1


class Road:
    """Thirty logged and tested pits in firm clay, with a spacing, a level and a scatter of its own for each seed."""

    def __init__(self, seed: int) -> None:
        self.random = random = np.random.default_rng([seed, 19])
        self.spacing = float(random.choice([100, 200, 500]))
        self.length = PITS * self.spacing
        drift = np.convolve(random.normal(0, 0.06, PITS + 7), np.ones(8), "valid")
        cbr = random.uniform(10, 22) * np.exp(drift + random.normal(0, random.uniform(0.1, 0.3), PITS))
        chainage = (np.arange(PITS) + random.uniform(0.4, 0.6, PITS)) * self.spacing
        pits = {"hole": [f"TP{at}" for at in range(PITS)], "chainage": chainage.round(-1), "cbr": cbr.round(1)}
        self.pits = pd.DataFrame(pits).assign(log="Firm brown CLAY", at=0.5, beneath="")
        self.first = int(random.integers(5, PITS - 12))
        self.stations = np.arange(5.0, self.length, 10)
        self.results: list[cbr_gis.CorridorMap] = []

    def mapped(self, pits: pd.DataFrame) -> cbr_gis.CorridorMap:
        """`log` runs from the ground to 1.6 m, and `beneath` from there to 5 m. A test is `at` a depth."""
        place = pits[["hole", "chainage"]]
        rows = [
            place.assign(depth=0, depth_to=1.6, description=pits["log"]),
            place.assign(depth=1.6, depth_to=5, description=pits["beneath"].replace("", "Stiff CLAY")),
            place.assign(depth=pits["at"], cbr_soaked=pits["cbr"]).dropna(),
        ]
        line = gpd.GeoDataFrame(geometry=[shapely.LineString([(0, 0), (self.length, 0)])])
        options = {"crs": "local", "treatment": ["3=600", "5=300"], "width": WIDTH, "next_tests": 0}
        self.results.append(cbr_gis.map_corridor(pd.concat(rows), line, **options))
        return self.results[-1]

    def with_run(self, holes: int, **changes: object) -> pd.DataFrame:
        """The pits, with some columns changed in a run of so many."""
        run = self.pits.index.isin(range(self.first, self.first + holes))
        return self.pits.assign(**{name: self.pits[name].mask(run, value) for name, value in changes.items()})

    def design(self, result: cbr_gis.CorridorMap) -> np.ndarray:
        """The design CBR at each station."""
        return design_at(result.design_sections, self.stations)

    def in_run(self, holes: int, margin: float = 0) -> np.ndarray:
        """The stations from the first to the last pit of a run."""
        first, last = self.pits["chainage"].iloc[[self.first, self.first + holes - 1]]
        return (self.stations >= first - margin) & (self.stations <= last + margin)

    @cached_property
    def very_soft(self) -> cbr_gis.CorridorMap:
        """Three pits are in very soft clay, which goes on down, and has been tested."""
        return self.mapped(self.with_run(3, log="Very soft grey CLAY", beneath="Very soft grey CLAY", cbr=0.8))

    @cached_property
    def weak_pits(self) -> tuple[pd.DataFrame, cbr_gis.CorridorMap]:
        """One pit in ten has a CBR of about 2."""
        weak = self.pits.index % 10 == self.first % 10
        pits = self.pits.assign(cbr=self.pits["cbr"].mask(weak, self.random.uniform(1.5, 2.8, PITS).round(1)))
        return pits, self.mapped(pits)

    @cached_property
    def after_good_news(self) -> list[tuple[np.ndarray, ...]]:
        """With the weakest test rejected, and with another raised: where the design falls, where limits move, and
        where it falls below what the model gave."""
        pits, before = self.weak_pits
        weakest, other = pits.index == pits["cbr"].idxmin(), pits.index == self.random.integers(PITS)
        found = []
        for cbr in (pits["cbr"].mask(weakest), pits["cbr"].mask(other, (1.5 * pits["cbr"]).round(1))):
            after = self.mapped(pits.assign(cbr=cbr))
            old, new = (each.design_sections[["chainage_from", "chainage_to"]].to_numpy() for each in (before, after))
            old, new = (each[np.searchsorted(each[:, 1], self.stations)] for each in (old, new))
            was, now = self.design(before), self.design(after)
            model = design_at(
                before.design_sections.assign(design_cbr=before.design_sections["model_cbr"]), self.stations
            )
            found.append((now < FALL * was, (old != new).any(axis=1), now < FALL * np.minimum(was, model)))
        return found


def _volume(result: cbr_gis.CorridorMap) -> float:
    return result.volume_design + result.volume_provisional


def logged_weak_ground_is_treated(road: Road) -> bool:
    """Soft clay is a weak section with no test. Very soft clay is dug out, and more of it costs no less."""
    soft = road.design(road.mapped(road.with_run(4, log="Soft grey CLAY", cbr=np.nan)))[road.in_run(4)]
    longer = road.mapped(road.with_run(7, log="Very soft grey CLAY", cbr=np.nan))
    (spot,) = longer.soft_spots.itertuples()
    dug = (road.stations >= spot.chainage_from) & (road.stations <= spot.chainage_to)
    return bool(soft.max() < 3 and dug[road.in_run(7)].all() and _volume(longer) > _volume(road.very_soft))


def dug_ground_has_no_say(road: Road) -> bool:
    """Dug clay, dug peat and no holes at all give one design."""
    peat = road.mapped(road.with_run(3, log="Fibrous PEAT", cbr=np.nan))
    no_holes = road.design(road.mapped(road.pits.drop(range(road.first, road.first + 3))))
    return all(np.allclose(road.design(each), no_holes, rtol=0.1) for each in (road.very_soft, peat))


def evidence_is_local(road: Road) -> bool:
    """Three weak tests at a depth that no other pit was sampled at lower their own ground, and leave the rest sound.

    The rest begins three spacings and one shortest section away. A road may have had a weak test of its own there.
    """
    design = road.design(road.mapped(road.with_run(3, at=1.1, cbr=2.0)))
    sound = design >= min(5, road.pits["cbr"].min())
    return bool(design[road.in_run(3)].max() <= 2 and sound[~road.in_run(3, 3 * road.spacing + 500)].all())


def good_news_does_no_harm(road: Road) -> bool:
    """Rejecting a weak test, or raising a result, lowers no section by over 15% unless its limits move."""
    return not any((fell & ~moved).any() for fell, moved, _ in road.after_good_news)


def good_news_moves_little(road: Road) -> bool:
    """And with those whose limits move, at most a tenth of the road falls so far."""
    return max(fell.mean() for fell, _, _ in road.after_good_news) <= MOST_FALLEN


def good_news_moves_little_but_for_the_nine_tests(road: Road) -> bool:
    """The same, but for what a section had gained from its lowest test, and loses when it is joined to another."""
    return max(fell.mean() for _, _, fell in road.after_good_news) <= MOST_FALLEN


def a_weak_pit_counts_for_its_share(road: Road) -> bool:
    """One pit in ten is about a tenth of the length at the thickest treatment, firm or provisional."""
    return _volume(road.weak_pits[1]) >= 0.9 * road.length / 10 * WIDTH * THICKEST


def nine_tests_set_a_limit(road: Road) -> bool:
    """Over every design made so far: none with nine tests is below their lowest, unless its reason says why."""
    sections = pd.concat(each.design_sections for each in [*road.results, road.weak_pits[1]])
    below = sections[(sections["tests"] >= 9) & (sections["design_cbr"] < sections["measured_min"] - 0.1)]
    return bool(below["reason"].str.contains("log of|index tests of|result of|gaps between").all())


def hazards_are_named(road: Road) -> bool:
    """What is left below a dig is the first caution, and must be acted on."""
    sections = road.very_soft.design_sections
    over = sections[sections["chainage_to"] > road.pits["chainage"][road.first]].iloc[0]
    return over["caution_rank"] == 1 and over["caution"].startswith("very soft ground to 5.00 m")


MOVES_LITTLE = "Good news lowers at most a tenth of the road"
PROPERTIES: dict[str, Callable[[Road], bool]] = {
    "Logged weak ground is never designed as sound": logged_weak_ground_is_treated,
    "Ground that is dug out has no say": dug_ground_has_no_say,
    "Evidence is local": evidence_is_local,
    "Good news lowers no section that keeps its limits": good_news_does_no_harm,
    MOVES_LITTLE: good_news_moves_little,
    "The same, but for what the lowest test had added": good_news_moves_little_but_for_the_nine_tests,
    "A weak pit counts for its share": a_weak_pit_counts_for_its_share,
    "Nine tests are not designed below their lowest": nine_tests_set_a_limit,
    "A hazard is named, and ranked": hazards_are_named,
}


def failures(seed: int) -> list[str]:
    """The properties that do not hold on one road."""
    road = Road(seed)
    return [name for name, holds in PROPERTIES.items() if not holds(road)]


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """On the seeds of the tests, and on as many others."""
    table = {"Property": list(PROPERTIES)}
    for title, seeds in (("Holds, of the tests' 20 roads", SEEDS), ("Of 20 others", range(100, 120))):
        failed = [name for seed in seeds for name in failures(seed)]
        table[title] = [str(len(seeds) - failed.count(name)) for name in PROPERTIES]
    yield "Properties of the design", pd.DataFrame(table)
