"""How the map did on stretches that it had not seen, in figures and in words."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc

from cbr_gis.messages import count

LEAST_HOLES = 5
_FEW_HOLES = 20
_WORTH_SAYING = 0.02


@dataclass(frozen=True)
class HeldOutCheck:
    """How the map did on CBR tests whose whole stretch was hidden. `tests` is zero if it could not be checked."""

    tests: int = 0
    cover: float = np.nan
    """The share of results inside the 90% band."""
    loss: float = np.nan
    """Quantile loss of ln CBR."""
    average_loss: float = np.nan
    """The same for the scheme's average and spread, used everywhere."""
    weak: int = 0
    weak_missed: int = 0
    """Weak results at places that would not have been flagged even as possibly weak."""
    holes: int = 0
    flagged: float = np.nan
    """The share of the hidden road that would have been flagged."""

    @property
    def headline(self) -> str:
        """A few words on how far to trust the map."""
        if not self.tests:
            return "Not checked"
        if self._too_narrow:
            return "Band too narrow"
        if self.holes < _FEW_HOLES:
            return "Checked on few tests"
        return "Beats the scheme average" if self._gain > _WORTH_SAYING else "No better than the scheme average"

    def sentences(self) -> list[str]:
        """The check in plain words."""
        if not self.tests:
            return [f"The map could not check itself: that takes {LEAST_HOLES} holes with a CBR in the depth window."]
        band = (
            f"With whole stretches hidden in turn, the 90% band held {self._held} of "
            f"{count(self.tests, 'CBR test')} ({self.cover:.0%})."
        )
        if self._too_narrow:
            band += " That is too few: the ground varies more than the band shows."
        elif self.holes < _FEW_HOLES:
            band += " So few tests make this a rough guide."
        elif bdtrc(self._held - 1, self.tests, 0.9) < 0.025:
            band += " The band is on the cautious side."
        luck = " That is no better than flagging at random." * (self.weak_missed >= (0.95 - self.flagged) * self.weak)
        weak = (
            f"It would have missed {self.weak_missed} of {count(self.weak, 'weak result')}, while flagging "
            f"{self.flagged:.0%} of the hidden road.{luck}"
            if self.weak
            else "None of those results was weak, so its skill at finding weak ground is untested."
        )
        if self._gain > _WORTH_SAYING:
            skill = f"It beat the scheme's average, with {self._gain:.0%} less error."
        else:
            worse = f"{-self._gain:.0%} worse" if self._gain > -1 else "much worse"
            outcome = "no better" if self._gain > -_WORTH_SAYING else worse
            skill = f"It did {outcome} than the scheme's average: between pits, rely on the band, not on the pattern."
        return [band, weak, skill]

    @property
    def _held(self) -> int:
        return round(self.cover * self.tests)

    @property
    def _gain(self) -> float:
        return 1 - self.loss / self.average_loss

    @property
    def _too_narrow(self) -> bool:
        return bool(bdtr(self._held, self.tests, 0.9) < 0.025 and self.cover < 0.86)
