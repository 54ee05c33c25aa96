"""What was found on site, sorted by route once so that a network costs no more than one long road."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.alignment import Route
from cbr_gis.corridor.fitting import Corridor
from cbr_gis.design.cautions import hazards
from cbr_gis.design.findings import findings
from cbr_gis.design.governing import with_causes
from cbr_gis.design.section_tests import used_samples
from cbr_gis.design.soft_ground import with_layers
from cbr_gis.design.stretches import with_ranks
from cbr_gis.locate.intake import Intake
from cbr_gis.settings import Settings


class StripSite(NamedTuple):
    """The `findings`, `used_samples` and `hazards` of one strip."""

    found: pd.DataFrame
    used: pd.DataFrame
    hazards: pd.DataFrame


def strip_findings(samples: pd.DataFrame, intake: Intake, strip: str, settings: Settings) -> pd.DataFrame:
    """The `findings` of a strip on every route, with all that the later stages ask of each."""
    found = with_layers(findings(samples, intake.holes, intake.strata, strip, settings), settings)
    return with_ranks(with_causes(found)).copy()


class Site:
    """The samples, holes and strata of a job. A sample that belongs to no one strip counts for each."""

    def __init__(self, corridor: Corridor, intake: Intake, settings: Settings) -> None:
        samples = corridor.samples
        shared = (
            used_samples(samples, corridor.kind, corridor.effort),
            hazards(samples, intake.holes, intake.strata, settings),
        )
        self._tables = {}
        for strip in corridor.strips:
            own = [table[~table["strip"].isin(set(corridor.strips) - {strip})] for table in shared]
            tables = strip_findings(samples, intake, strip, settings), *own
            self._tables[strip] = [(table, table.groupby("route").indices) for table in tables]
        self.formation = intake.formation

    def on(self, route: Route, strip: str) -> StripSite:
        """What lies on one strip of a route."""
        return StripSite(*(table.iloc[rows.get(route.name, np.empty(0, int))] for table, rows in self._tables[strip]))
