"""The order in which a road's strips are drawn side by side."""

_SIDES = {"left": -1, "right": 1}


def left_to_right(strips: list[str]) -> list[str]:
    """Sides take their own places. Other strips keep their order, between them.

    >>> left_to_right(["centre", "left", "right"])
    ['left', 'centre', 'right']
    """
    return sorted(strips, key=lambda strip: _SIDES.get(strip, 0))
