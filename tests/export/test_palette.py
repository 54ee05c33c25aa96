import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.export import palette

# Projections of linear RGB that simulate the two common kinds of colour blindness.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
    "deuteranopia": [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
}


def lightness(colour, vision):
    srgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return 116 * np.dot([0.2126, 0.7152, 0.0722], np.dot(vision, linear)) ** (1 / 3) - 16


@pytest.mark.parametrize("vision", VISION)
def test_weaker_is_always_darker(vision):
    for weak_to_strong in (palette.cbr_classes(5).colours, palette.PROBABILITY.colours[::-1]):
        assert (np.diff([lightness(colour, VISION[vision]) for colour in weak_to_strong]) > 4).all()


@given(st.floats(0.1, 200))
def test_the_threshold_parts_the_red_classes_from_the_rest(threshold):
    classes = palette.cbr_classes(threshold)
    assert len(classes.labels) == len(classes.colours) == len(classes.breaks) + 1
    assert (np.diff(classes.breaks) > 0).all()
    assert classes.index([np.nextafter(threshold, 0), threshold]).tolist() == [1, 2]


def test_chances_at_the_stretch_levels_have_their_colours():
    assert palette.PROBABILITY.colour([0.2, 0.5]).tolist() == [palette.LEVEL_COLOURS[k] for k in ("possible", "likely")]
