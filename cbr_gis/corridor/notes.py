"""What the corridor model found, in sentences."""

import numpy as np

from cbr_gis.chainage.units import Units
from cbr_gis.corridor.factors import LAYER, SIDE, STRIP
from cbr_gis.corridor.investigation import Investigation
from cbr_gis.corridor.line import usual_spacing
from cbr_gis.corridor.model import CorridorModel
from cbr_gis.messages import count
from cbr_gis.samples.kinds import has_cbr

_NO_PATTERN = 0.3  # neighbouring pits that are correlated less than this show no pattern worth the name
_WORTH_SAYING = np.log(1.5)


def describe_fit(job: Investigation, model: CorridorModel, units: Units) -> list[str]:
    """How other kinds of CBR were read, what was left out, the pattern along the road, and what governs."""
    notes = [relation.sentence() for relation in job.relations]
    if apart := int((job.in_window & ~job.subgrade & has_cbr(job.table)).sum()):
        notes.append(
            f"{count(apart, 'result')} in topsoil, rock or ground that is dug out had no say in the model of the soil "
            "that remains. Those that are weak are still flagged."
        )
    return [*notes, _pattern(model, units), *_differences(model, units)]


def _pattern(model: CorridorModel, units: Units) -> str:
    kriging, spacing = model.kriging, usual_spacing(model.posterior.seen.places.position)
    sills = kriging.sills.diagonal().copy()
    for factor, outputs in model.posterior.terms.outputs_of(model.posterior.seen):
        sills[outputs] /= len(factor.levels)
    correlation = sills @ np.exp(-spacing / kriging.ranges) / (sills.sum() + model.posterior.nugget)
    apart = f"Pits are typically {units.length.text(spacing)} apart, and ln CBR at that distance has a correlation of"
    if correlation < _NO_PATTERN:
        return f"{apart} only {correlation:.2f}: the data show little pattern along the road, so the band stays wide."
    jumps = " Much of the change comes at sharp contacts." if model.contacts.share >= 0.5 else ""
    return f"{apart} {correlation:.2f}.{jumps}"


def _differences(model: CorridorModel, units: Units) -> list[str]:
    """For each factor whose levels differ somewhere, the one that is most often the weakest."""
    seen, notes = model.posterior.seen, []
    some = seen.places[np.arange(0, len(seen), 1 + len(seen) // 500)]
    means = model.kriging.at(some.position, some.trend).mean
    for factor, outputs in model.posterior.terms.outputs_of(seen):
        levels = means[:, outputs]
        contrast = np.ptp(levels, axis=1)
        differs = contrast > _WORTH_SAYING
        if factor.name == STRIP or differs.mean() < 0.05:
            continue
        weakest = factor.levels[np.bincount(levels[differs].argmin(axis=1)).argmax()]
        if factor.name == LAYER:
            weakest = f"the layer about {units.depth.text(weakest)} below formation"
        elif factor.name == SIDE:
            weakest = f"the {weakest} side"
        advice = "" if factor.name == LAYER else f" --by {SIDE if factor.name == SIDE else 'layer'} maps each apart."
        notes.append(
            f"CBR differs by {factor.name} at {differs.mean():.0%} of the samples' places, typically "
            f"{np.exp(np.median(contrast[differs])):.1f} times. The weakest governs, and is most often "
            f"{weakest}.{advice}"
        )
    return notes
