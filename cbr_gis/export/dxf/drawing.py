"""A DXF file. ezdxf writes its header, tables and objects, and the entities are written here.

ezdxf's entities take over 0.1 ms each, and 1,000 km of road has 50,000 of them.
"""

import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ezdxf
import numpy as np
from ezdxf import colors, units
from ezdxf.filemanagement import new

from cbr_gis import __version__
from cbr_gis.chainage import FOOT

LEFT, CENTRE, RIGHT = range(3)
_LONGEST_TEXT = 250
_ENTITIES = "  0\nSECTION\n  2\nENTITIES\n"
_CODES = re.compile(r"%{2,}|\^|\\(?=[UuMm]\+)")
_ESCAPED = {"%": "%%%", "^": "^ ", "\\": r"\U+005C"}


class Drawing:
    """Entities take their colour from their layer. `layers` gives each name its colour, or None for black or white."""

    def __init__(self, layers: dict[str, str | None]) -> None:
        with _fixed_dates():
            self._document = new("R2010")
        self._document.styles.get("Standard").dxf.font = "arial.ttf"  # the default has no × or accents
        for name, colour in layers.items():
            layer = self._document.layers.add(name)
            if colour:
                layer.rgb = colors.RGB.from_hex(colour)
        self._owner = self._document.modelspace().block_record_handle
        self._entities: list[str] = []
        self._corners: list[np.ndarray] = []

    def polyline(self, layer: str, points: np.ndarray, closed: bool = False) -> None:
        """A line through rows of x and y."""
        vertices = "10\n%.3f\n20\n%.3f\n" * len(points) % tuple(points.ravel().tolist())
        self._add("LWPOLYLINE", layer, f"AcDbPolyline\n90\n{len(points)}\n70\n{closed:d}\n{vertices}")
        self._corners += [points.min(axis=0), points.max(axis=0)]

    def line(self, layer: str, x1: float, y1: float, x2: float, y2: float) -> None:
        """A straight line."""
        self._add("LINE", layer, f"AcDbLine\n10\n{x1:.3f}\n20\n{y1:.3f}\n11\n{x2:.3f}\n21\n{y2:.3f}\n")

    def circle(self, layer: str, x: float, y: float, radius: float) -> None:
        """A circle."""
        self._add("CIRCLE", layer, f"AcDbCircle\n10\n{x:.3f}\n20\n{y:.3f}\n40\n{radius:.3f}\n")

    def text(
        self, layer: str, x: float, y: float, text: str, height: float, angle: float = 0, align: int = LEFT
    ) -> None:
        """One line, placed by the middle of its height. It is turned about if it would be upside down."""
        if 90 < angle % 360 <= 270:
            angle, align = angle + 180, RIGHT - align
        place = f"10\n{x:.3f}\n20\n{y:.3f}\n40\n{height:.3f}\n50\n{angle % 360:.1f}\n"
        if (text := _one_line(text)).isascii():
            aligned = f"72\n{align}\n11\n{x:.3f}\n21\n{y:.3f}\n100\nAcDbText\n73\n2\n"
            self._add("TEXT", layer, f"AcDbText\n{place}1\n{literal(text)}\n{aligned}")
        else:
            *first, last = re.findall(r"(?:\\U\+....|.){1,35}", spelled(text))  # a tag holds 250 letters
            parts = "".join(f"3\n{part}\n" for part in first)
            self._add("MTEXT", layer, f"AcDbMText\n{place}71\n{4 + align}\n{parts}1\n{last}\n")

    def save(self, path: Path, metres_per_unit: float) -> None:
        """The drawing opens on the whole of its lines."""
        document, (low, high) = self._document, np.percentile(self._corners, [0, 100], axis=0)
        # Both feet are called feet, or CAD would rescale the drawing by two parts in a million, and so move it.
        in_feet = math.isclose(metres_per_unit, FOOT, rel_tol=1e-4)
        document.units = units.FT if in_feet else units.M if metres_per_unit == 1 else 0
        document.header["$MEASUREMENT"] = int(not in_feet)
        document.header["$LASTSAVEDBY"] = f"cbr-gis {__version__}"
        document.modelspace().reset_extents((*low.tolist(), 0), (*high.tolist(), 0))
        document.set_modelspace_vport(1.3 * float((high - low).max()), tuple(((low + high) / 2).tolist()))
        # ezdxf would list these in an order that changes from run to run.
        for name in sorted(document.entitydb.dxf_types_in_use()):
            document.classes.add_class(name)
        stream = io.StringIO()
        with _fixed_dates():
            document.write(stream)
        head, section, tail = stream.getvalue().partition(_ENTITIES)
        with path.open("w", encoding="ascii", newline="\r\n") as file:
            file.writelines([head, section, *self._entities, tail])

    def _add(self, kind: str, layer: str, tags: str) -> None:
        handle = self._document.entitydb.next_handle()
        self._entities.append(f"0\n{kind}\n5\n{handle}\n330\n{self._owner}\n100\nAcDbEntity\n8\n{layer}\n100\n{tags}")


@contextmanager
def _fixed_dates() -> Iterator[None]:
    before, ezdxf.options.write_fixed_meta_data_for_testing = ezdxf.options.write_fixed_meta_data_for_testing, True
    try:
        yield
    finally:
        ezdxf.options.write_fixed_meta_data_for_testing = before


def _one_line(text: str) -> str:
    text = text[:_LONGEST_TEXT].replace("³", "3").replace("²", "2")
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def literal(text: str) -> str:
    r"""ASCII for a TEXT, which CAD shows as it is typed.

    >>> print(literal("5%%d ^J TP\\U+0041"))
    5%%%%%%d ^ J TP\U+005CU+0041
    """
    return _CODES.sub(lambda code: _ESCAPED[code[0][0]] * len(code[0]), text)


def spelled(text: str) -> str:
    r"""Other letters by their numbers, for an MTEXT. GDAL takes UTF-8 for Latin-1, and reads numbers only there.

    >>> print(spelled("Lomé {1}"))
    Lom\U+00E9 \U+007B1\U+007D
    """
    return re.sub(r"[^ -~]|[\\{}%^]", lambda letter: f"\\U+{min(ord(letter[0]), 0xFFFD):04X}", text)
