"""What is assumed of the ground before a job's samples are seen. The figures are judgement."""

from typing import NamedTuple

from cbr_gis.stats.calibration import ShapePriors


class LogNormal(NamedTuple):
    """A prior for a positive number: its median, and the standard deviation of its logarithm."""

    median: float
    spread: float


class PartPriors(NamedTuple):
    """Standard deviations of the terms of the soil value, or of the residual, as shares of that part's own."""

    short: LogNormal
    long: LogNormal
    hole: LogNormal
    sample: LogNormal
    factor: LogNormal = LogNormal(0.05, 1.3)
    """Layers and strips are alike until the data show otherwise, so this is small, with a long tail."""


class CorridorPriors(NamedTuple):
    """The priors of the corridor model. Lengths are metres, and standard deviations are of ln CBR."""

    soil: PartPriors = PartPriors(LogNormal(0.55, 0.8), LogNormal(0.55, 0.7), LogNormal(0.37, 0.8), LogNormal(0.4, 0.8))
    residual: PartPriors = PartPriors(
        LogNormal(0.32, 0.7), LogNormal(0.35, 0.7), LogNormal(0.55, 0.6), LogNormal(0.6, 0.6)
    )
    whole: PartPriors = PartPriors(LogNormal(0.4, 0.9), LogNormal(0.5, 0.8), LogNormal(0.45, 1.1), LogNormal(0.5, 1.1))
    """For a job with CBR tests alone, whose spread may be all scatter or all pattern."""
    short_range: LogNormal = LogNormal(200, 0.7)
    long_range: LogNormal = LogNormal(2500, 0.7)
    factor_range: LogNormal = LogNormal(1200, 0.8)
    """Along the road, of the difference between layers or strips."""
    depth_range: float = 0.35
    aside: LogNormal = LogNormal(0.15, 0.6)
    """How much ground 100 m to one side differs from that under the road, as a share of each part's spread."""
    unit_sd: float = 0.25
    """How far the results in one ground unit may differ from the job's, beyond what their soil values show.

    This and the next shrink with the share of samples that are logged, since a grading alone shows no contact.
    """
    unit_soil: float = 1.0
    """How far its soil values may, as a share of their spread."""
    level_reach: float = 2.0
    """A layer, side or material is known to be there within this many of its own holes' spacings."""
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
