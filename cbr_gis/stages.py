"""The stages between the readers and the exporters. The slow ones are apart, so that a design can be tried again."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.corridor.fitting import fit_corridor
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.cautions import all_cautions, evidence_cautions, with_cautions
from cbr_gis.design.decisions import Outcome
from cbr_gis.design.governing import governing
from cbr_gis.design.limits import cut_to_limits, steps_within
from cbr_gis.design.reasons import design_basis, section_reasons
from cbr_gis.design.revisions import find_revision
from cbr_gis.design.section_tests import design_evidence, sample_evidence
from cbr_gis.design.sections import design_sections
from cbr_gis.design.stretches import find_stretches, scatter_note, weak_unmapped
from cbr_gis.ground.site import Ground, read_ground
from cbr_gis.job import Job
from cbr_gis.layers import Layers
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import progress
from cbr_gis.works.borrow import best_backfill
from cbr_gis.works.plan import plan_works
from cbr_gis.works.revisions import tabulate_revision


@dataclass(frozen=True, eq=False)
class Fitted:
    """What no rule, boundary, adoption, treatment, traffic or rate can change. Lists run over routes, then strips."""

    intake: Intake
    """Without what was rejected."""
    ground: Ground
    samples: pd.DataFrame
    """With their predictions. Distances are those of the whole route."""
    profiles: list[RouteProfile]
    evidence: list[dict[str, np.ndarray]]
    layers: Layers
    spots: pd.DataFrame
    unmapped: pd.DataFrame
    outcomes: list[Outcome]
    fields: dict[str, Any]
    """Of the result."""


def fit(job: Job) -> Fitted:
    """Read the ground, fit the models to what remains of it, and find the weak stretches."""
    brief, settings, decisions = job.brief, job.brief.settings, job.brief.decisions
    intake, outcomes = decisions.reject(job.intake)
    assert intake.alignment is not None
    ground = read_ground(intake, settings, brief.limits, decisions.soft_spots)
    corridor = fit_corridor(intake, ground, settings, job.base, job.covariates)
    ground = replace(ground, parts=[corridor.weighed(part, settings.threshold) for part in ground.parts])

    progress(0.55, "Finding the weak stretches")
    of_samples = sample_evidence(corridor.samples, corridor.kind, corridor.effort)
    profiles, evidence, stretches = [], [], []
    for part in ground.parts:
        profiles.append(corridor.profile(part, steps_within(part.route, settings.step, *brief.limits[part.route.name])))
        evidence.append(design_evidence(part.found, of_samples))
        stretches.append(find_stretches(profiles[-1], evidence[-1], part.spots, settings, brief.notation))
        outcomes += decisions.soft_spot_outcomes(part.route.name, part.strip.name, part.undecided)

    samples = corridor.samples
    fields = {
        "cbr_kind": corridor.kind,
        "effort": corridor.effort,
        "method": corridor.method,
        "calibrated": corridor.calibrated,
        "check": corridor.check,
        "notes": (*intake.notes, intake.tally, *corridor.notes, *filter(None, [scatter_note(profiles, settings)])),
    }
    del corridor  # on a network its models take hundreds of megabytes, which the layers now need
    layers = Layers(intake.alignment, profiles, brief.limits)
    spots, weak = layers.joined([part.spots for part in ground.parts]), layers.joined(stretches)
    fields |= {
        "alignment": cut_to_limits(intake.alignment, brief.limits),
        "notation": intake.notation,
        "simulated": intake.read.simulated,
        "strips": ground.strips,
        "samples": layers.points(samples),
        "holes": layers.points(intake.holes),
        "strata": layers.table(ground.strata),
        "levels": layers.levels(intake.formation),
        "ground_units": layers.lines(layers.joined([part.units for part in ground.parts])),
        "profile": layers.steps(settings.threshold),
        "soft_spots": layers.lines(spots),
        "low_stretches": layers.lines(weak),
        "governing": layers.table(layers.joined([governing(part, settings.depth[0]) for part in ground.parts])),
    }
    unmapped = weak_unmapped(samples, weak, settings)
    return Fitted(intake, ground, samples, profiles, evidence, layers, spots, unmapped, outcomes, fields)


def design(fitted: Fitted, job: Job) -> dict[str, Any]:
    """Design the sections and the works on fitted ground. Gives every field of a `MapResult` that is worked out."""
    progress(0.65, "Designing the sections, and measuring the works")
    brief, spec, layers = job.brief, job.spec, fitted.layers
    decisions, outcomes = brief.decisions, list(fitted.outcomes)
    so_far = layers.table(decisions.table(outcomes, fitted.ground.strips))
    revision = find_revision(job.previous, fitted.fields | {"decisions": so_far}, fitted.intake, brief)
    tables, cautions, curves, backfill = [], [], [], best_backfill(fitted.intake.borrow_areas, spec)
    for profile, ground, evidence in zip(fitted.profiles, fitted.ground.parts, fitted.evidence, strict=True):
        held = revision.held.get((profile.route.name, profile.strip), [])
        sections = design_sections(profile, ground, evidence, brief, held, backfill)
        tables.append(sections.table.assign(reason=section_reasons(sections, profile, ground, brief)))
        cautions.append(evidence_cautions(sections, profile, brief))
        curves.append(sections.cumulative)
        outcomes += sections.outcomes

    site = fitted.samples, fitted.fields["cbr_kind"], fitted.intake.holes, fitted.intake.borrow_areas
    works = plan_works(layers.joined(tables), fitted.spots, fitted.profiles, *site, decisions, spec, revision.works)
    outcomes += [Outcome(each, strip, bool(old), old, problem) for each, strip, old, problem in works.decided]
    others = pd.concat([works.cautions, *cautions], ignore_index=True)
    ranked, accepted = all_cautions(works.sections, others, fitted.ground, decisions, brief.notation)
    lost = fitted.unmapped
    reasons, more = decisions.accepting(lost.assign(distance_from=lost["distance"], distance_to=lost["distance"]))
    fields = fitted.fields | {
        "settings": brief.settings,
        "rule": brief.rule,
        "treatment": spec.table,
        "design_basis": (*design_basis(brief, fitted.spots), *works.basis),
        "profile": fitted.fields["profile"].assign(cumulative_difference=np.concatenate(curves).round(2)),
        "design_sections": layers.lines(with_cautions(works.sections.drop(columns="held_thickness"), ranked)),
        "soft_spots": fitted.fields["soft_spots"].assign(**works.digs),
        "cautions": layers.lengths(ranked),
        "borrow_areas": layers.points(works.borrow_areas),
        "haulage": layers.lengths(works.haulage),
        "pavement": layers.table(works.pavement.layers),
        "pavement_working": layers.table(works.pavement.working),
        "pavement_layers": spec.pavement.layers if spec.pavement else (),
        "pavement_basis": works.pavement.basis,
        "pavement_sources": works.pavement.sources,
        "unpaved": works.pavement.shortfall,
        "bill": works.bill,
        "rates": works.rates,
        "rates_invented": bool(spec.rates and spec.rates.invented),
        "totals": works.totals,
        "share_unsampled": works.share_unsampled,
        "shortfalls": works.shortfalls,
        "next_tests": layers.on_centreline(works.next_tests),
        "quantities": works.quantities,
        "decisions": layers.table(decisions.table([*outcomes, *accepted, *more], fitted.ground.strips)),
        "weak_unmapped": lost.drop(columns=["route", "strip", "distance"]).assign(accepted=reasons.astype(str)),
        "notes": (*fitted.fields["notes"], *works.notes),
    }
    fields["revisions"], fields["revision_notes"] = tabulate_revision(revision, fields, spec)
    return fields
