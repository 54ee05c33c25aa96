"""Design rules: the presets in rules.toml, or the engineer's own, and the arithmetic that they stand for."""

import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.chainage.units import METRIC, Units
from cbr_gis.design.measured import CONVENTIONS
from cbr_gis.errors import InputError
from cbr_gis.settings import Settings

PRESETS = Path(__file__).with_name("rules.toml")
HIGHEST_CBR = 100.0
LARGEST_FILE = 1_000_000
LAYERED = {
    "elastic": "equal deflection of two elastic layers under a standard wheel",
    "cube-root": "the cube-root mean of the top metre",
}


@dataclass(frozen=True)
class DesignRule:
    """How a section's design CBR, class and modulus are found. rules.toml explains each field.

    >>> rule = load_rule(Settings(design_rule="irc37"))
    >>> rule.class_of([4.5, 8]).tolist(), rule.modulus_of([4.5, 8]).round(1).tolist()
    (['S2', 'S4'], [45.0, 66.6])
    """

    name: str
    title: str
    source: str
    percentile: float
    measured: str
    lowest_below: int
    rounding: list[list[float]]
    class_scheme: str
    classes: dict[str, float]
    modulus: list[list[float]]
    modulus_name: str
    modulus_range: list[float]
    modulus_cap: float
    equilibrium: list[list[float]]
    minimum_cbr: float
    layered: str
    capping: dict[str, float] | None = None
    units: Units = METRIC
    """What the rule is stated in. Its own figures stay in MPa and millimetres."""

    @property
    def share(self) -> float:
        """The part of a section's ground that must meet its design CBR."""
        return self.percentile / 100

    @property
    def fewest_tests(self) -> int:
        """With fewer tests than this, the measured figure is the lowest result."""
        return max(self.lowest_below, 2)

    @cached_property
    def design_values(self) -> np.ndarray:
        """Every CBR that a section can be given, ascending. Zero is not one of them."""
        ends = [start for start, _ in self.rounding[1:]] + [HIGHEST_CBR]
        runs = [np.arange(start, end, step) for (start, step), end in zip(self.rounding, ends, strict=True)]
        return np.unique(np.concatenate([*runs, [HIGHEST_CBR]]).round(6))[1:]

    def measured_cbr(self, results: ArrayLike) -> float:
        """The design CBR from test results alone, unrounded; NaN with none."""
        results = np.asarray(results, float)
        if len(results) < self.fewest_tests:
            return float(min(results, default=math.nan))
        return CONVENTIONS[self.measured].value(results, self.share)

    def class_of(self, cbr: ArrayLike) -> np.ndarray:
        """The subgrade class of each CBR, which is never rounded up to reach one."""
        names = sorted(self.classes, key=self.classes.__getitem__)
        return np.array(["", *names])[np.searchsorted(sorted(self.classes.values()), cbr, side="right")]

    def modulus_of(self, cbr: ArrayLike) -> np.ndarray:
        """The modulus for design, in MPa. It is NaN outside the range of CBR that the formula is for."""
        cbr, (low, high) = np.asarray(cbr, float), self.modulus_range
        return np.where((cbr >= low) & (cbr <= high), np.minimum(self.uncapped_modulus(cbr), self.modulus_cap), np.nan)

    def uncapped_modulus(self, cbr: ArrayLike) -> np.ndarray:
        """The modulus in MPa, whatever the CBR.

        Below the formula's range it falls in proportion to the CBR, since a power law makes very soft ground too stiff.
        """
        above, factor, power = np.array(self.modulus, float).T
        within = np.maximum(cbr, max(self.modulus_range[0], 1e-9))
        piece = np.searchsorted(above[1:], within)
        return factor[piece] * within ** power[piece] * (np.asarray(cbr) / within)

    def cbr_of(self, modulus: ArrayLike) -> np.ndarray:
        """The CBR that has each modulus, up to the cap. Where the formula's pieces overlap, it is the lower."""
        grid = np.union1d(np.geomspace(0.01, 10 * HIGHEST_CBR, 5000), [above for above, _, _ in self.modulus])
        curve = np.maximum.accumulate(self.uncapped_modulus(grid))
        return np.interp(np.minimum(modulus, self.modulus_cap), curve, grid)

    def equilibrium_of(self, plasticity: ArrayLike) -> np.ndarray:
        """The long-term CBR of a soil of each plasticity index. It is NaN where the rule gives none."""
        lowest, cbr = np.reshape(self.equilibrium, (-1, 2)).T
        return np.append(np.nan, cbr)[np.searchsorted(lowest, np.nan_to_num(plasticity, nan=-1), side="right")]

    @property
    def layered_statement(self) -> str:
        """How an effective CBR is found, in words."""
        low = self.modulus_range[0] * (self.layered == "elastic")
        return LAYERED[self.layered] + f", with the modulus in proportion to the CBR below {low:g}" * (low > 0)

    @property
    def statement(self) -> str:
        """The rule's arithmetic in sentences, to print beside its results. `source` says how sure its figures are."""
        steps = ", then ".join(f"{step:g}" + f" from CBR {start:g}" * (start > 0) for start, step in self.rounding)
        unit = self.units.modulus
        modulus = " and ".join(
            f"{unit.convert(factor):.4g} × CBR" + f"^{power:g}" * (power != 1) + f" above CBR {above:g}" * (above > 0)
            for above, factor, power in self.modulus
        )
        low, high = self.modulus_range
        classes = ", ".join(f"{name} from {lowest:g}" for name, lowest in self.classes.items())
        sentences = [
            f"{self.title}: the design CBR is the value that {self.percentile:g}% of the section's ground is "
            f"predicted to meet, rounded down to a multiple of {steps}.",
            f"The figure of the tests alone is {CONVENTIONS[self.measured].words(self.share)}, "
            f"or the lowest of fewer than {self.fewest_tests}.",
            f"Classes ({self.class_scheme}): {classes or 'none'}.",
            f"{self.modulus_name.capitalize()} in {unit.symbol}: {modulus}, "
            f"at most {unit.convert(self.modulus_cap):,.5g}"
            + f", and none outside CBR {low:g} to {high:g}" * (low > 0 or high < HIGHEST_CBR)
            + ".",
        ]
        if self.equilibrium:
            table = ", ".join(f"{cbr:g} from {lowest:g}" for lowest, cbr in self.equilibrium)
            sentences.append(
                f"Equilibrium CBR, by the plasticity index that {self.percentile:g}% of the fine samples do not "
                f"exceed: {table}."
            )
        return " ".join([*sentences, "No compliance with any standard is claimed."])


def load_rule(settings: Settings, units: Units = METRIC) -> DesignRule:
    """The preset that the settings name, with the engineer's own file and percentile laid over it."""
    built_in = _read(PRESETS)
    presets = {name: built_in["default"] | keys for name, keys in built_in.items()}
    own = _read(Path(settings.rules)) if settings.rules else {}
    for name, keys in own.items():
        base = str(keys.pop("based_on", name if name in presets else "default")).lower()
        if base not in presets:
            raise InputError(f"{settings.rules}: [{name}] is based on {base!r}. Use one of {', '.join(presets)}.")
        # The built-in wording must not vouch for figures that the engineer has changed.
        source = f"From {Path(settings.rules or '').name}, with the rest from the preset {base}."
        wording = {"title": name, "source": source} | ({"class_scheme": name} if "classes" in keys else {})
        own_range = {"modulus_range": [0, HIGHEST_CBR]} if "modulus" in keys else {}
        presets[name] = presets[base] | wording | own_range | keys

    name = settings.design_rule.strip().lower()
    if own and name == "default" and name not in own:
        if len(own) > 1:
            raise InputError(f"{settings.rules} has the rules {', '.join(own)}. Choose one with --design-rule.")
        (name,) = own
    if name not in presets:
        raise InputError(f"--design-rule is {settings.design_rule!r}, but must be one of {', '.join(presets)}.")
    keys = presets[name]
    if settings.design_percentile not in (None, keys["percentile"]):
        changed = f"The preset's percentile of {keys['percentile']:g} was changed for this job."
        keys = keys | {"percentile": settings.design_percentile, "source": f"{keys['source']} {changed}"}
    return DesignRule(name, **keys, units=units)


def _read(path: Path) -> dict[str, dict[str, Any]]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over {LARGEST_FILE:,} bytes, so it is not a rules file.")
        presets = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"The rules file {path} cannot be read as TOML in UTF-8: {error}") from error
    if not presets or not all(isinstance(keys, dict) for keys in presets.values()):
        raise InputError(f"{path}: start each rule with its name in brackets, as in [my-rule].")
    for name, keys in presets.items():
        if keys.get("layered") == "odemark":  # files up to 0.2.0 name the approximation that stood for it
            keys["layered"] = "elastic"
        for key, value in keys.items():
            if key not in _KEYS:
                raise InputError(f"{path}: [{name}] has the unknown key {key!r}. The keys are {', '.join(_KEYS)}.")
            valid, wanted = _KEYS[key]
            if not valid(value):
                raise InputError(f"{path}: in [{name}], {key} is {value!r}, but must be {wanted}.")
    return {name.lower(): keys for name, keys in presets.items()}


def _number(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def _pieces(rows: Any, *limits: tuple[float, float]) -> bool:
    """Rows that each start with a CBR, ascending from 0, and go on with numbers within `limits`."""
    limits = ((0, HIGHEST_CBR), *limits)
    return (
        isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(limits) for row in rows)
        and all(_number(value, *ends) for row in rows for value, ends in zip(row, limits, strict=True))
        and [row[0] for row in rows[:1]] == [0]
        and all(first[0] < second[0] for first, second in pairwise(rows))
    )


def _classes(value: Any) -> bool:
    return isinstance(value, dict) and all(_number(lowest, 0, HIGHEST_CBR) for lowest in value.values())


def _range(value: Any) -> bool:
    ends = value if isinstance(value, list) else []
    return len(ends) == 2 and _number(ends[0], 0, HIGHEST_CBR) and _number(ends[1], ends[0], HIGHEST_CBR)


def _equilibrium(rows: Any) -> bool:
    return isinstance(rows, list) and _pieces([[0, 1], *rows], (0.1, HIGHEST_CBR))


def _capping(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == {"thickness_mm", "cbr"}
        and _number(value["thickness_mm"], 10, 5000)
        and _number(value["cbr"], 1, HIGHEST_CBR)
    )


_TEXT = (lambda value: isinstance(value, str), "text in quotes")
_KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "based_on": _TEXT,
    "title": _TEXT,
    "source": _TEXT,
    "percentile": (lambda value: _number(value, 50, 99), "the percentage that meets the design CBR, from 50 to 99"),
    "measured": (lambda value: value in list(CONVENTIONS), "one of " + ", ".join(CONVENTIONS)),
    "lowest_below": (lambda value: _number(value, 0, 1000), "a number of tests"),
    "rounding": (lambda value: _pieces(value, (0.01, 50)), "rows of [from CBR, step], ascending from 0"),
    "class_scheme": _TEXT,
    "classes": (_classes, "names and their lowest CBR, as in { S1 = 0, S2 = 3 }"),
    "modulus": (lambda value: _pieces(value, (0.1, 500), (0.1, 2)), "rows of [above CBR, factor, power], from 0"),
    "modulus_name": _TEXT,
    "modulus_range": (_range, "the lowest and highest CBR, as in [2, 12]"),
    "equilibrium": (_equilibrium, "rows of [from plasticity index, CBR], ascending from above 0"),
    "modulus_cap": (lambda value: _number(value, 1, 10_000), "a modulus in MPa, from 1 to 10,000"),
    "minimum_cbr": (lambda value: _number(value, 0, HIGHEST_CBR), "a CBR from 0 to 100"),
    "capping": (_capping, "a layer, as in { thickness_mm = 500, cbr = 10 }"),
    "layered": (lambda value: value in list(LAYERED), "one of " + ", ".join(LAYERED)),
}
