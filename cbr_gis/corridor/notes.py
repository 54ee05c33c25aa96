"""What the corridor model found, in sentences."""

import numpy as np

from cbr_gis.corridor.factors import LAYER, SIDE, STRIP
from cbr_gis.corridor.investigation import Investigation
from cbr_gis.corridor.line import usual_spacing
from cbr_gis.corridor.model import CorridorModel
from cbr_gis.messages import count

_NO_PATTERN = 0.3  # neighbouring pits that are correlated less than this show no pattern worth the name
_WORTH_SAYING = np.log(1.5)


def describe_fit(job: Investigation, model: CorridorModel) -> list[str]:
    """How other kinds of CBR were read, what was left out, the pattern along the road, and what governs."""
    notes = [relation.sentence() for relation in job.relations]
    if apart := int((job.in_window & ~job.subgrade & ~np.isnan(job.results.value)).sum()):
        notes.append(
            f"{count(apart, 'result')} in peat or topsoil set no design CBR, as that ground is dug out. "
            "Those that are weak are still flagged."
        )
    return [*notes, _pattern(model), *_differences(model)]


def _pattern(model: CorridorModel) -> str:
    kriging, spacing = model.kriging, usual_spacing(model.posterior.seen.places.position)
    sills = kriging.sills.diagonal().copy()
    for factor, outputs in model.posterior.terms.outputs_of(model.posterior.seen):
        sills[outputs] /= len(factor.levels)
    correlation = sills @ np.exp(-spacing / kriging.ranges) / (sills.sum() + model.posterior.nugget)
    apart = f"Pits are typically {spacing:,.0f} m apart, and ln CBR at that distance has a correlation of"
    if correlation < _NO_PATTERN:
        return f"{apart} only {correlation:.2f}: the data show little pattern along the road, so the band stays wide."
    jumps = " Much of the change comes at sharp contacts." if model.contacts.share >= 0.5 else ""
    return f"{apart} {correlation:.2f}.{jumps}"


def _differences(model: CorridorModel) -> list[str]:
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
        named = {LAYER: f"the layer about {weakest} m below formation", SIDE: f"the {weakest} side"}
        advice = "" if factor.name == LAYER else f" --by {SIDE if factor.name == SIDE else 'layer'} maps each apart."
        notes.append(
            f"CBR differs by {factor.name} at {differs.mean():.0%} of the samples' places, typically "
            f"{np.exp(np.median(contrast[differs])):.1f} times. The weakest governs, and is most often "
            f"{named.get(factor.name, weakest)}.{advice}"
        )
    return notes
