"""What was found on site, sorted by route once so that a network costs no more than one long road."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.alignment import Route
from cbr_gis.corridor.fitting import Corridor
from cbr_gis.design.borrow import BorrowAreas
from cbr_gis.design.cautions import hazards
from cbr_gis.design.section_tests import used_samples
from cbr_gis.locate.intake import Intake
from cbr_gis.settings import Settings


class RouteSite(NamedTuple):
    """The tables of one route. `used` and `hazards` are those of one strip of it."""

    samples: pd.DataFrame
    holes: pd.DataFrame
    strata: pd.DataFrame
    used: pd.DataFrame
    hazards: pd.DataFrame


class Site:
    """The samples, holes, strata and borrow areas of a job."""

    def __init__(self, corridor: Corridor, intake: Intake, settings: Settings) -> None:
        samples, holes, strata = corridor.samples, intake.holes, intake.strata
        used = used_samples(samples, corridor.kind, corridor.effort)
        self._tables = RouteSite(samples, holes, strata, used, hazards(samples, holes, strata, settings))
        self._rows = [table.groupby("route").indices for table in self._tables]
        self._strips, self._borrow_areas = corridor.strips, intake.borrow_areas
        self.formation = intake.formation

    def borrow_areas(self, route: Route) -> BorrowAreas:
        """The borrow areas, as seen from a route."""
        return BorrowAreas(self._borrow_areas, route)

    def on(self, route: Route, strip: str) -> RouteSite:
        """What lies on a route. A sample that belongs to no one strip counts for each."""
        found = RouteSite(
            *(
                table.iloc[rows.get(route.name, np.empty(0, int))]
                for table, rows in zip(self._tables, self._rows, strict=True)
            )
        )
        if others := [each for each in self._strips if each != strip]:
            used, hazards = (table[~table["strip"].isin(others)] for table in (found.used, found.hazards))
            return found._replace(used=used, hazards=hazards)
        return found
