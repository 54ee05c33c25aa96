"""The route that a sheet's name gives its samples."""

import re
from typing import TYPE_CHECKING

from cbr_gis.messages import WarningNote
from cbr_gis.samples.vocabulary import ALONE, NAMES, WORDS, kind_in, words

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment


def routes_of_sheets(names: list[str], alignment: "Alignment | None") -> dict[str, str]:
    """The route of each sheet that names one.

    Where some sheets name routes of the alignment, another that is named like a road is of a road that it lacks.
    With no alignment, several sheets that are named like roads are each a route.
    """
    if alignment is None:
        roads = {name: name for name in names if _is_road_name(name)}
        return roads if len(roads) > 1 else {}
    known = [name for name in names if name and (alignment.find(name) is not None or alignment.is_left_out(name))]
    routes = {name: name for name in known}
    for name in names if known else ():
        if name not in routes and _is_road_name(name):
            routes[name] = max((route for route in known if _is_more_of(route, name)), key=len, default=name)
    return routes


def unmatched_roads(names: list[str], alignment: "Alignment") -> list[str]:
    """A warning if sheets seem to be of several roads, and all will be laid on the only line."""
    roads = list(dict.fromkeys(filter(_is_road_name, names)))
    if len(roads) < 2 or len(alignment.routes) > 1:
        return []
    return [
        WarningNote(
            f"The sheets {', '.join(roads)} are named like roads, but all were put on the only line. "
            "If they are different roads, choose one with --sheet."
        )
    ]


def _is_more_of(route: str, name: str) -> bool:
    """Whether a sheet is of this route. "Mill Road DCP" and "A9 Road" are, but "A9 link road" is not."""
    before, found, after = f" {words(name)} ".partition(f" {words(route)} ")
    rest = f"{before} {after}".strip()
    return bool(found) and (rest in WORDS["road"] or not WORDS["road"].found_in(rest))


def _is_road_name(name: str) -> bool:
    """Whether a name is a road's number, such as B851, or says that it is a road."""
    if numbered := re.fullmatch(r"([a-z]{1,3}) \d+( [a-z])?", words(name)):
        letters = numbered[1]
        return len(letters) == 1 or not (letters in ALONE | NAMES or letters in WORDS["sections"] or kind_in(letters))
    return WORDS["road"].found_in(words(name))
