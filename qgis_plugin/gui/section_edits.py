"""Changes to the design sections that have been typed and not yet applied, and the decisions that they come to."""

from __future__ import annotations

from ..decisions import Entry, Kind, Values
from ..errors import PluginError
from ..results import wording
from ..results.corridor import Corridor
from ..results.geopackage import Record
from . import typed

EDITABLE = ("from", "to", "cbr", "kind", "thickness", "source")
_OF_A_TREATMENT = ("kind", "thickness", "source")


class SectionEdits:
    """A cell is the number of a row in `sections`, and a key. A boundary is held once, as the later row's `from`."""

    def __init__(self, corridor: Corridor, earlier: SectionEdits | None = None) -> None:
        """Changes that were typed on an `earlier` result stay, if its sections had the same limits."""
        self.corridor, self.sections = corridor, corridor.file.rows("design_sections")
        self.changes: dict[tuple[int, str], str | float] = {}
        self._distances: dict[int, float] = {}
        if earlier and earlier._limits() == self._limits():
            self.changes, self._distances = earlier.changes, earlier._distances

    def holder(self, row: int, key: str) -> tuple[int, str] | None:
        """The key in `changes` for a cell. None if the cell cannot be edited, such as the end of a route."""
        if key not in ("from", "to"):
            return (row, key) if key in EDITABLE else None
        later = row + (key == "to")
        neighbours = 0 < later < len(self.sections) and self._on(later) == self._on(later - 1)
        return (later, "from") if neighbours else None

    def is_changed(self, row: int, key: str) -> bool:
        """Whether something was typed there."""
        return self.holder(row, key) in self.changes

    def text(self, row: int, key: str, section: Record | None = None) -> str:
        """What was typed, or else the figure of the row's section, or of another."""
        section, cell = section or self.sections[row], self.holder(row, key)
        if cell and self.changes.get(cell, "") != "":
            new = self.changes[cell]
            return f"{new:g}" if isinstance(new, float) else new.split()[0] if key == "thickness" else new
        if key in ("from", "to"):
            return self.corridor.notation.format(self.sections[row][f"chainage_{key}"])
        value = section.get({"cbr": "design_cbr", "kind": "treatment", "source": "borrow_area"}.get(key, key))
        if key == "unit":
            return wording.unit_text(section)
        if key in ("thickness", "volume") and value is not None:
            number = self.corridor.units[key].number(value)
            return number if key == "volume" else number.replace(",", "")  # as it would be typed
        return f"{value:g}" if isinstance(value, float) else value or ""

    def type(self, row: int, key: str, text: str) -> None:
        """Change a cell. A blank gives the choice back to the design. Raises PluginError."""
        if key == "thickness" and text.strip() == "0":
            key, text = "kind", "none"
        cell, text = self.holder(row, key), text.strip()
        if cell is None:
            return
        value: str | float = text
        if text and cell[1] == "from":
            value = self._boundary(cell[0], key, text)
        elif text and key in ("cbr", "thickness"):
            value = typed.figure(self.corridor, key, text)
        self.changes.pop(cell, None)
        unchanged = self.text(row, key)
        self.changes[cell] = value
        if self.text(row, key) == unchanged and (text or not self._is_decided(row, key)):
            del self.changes[cell]

    def span(self, row: int) -> tuple[float, float]:
        """The distances of a row's ends, as typed."""
        section = self.sections[row]
        return (
            self._distances[row] if self.is_changed(row, "from") else section["distance_from"],
            self._distances[row + 1] if self.is_changed(row, "to") else section["distance_to"],
        )

    def entries(self) -> list[Entry]:
        """The decisions, in the order in which they must be applied."""
        moved = [row for row, key in self.changes if key == "from"]
        # Each moves into road that its neighbour has left already, so that none passes another on its way.
        forward = [row for row in moved if self.span(row)[0] > self.sections[row]["distance_from"]]
        entries = []
        for row in [*sorted(forward, reverse=True), *sorted({*moved} - {*forward})]:
            was = self.corridor.notation.format(self.sections[row]["chainage_from"])
            entries.append(Entry(Kind.BOUNDARY, {"at": self.text(row, "from"), "replaces": was, **self._on(row)}))
        for row in sorted({row for row, _ in self.changes}):
            length = {"from": self.text(row, "from"), "to": self.text(row, "to"), **self._on(row)}
            if (row, "cbr") in self.changes:
                entries.append(Entry(Kind.ADOPT, {**length, "cbr": self.changes[row, "cbr"]}))
            if any((row, key) in self.changes for key in _OF_A_TREATMENT):
                entries.append(Entry(Kind.TREAT, {**length, **self._treatment(row)}))
        return entries

    def _treatment(self, row: int) -> Values:
        values = {key: self.changes[row, key] for key in _OF_A_TREATMENT if (row, key) in self.changes}
        kind = self.text(row, "kind")
        values.setdefault("kind", "cap" if kind in ("", "none") else kind)
        return {"kind": "none", "thickness": "", "source": ""} if values["kind"] == "none" else values

    def _boundary(self, row: int, key: str, text: str) -> str:
        chainage, distances = typed.chainage(self.corridor, self.sections[row]["route"], key, text)
        low, high = self.span(row - 1)[0], self.span(row)[1]
        between = [each for each in distances if low + 1 < each < high - 1]
        if not between:
            raise PluginError(
                f"That boundary must lie between {self.text(row - 1, 'from')} and {self.text(row, 'to')}. "
                "To join sections, right-click one and adopt a design CBR for their whole length."
            )
        self._distances[row] = between[0]
        return chainage

    def _is_decided(self, row: int, key: str) -> bool:
        section, kind = self.sections[row], Kind.ADOPT if key == "cbr" else Kind.TREAT
        ends = section["distance_from"], section["distance_to"]
        decided = self.corridor.spanning("decisions", section["route"], *ends, section["strip"])
        return key not in ("from", "to") and any(each["kind"] == kind.value for each in decided)

    def _on(self, row: int) -> Values:
        return {"route": self.sections[row]["route"], "strip": self.sections[row]["strip"]}

    def _limits(self) -> list[tuple[str, str, float]]:
        return [(each["route"], each["strip"], each["chainage_to"]) for each in self.sections]
