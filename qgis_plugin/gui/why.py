"""Why the map says what it does: the holes that govern a place or a length, and the log of a hole."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from html import escape

from qgis.PyQt.QtCore import QPoint, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QContextMenuEvent

from ..description import MUST_ACT, PALETTE
from ..results import Results, wording
from ..results.corridor import Corridor, Pick, Place
from ..results.geopackage import Record
from .widgets import TextBox, paragraphs

_HINT = "Click the road, the long section or a row below, to list the holes that govern there."
_MOST_ROWS = 100
_SHORT = 90  # letters of a description. The hole's log has the rest.


class Why(TextBox):
    """The Why tab. A hole's name is a link: a click goes there, and a right click offers to reject it."""

    picked = pyqtSignal(object)
    menu_wanted = pyqtSignal(object, QPoint)

    def __init__(self, results: Results) -> None:
        super().__init__()
        self._results = results
        self._linked: list[str] = []
        self.setOpenLinks(False)
        self.anchorClicked.connect(self._follow_link)
        results.changed.connect(lambda: self.explain(Pick()))
        self.explain(Pick())

    def explain(self, pick: Pick) -> None:
        """Replace what is shown."""
        corridor, self._linked = self._results.corridor, []
        if corridor is None or pick == Pick():
            self.setHtml(paragraphs([_HINT]))
            return
        title = pick.place and wording.where(corridor, pick.place)
        title = wording.span_text(corridor, pick.length) if pick.length else title
        figures, remarks = paragraphs([" · ".join(pick.figures)] if pick.figures else []), paragraphs(pick.remarks)
        log = "".join(self._log(corridor, hole_id) for hole_id in pick.hole_ids[:1])
        if pick.table == "decisions" or pick.place is None:
            parts = [figures, remarks, log]
        else:
            governing = self._governing(corridor, corridor.governing(pick.place.route, *pick.span, pick.strip))
            design = "" if pick.length else paragraphs(_design_at(corridor, pick.place, pick.strip))
            urgent, cautions = _cautions(corridor.spanning("cautions", pick.place.route, *pick.span, pick.strip))
            if pick.on_map:  # There a hole under the pointer may be there by chance.
                parts = [urgent, governing, design, cautions, log]
            elif pick.length and "design_cbr" in pick.length:
                parts = [remarks, urgent, cautions, governing, figures]
            else:
                parts = [remarks, log, urgent, governing, figures, design, cautions]
        parts.insert(0, f"<b>{escape(title)}</b>" if title else "")
        self.setHtml("".join(parts))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        link = self.anchorAt(event.pos())
        if link:
            self.menu_wanted.emit(self._pick(QUrl(link)), event.globalPos())
        else:
            super().contextMenuEvent(event)

    def _governing(self, corridor: Corridor, found: Sequence[Record]) -> str:
        if not corridor.file.columns("governing"):
            return paragraphs(["Map the job again to list the holes that govern."])
        rows = []
        for each in found:
            at = "" if each["chainage"] is None else f" at {corridor.notation.format(each['chainage'])}"
            at += wording.aside(corridor, each.get("offset"))
            short = {**each, "description": textwrap.shorten(each["description"] or "", _SHORT, placeholder=" …")}
            rows.append(_row(corridor, self._link(each) + at, short, each["result"]))
        return (
            _listed("The holes that govern", rows) if rows else paragraphs(["No hole is near enough to govern here."])
        )

    def _log(self, corridor: Corridor, hole_id: str) -> str:
        [holes, strata, samples] = (
            corridor.file.rows(table, "hole_id = ?", hole_id) for table in ("holes", "strata", "samples")
        )
        layers = [(each, "", "") for each in strata]
        for hole in holes:
            if hole["peat_depth"]:
                layers.append(({"depth": 0.0, "depth_to": hole["peat_depth"], "description": "Peat, by probe"}, "", ""))
            if hole["water_depth"] is not None:
                layers.append(({"depth": hole["water_depth"], "description": "Water"}, "", ""))
        for each in filter(wording.result_text, samples):
            note = each["note"] if each["shown_as"] == "set_aside" else "" if strata else each["description"]
            layers.append(({**each, "description": note}, each["sample_id"], wording.result_text(each)))
        layers.sort(key=lambda each: each[0]["depth"] or 0)
        rows = [_row(corridor, escape(name), record, result) for record, name, result in layers]
        return _listed(f"Log of {self._link((holes or samples)[0])}", rows)

    def _link(self, hole: Record) -> str:
        self._linked.append(hole["hole_id"])
        return f'<a href="#{len(self._linked) - 1}">{escape(wording.hole_name(hole))}</a>'

    def _pick(self, link: QUrl) -> Pick:
        corridor = self._results.corridor
        holes = corridor.file.rows("holes", "hole_id = ?", self._linked[int(link.fragment())]) if corridor else []
        on_road = [Place(each["route"], each["distance"]) for each in holes if each["distance"] is not None]
        return Pick(on_road[0] if on_road else None, holes=holes)

    def _follow_link(self, link: QUrl) -> None:
        self.picked.emit(self._pick(link))


def _design_at(corridor: Corridor, place: Place, strip: str | None) -> list[str]:
    def here(table: str) -> list[Record]:
        return corridor.spanning(table, place.route, place.distance, place.distance, strip)

    def named(kind: str, length: Record, text: str | None) -> str:
        return f"{kind} {wording.span_text(corridor, length)}" + (f": {text}" if text else "")

    return [
        *(named(wording.unit_text(each), each, each["reason"]) for each in here("ground_units")),
        *(named("Soft spot", each, each["reason"]) for each in here("soft_spots")),
        *(named(PALETTE["LEVEL_LABELS"][each["level"]], each, each.get("reason")) for each in here("low_stretches")),
        *(named("Section", each, wording.design_text(corridor, each)) for each in here("design_sections")),
    ]


def _cautions(cautions: Sequence[Record]) -> tuple[str, str]:
    """Those that must be acted on, in red; and the rest, which are on the whole section."""
    ranked = sorted({(each["rank"], wording.capital(each["text"])) for each in cautions if not each["accepted"]})
    urgent = paragraphs(text for rank, text in ranked if rank == MUST_ACT)
    others = [paragraphs([text]) for rank, text in ranked if rank != MUST_ACT]
    red = f'<div style="color: {PALETTE["THRESHOLD"]}; font-weight: bold">{urgent}</div>'
    return red if urgent else "", _listed("Cautions on the section", others) if others else ""


def _row(corridor: Corridor, first: str, record: Record, result: str | None) -> str:
    """`first` is markup, and the rest is text."""
    colour = f' style="color: {PALETTE["THRESHOLD"]}"' if record.get("weak") else ""
    figures = escape(wording.joined([wording.depth_text(corridor, record), result and f"CBR {result}"]))
    return f"<p>{wording.joined([first, f'<b{colour}>{figures}</b>'])} {escape(record['description'] or '')}</p>"


def _listed(title: str, rows: Sequence[str]) -> str:
    more = paragraphs([f"And {len(rows) - _MOST_ROWS:,} more."]) if len(rows) > _MOST_ROWS else ""
    return f"<p><b>{title}</b></p>{''.join(rows[:_MOST_ROWS])}{more}"
