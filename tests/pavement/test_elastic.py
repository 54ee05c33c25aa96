"""The solver against IITPAVE and KENPAVE output files, IRC:37-2018's annexes and Huang's Pavement Analysis and Design.

All were read second-hand, from public projects that quote them. Strains are in microstrain.
"""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import j1

from cbr_gis.works.pavement.elastic import Wheels, response, surface_modulus

AXLE = Wheels.carrying(20_000, 0.56, (0, 310))
HEAVY = Wheels.carrying(60_000, 0.8, (0, 310))
KENPAVE = Wheels(100, 5.99)
JONES = Wheels(120, 4.8)

# Moduli, thicknesses, Poisson's ratios, wheels, interface, point, and the published figures.
PUBLISHED = {
    "IITPAVE, on the subgrade": (
        [2000, 200, 75], [100, 300], 0.3, AXLE, 1, 155,
        {"below": -618.6, "along": 243.0, "across": 185.4, "deflection": 0.3925}),
    "IITPAVE, cemented base": (
        [15000, 125, 66], [150, 150], [0.25, 0.35, 0.35], HEAVY, 0, 155,
        {"along": 226.8, "across": 151.8, "deflection": 1.071}),
    "IITPAVE, under a cemented base": (
        [15000, 125, 66], [150, 150], [0.25, 0.35, 0.35], HEAVY, 1, 0,
        {"below": -825.9, "along": 273.5, "deflection": 0.9582}),
    "IITPAVE, 40 mm on four layers": (
        [2000, 300, 240.2, 76.8], [40, 100, 450], 0.35, AXLE, 0, 0, {"along": 244.5, "across": 216.1, "above": -395.7}),
    "IITPAVE, 100 mm on four layers": (
        [2000, 300, 240.2, 76.8], [100, 100, 450], 0.35, AXLE, 0, 0,
        {"along": 252.6, "across": 171.6, "above": -298.8}),
    "KENPAVE, at 6 in": (
        [500e3, 40e3, 10e3], [6, 10], [0.35, 0.4, 0.45], KENPAVE, 0, 0,
        {"across": 233.2, "stress": -24.051, "deflection": 0.02186}),
    "KENPAVE, at 17 in": (
        [500e3, 40e3, 10e3, 10e3], [6, 10, 1], [0.35, 0.4, 0.45, 0.45], KENPAVE, 2, 0,
        {"below": -501.9, "stress": -5.354, "deflection": 0.01722}),
    "Jones, first interface": (
        [400e3, 20e3, 10e3], [6, 6], 0.5, JONES, 0, 0,
        {"stress": -0.12173 * 120, "across": 296, "above": -1e6 * 1.97428 * 120 / 400e3}),
    "Jones, second interface": (
        [400e3, 20e3, 10e3], [6, 6], 0.5, JONES, 1, 0,
        {"stress": -0.05938 * 120, "above": -556, "across": 1e6 * 0.09268 * 120 / (2 * 20e3)}),
    "Huang example 2.12": ([400e3, 20e3, 10e3], [6, 8], 0.5, JONES, 0, 0, {"across": 291}),
    "Huang problem 2.6, asphalt": (
        [400e3, 20e3, 10e3], [5.75, 23], 0.5, Wheels.carrying(40_000, 150), 0, 0, {"across": 725}),
    "Huang problem 2.6, subgrade": (
        [400e3, 20e3, 10e3], [5.75, 23], 0.5, Wheels.carrying(40_000, 150), 1, 0, {"below": -1060}),
    "Huang example 2.8": ([150e3, 15e3], [8], 0.5, Wheels(67.7, 6.5), 0, 0, {"across": 336}),
    "Huang example 2.9": ([150e3, 15e3], [8], 0.5, Wheels(67.7, 4.6, (0, 11.5)), 0, 5.75, {"along": 321}),
}  # fmt: skip


@pytest.mark.parametrize("case", PUBLISHED)
def test_within_half_a_percent_of_other_programs(case):
    moduli, thicknesses, poisson, wheels, interface, point, published = PUBLISHED[case]
    found = response(moduli, thicknesses, poisson, wheels, [point])._asdict()
    for name, value in published.items():
        scale = 1 if name in ("stress", "deflection") else 1e6
        assert scale * found[name][0, interface, 0] == pytest.approx(value, rel=0.005), name


def test_the_strains_give_iitpaves_tensile_stress():
    found = response([15000, 125, 66], [150, 150], [0.25, 0.35, 0.35], HEAVY, [155])
    along, across, vertical = (each[0, 0, 0] for each in (found.along, found.across, found.stress))
    stress = 15000 / (1 - 0.25**2) * (along + 0.25 * across) + 0.25 / 0.75 * vertical
    assert stress == pytest.approx(4.207, rel=0.005)


@pytest.mark.parametrize(
    ("moduli", "thicknesses", "poisson", "tensile_at", "tensile", "vertical"),
    [
        pytest.param([95, 50], [150], 0.35, None, None, 4324, id="II.2, 150 mm"),
        pytest.param([119, 50], [250], 0.35, None, None, 2179, id="II.2, 250 mm"),
        pytest.param([3000, 200, 62], [190, 480], 0.35, 0, 146, 243, id="II.3"),
        # The annex's vertical strain of 148 is a misprint: two other solvers find 267.
        pytest.param([3000, 800, 600, 62], [100, 180, 250], [0.35, 0.35, 0.25, 0.35], 0, 104.2, None, id="II.5"),
        pytest.param([3000, 240.2, 76.8], [145, 450], 0.35, 0, 175, 278, id="III.1"),
        pytest.param([3000, 350, 600, 76.8], [110, 150, 200], [0.35, 0.35, 0.25, 0.35], 0, 173, 345, id="III.6"),
    ],
)
def test_within_one_percent_of_irc37s_annexes(moduli, thicknesses, poisson, tensile_at, tensile, vertical):
    found = response(moduli, thicknesses, poisson, AXLE, [0, 155])
    if tensile:
        assert 1e6 * found.along[0, tensile_at].max() == pytest.approx(tensile, rel=0.01)
    if vertical:
        assert -1e6 * found.below[0, -1].min() == pytest.approx(vertical, rel=0.01)


@pytest.mark.parametrize(
    ("moduli", "thicknesses", "poisson", "wheel", "deflection"),
    [
        pytest.param([119.7, 66.6], [500], [0.35, 0.35], Wheels.carrying(40_000, 0.56), 1.41, id="IRC:37 II.1"),
        pytest.param([500e3, 40e3, 10e3], [6, 10], [0.35, 0.4, 0.45], KENPAVE, 0.02252, id="KENPAVE"),
    ],
)
def test_deflection_of_the_surface(moduli, thicknesses, poisson, wheel, deflection):
    (modulus,) = surface_modulus(moduli, thicknesses, poisson, wheel.radius)
    assert 2 * (1 - poisson[0] ** 2) * wheel.pressure * wheel.radius / modulus == pytest.approx(deflection, rel=0.01)


@pytest.mark.parametrize("depth", [20, 80, 400, 3000])
def test_layers_of_one_material_give_boussinesqs_stress(depth):
    found = response([50, 50, 50], [depth / 2, depth / 2], 0.35, Wheels(1, 150))
    assert -found.stress[0, 1, 0] == pytest.approx(1 - (depth / np.hypot(depth, 150)) ** 3, rel=1e-3)


@pytest.mark.parametrize("ratio", [0.1, 3, 50, 2000])
@pytest.mark.parametrize("thickness", [20, 300, 5000])
def test_two_layers_agree_with_burmisters_closed_form(ratio, thickness):
    soft, kappa = 1 / ratio, 3 - 4 * 0.35
    first, second = (1 - soft) / (1 + soft * kappa), kappa * (1 - soft) / (kappa + soft)

    def beyond_the_top_layer(t):
        decay = np.exp(-2 * t)
        both = first * second * decay**2
        kernel = (1 + 4 * first * t * decay - both) / (1 - (first + second + 4 * first * t**2) * decay + both)
        return (kernel - 1) * j1(t * 150 / thickness) / t

    factor = 1 + quad(beyond_the_top_layer, 0, 20, points=[0.01, 0.1, 1], limit=200)[0]
    assert surface_modulus([ratio, 1], [thickness], 0.35, 150)[0] == pytest.approx(ratio / factor, rel=1e-3)


def test_structures_solved_together_agree_with_each_alone():
    random = np.random.default_rng(0)
    moduli, thicknesses = np.exp(random.uniform([7, 4, 2], [9, 6, 5], (20, 3))), random.uniform(40, 600, (20, 2))
    together = response(moduli, thicknesses, 0.35, AXLE, [0, 155])
    for at in range(20):
        alone = response(moduli[at], thicknesses[at], 0.35, AXLE, [0, 155])
        assert together.below[at] == pytest.approx(alone.below[0], rel=1e-3, abs=1e-8)
