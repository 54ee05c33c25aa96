"""A straight road with logged holes and a profile of one's own choosing, so that no model need be fitted."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cbr_gis.corridor.presumed import with_soft_spots
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.governing import governing
from cbr_gis.design.section_tests import design_evidence, sample_evidence
from cbr_gis.design.stretches import find_stretches
from cbr_gis.ground.site import read_ground
from cbr_gis.locate.intake import check_samples
from cbr_gis.settings import Settings
from cbr_gis.stats.distribution import CbrDistribution
from tests.jobs import straight_road
from tests.samples.ags_text import ags4

SAND = "Dense SAND"


@dataclass
class Hole:
    """`log` is the base and description of each stratum. `tests` is CBR by depth. A `probe` is a depth of peat."""

    chainage: float
    log: tuple[tuple[float, str], ...] = ((3, SAND),)
    tests: tuple[tuple[float, float | str], ...] = ()
    offset: float = 0
    probe: float | None = None


def peat(chainage: float, base: float = 1.2, **others) -> Hole:
    return Hole(chainage, ((base, "Fibrous PEAT"), (4, SAND)), **others)


def sound(*chainages: float) -> list[Hole]:
    return [Hole(each, tests=((0.5, 12),)) for each in chainages]


def with_chance(prob_low) -> CbrDistribution:
    """A distribution with this chance of a CBR below 5."""
    chance = np.asarray(prob_low, float).clip(1e-4, 1 - 1e-4)
    return CbrDistribution.lognormal(np.log(5) - 0.5 * ndtri(chance + 1e-9), np.full(len(chance), 0.5))


def flat_profile(route, prob_low=0.02, usual=0.02, evidence="inferred", strip="", edges=None) -> RouteProfile:
    edges = route.edges(10) if edges is None else edges
    steps = len(edges) - 1
    ground = with_chance(np.broadcast_to(prob_low, steps))
    return RouteProfile(
        route=route, edges=edges, distribution=ground, remaining=ground, usual=with_chance([usual]), strip=strip,
        evidence=np.broadcast_to(np.array(evidence, object), steps), earthworks=np.full(steps, ""),
        unit=np.full(steps, "unknown"), gap=np.zeros(steps, bool), errors=None,
    )  # fmt: skip


class LoggedRoad:
    """The weak ground of a 2 km road. Holes are named H and their chainage."""

    def __init__(self, folder: Path, holes: list[Hole], decided=(), profile=None, **options):
        rows: dict[str, list[str]] = {"LOCA": [], "GEOL": [], "CBRT": []}
        for hole in holes:
            name, probed = f"H{hole.chainage:g}" + "LR"[hole.offset > 0] * bool(hole.offset), hole.probe is not None
            rows["LOCA"].append(f"{name},{hole.chainage},{hole.offset},{f'PPR,{hole.probe}' if probed else 'TP,'}")
            tops = [0, *(base for base, _ in hole.log)]
            rows["GEOL"] += [
                f"{name},{top},{base},{text}" for top, (base, text) in zip(tops, hole.log * (not probed), strict=False)
            ]
            rows["CBRT"] += [f"{name},{depth},{cbr}" for depth, cbr in hole.tests]
        headings = {
            "LOCA": "LOCA_ID,LOCA_CNGE,LOCA_OFFS,LOCA_TYPE,LOCA_FDEP|,,m,,m",
            "GEOL": "LOCA_ID,GEOL_TOP,GEOL_BASE,GEOL_DESC|,m,m,",
            "CBRT": "LOCA_ID,SAMP_TOP,CBRT_TOP|,m,%",
        }
        (folder / "job.ags").write_text(ags4(*("|".join([name, headings[name], *rows[name]]) for name in rows)))
        settings = Settings(**{"chainage_format": "m"} | options)
        intake = check_samples(folder / "job.ags", straight_road(2000), settings)
        ground = flat_profile(intake.alignment.routes[0], **profile or {})
        own = pd.DataFrame(list(decided), columns=["distance_from", "distance_to", "depth", "reason"])
        own = own.astype({"distance_from": float, "distance_to": float})
        site = read_ground(intake, settings, {"R1": (0.0, 2000.0)}, lambda *_: own)
        self.ground = part = next(each for each in site.parts if each.strip.name == ground.strip)
        self.samples, self.spots, self.units = site.samples, part.spots, part.units
        self.profile = replace(ground, distribution=with_soft_spots(ground.remaining, part, ground.edges))
        unpredicted = sample_evidence(site.samples.assign(cbr_p50=np.nan, prob_low=np.nan), "as_tested", "")
        found = design_evidence(part.found, unpredicted)
        self.stretches = find_stretches(self.profile, found, self.spots, settings, intake.notation)
        self.governing = governing(part, settings.depth[0])

    @property
    def dug(self) -> list[list[float]]:
        """From, to and depth of each soft spot."""
        return self.spots[["distance_from", "distance_to", "depth"]].round(2).to_numpy().tolist()

    @property
    def flagged(self) -> list[list]:
        return self.stretches[["distance_from", "distance_to", "level", "basis"]].round(2).to_numpy().tolist()
