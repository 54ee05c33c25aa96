"""What is assumed of the ground before a job's samples are seen. The figures are judgement."""

from typing import NamedTuple

from cbr_gis.stats.calibration import ShapePriors


class CorridorPriors(NamedTuple):
    """The priors of the corridor model. Lengths are metres, and standard deviations are of ln CBR.

    Each hyperparameter is log-normal, and its median is given. The soil value and the residual each start with their
    variance shared equally among four terms: the short range, the long range, the hole and the sample.
    """

    spread: float = 0.75
    """The standard deviation of the logarithm of a hyperparameter."""
    short_range: float = 200.0
    long_range: float = 2500.0
    factor_range: float = 1200.0
    """Along the road, of the difference between layers or strips."""
    factor_share: float = 0.05
    factor_spread: float = 1.3
    """Layers and strips are alike until the data show otherwise, so their share is small, with a long tail."""
    depth_range: float = 0.35
    aside_share: float = 0.15
    """How much ground 100 m to one side differs from that under the road, as a share of each part's spread."""
    unit_samples: float = 5.0
    """A ground unit's own level and scatter count for half once it has this many samples."""
    repeatability: float = 0.1
    """No CBR test is surer than this."""
    outlier: float = 2.5
    """A result further than this many standard deviations from its prediction is an outlier."""
    distinct: float = 0.5
    """Levels that differ by less than this share of the scatter within one are a single population."""
    jump_shares: tuple[float, ...] = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9)
    """How much of the change along the road may come at sharp contacts."""
    jump_penalty: float = 4.0
    """The log odds against all of it, since noisy holes can look like contacts."""
    unit_lengths: tuple[float, ...] = (300.0, 600.0, 1200.0, 2500.0, 5000.0)
    """Mean distances between contacts."""
    unsampled_range: float = 1000.0
    """Beyond the reach of any pit, the profile fades over this length to the ground of the job as a whole."""
    unsampled_sd: float = 0.35
    """Added there, since gaps are often left for a reason, such as a marsh."""
    soft_layer: float = 2.0
    """A result this many times weaker than the rest of its hole may be of a soft layer."""
    most_widening: float = 1.15
    """A sample's spread is widened towards the soil model's by up to this factor."""
    leverage: float = 3.0
    """Weak soils lie at the edge of those tested, where the soil model is this much less sure than at their middle."""
    shape: ShapePriors = ShapePriors()


PRIORS = CorridorPriors()
