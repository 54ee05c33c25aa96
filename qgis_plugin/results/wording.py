"""What a result says of itself and of a place, in a few short lines."""

from __future__ import annotations

from collections.abc import Sequence

from ..description import PALETTE, UNITS
from .chainage import Unit
from .corridor import Corridor, Place
from .geopackage import Record

_FORMAT_1_BOUND = 0.95  # Format 1 holds <8 as 7.6, and has no text for it.
_MOST_NAMED = 3
_EVIDENCE = {"tested": "CBR tested nearby", "inferred": "Inferred from the samples around"}


def summary(corridor: Corridor, changes: str) -> dict[str, list[str]]:
    """Sentences under their headings. The design and its cost come first, with none, and the input files last."""
    run = corridor.run
    warnings, urgent, revised, alerts = (
        run[name].splitlines() for name in ("warnings", "urgent", "revision_notes", "alerts")
    )
    after = [run["proof_test"], run["line"]]  # Only the warnings that its figures are not real go before the answer.
    parts = {
        "": [*(each for each in warnings if each not in after), run["answer"], *after],
        "Must be acted on": urgent,
        "Changes": revised or [changes],
        "Choices": [run["two_ways"], run["trade_off"], run["testing_worth"]],
        "The ground": [],
        "Held-out check": [],
        "To look at": alerts,
        "Basis of design": [run["design_rule"], run["pavement_basis"]],
        **run["record"],
    }
    said = " ".join(text for name, texts in parts.items() if name != "Notes" for text in texts)
    parts["The ground"] = [each for each in run["summary"].splitlines() if each not in said]
    return {name: list(filter(None, texts)) for name, texts in parts.items() if any(texts)}


def banner(corridor: Corridor, stale: Sequence[str]) -> str:
    """What must not be missed, in one short line. `stale` are files of an earlier design that are still in place."""
    lapsed = len(corridor.file.select("decisions", ("fid",), "outcome <> ''"))
    parts = [f"Do not issue {' or '.join(stale)}: of an earlier design, and edited or open."] * bool(stale)
    parts += ["Simulated data."] * bool(corridor.run["simulated"])
    parts += ["Uncalibrated."] * (not corridor.run["calibrated"])
    parts += [f"{lapsed} decision{'s need' if lapsed > 1 else ' needs'} another look."] * bool(lapsed)
    return " ".join([*parts, *["The summary lists warnings."] * bool(corridor.run["alerts"] and not lapsed)])


def totals(corridor: Corridor, trial: Record | None = None) -> str:
    """The job's cost and volumes; or those of a trial, with how far they are from the job's."""
    now = (corridor.file.rows("quantities", "1 ORDER BY fid DESC LIMIT 1") or [{}])[0]
    money, volume, parts = Unit(corridor.run["currency"]), corridor.units["volume"], []
    for key, name in {"cost": "Cost", "volume_design": "Firm", "volume_provisional": "Provisional"}.items():
        unit, value = money if key == "cost" else volume, (trial or now).get(key)
        if value is not None:
            change = value - (now.get(key) or 0)
            moved = f" ({'+' if change > 0 else '−'}{unit.number(abs(change))})" * bool(round(change / unit.size))
            sign = len(unit.symbol) == 1 and not unit.symbol.isalpha()
            parts.append(f"{name} {unit.symbol + unit.number(value) if sign else unit.text(value)}{moved}.")
    return " ".join(parts)


def where(corridor: Corridor, place: Place) -> str:
    """Chainage and offset."""
    profile, text = corridor.profile(place.route), corridor.chainage_text(place.route, place.distance)
    if len(corridor.routes) > 1:
        text = f"{place.route} {text}"
    return text + aside(corridor, place.offset, at_end=not 0.001 < place.distance < profile.length - 0.001)


def aside(corridor: Corridor, offset: float | None, at_end: bool = False) -> str:
    """An offset, to follow a chainage. Nothing on the centreline."""
    if offset is None or not round(offset):
        return ""
    side = "beyond the end" if at_end else "right" if offset > 0 else "left"
    return f", {corridor.units['length'].text(abs(offset))} {side}"


def ground_at(corridor: Corridor, place: Place, strip: str) -> list[str]:
    """The CBR range of a strip, the chance that it is weak, and the evidence."""
    profile, label = corridor.profile(place.route, strip), corridor.run["cbr_label"]
    step = profile.step(profile.step_at(place.distance))
    low, median, high = (cbr_text(step[f"cbr_p{each}"]) for each in ("05", "50", "95"))
    lines = [
        f"{capital(joined([strip, label]))}: median {median}%, 90% range {low} to {high}%",
        f"Chance below {corridor.run['threshold']:g}%: {_chance_text(step['prob_low'])}",
        _EVIDENCE.get(step["evidence"], PALETTE["UNSAMPLED_LABEL"]),
    ]
    return lines + [PALETTE["HIGH_FILL_LABEL"]] * (step["earthworks"] == "high_fill")


def describe(corridor: Corridor, place: Place) -> list[str]:
    """The place, the ground and the design of each strip there, and the weak holes that govern it."""
    lines = [where(corridor, place)]
    for strip in corridor.strips_of(place.route):
        here = place.route, place.distance, place.distance, strip
        lines += ground_at(corridor, place, strip)
        lines += [PALETTE["SOFT_SPOT_LABEL"] for _ in corridor.spanning("soft_spots", *here)[-1:]]
        lines += [f"Design {design_text(corridor, each)}" for each in corridor.spanning("design_sections", *here)[-1:]]
    governing = corridor.governing(place.route, place.distance, place.distance)
    if weak := list(dict.fromkeys(hole_name(each) for each in governing if each["weak"])):
        more = f" and {len(weak) - _MOST_NAMED:,} more" * (len(weak) > _MOST_NAMED)
        lines.append(f"Weak in {joined(weak[:_MOST_NAMED])}{more}")
    return lines


def design_text(corridor: Corridor, section: Record) -> str:
    """A section's design CBR and its treatment."""
    parts = [f"CBR {section['design_cbr']:g}" + " adopted" * (section.get("basis") == "adopted")]
    if section.get("thickness"):
        parts.append(joined([section.get("treatment"), corridor.units["thickness"].text(section["thickness"])], " "))
    return ", ".join(parts)


def unit_text(length: Record) -> str:
    """The ground unit of a section or of a length, in words."""
    return UNITS.get(length.get("unit") or "", "")


def span_text(corridor: Corridor, length: Record) -> str:
    """From and to, with the strip if it has one."""
    start, end = (corridor.notation.format(length[f"chainage_{each}"]) for each in ("from", "to"))
    return f"{start} to {end}" + (f" ({length['strip']})" if length["strip"] else "")


def depth_text(corridor: Corridor, record: Record) -> str:
    """The depth of a sample, or the range of a stratum."""
    unit = corridor.units["depth"]
    ends = dict.fromkeys(unit.number(record[end]) for end in ("depth", "depth_to") if record.get(end) is not None)
    return f"{' to '.join(ends)} {unit.symbol}" if ends else ""


def result_text(sample: Record) -> str:
    """A sample's CBR as the engine shows it, bounds included; nothing for a prediction."""
    if sample.get("shown_text") is not None:
        return sample["shown_text"]
    if sample["shown_as"] == "predicted" or sample["shown_cbr"] is None:
        return ""
    sign = (sample["cbr_bound"] or "") if sample["shown_cbr"] == sample["cbr"] else ""
    return f"{sign}{sample['shown_cbr'] / (_FORMAT_1_BOUND if sign == '<' else 1):.4g}"


def sample_text(corridor: Corridor, sample: Record) -> str:
    """A sample's name, depth and result."""
    result = result_text(sample)
    name, depth = sample["sample_id"], depth_text(corridor, sample)
    parts = [name, "" if name.endswith(depth) else depth, result and f"CBR {result}"]
    return joined([*parts, "rejected" if sample.get("rejected") else ""])


def hole_name(hole: Record) -> str:
    """Its name in the files, or the one that the engine gave a hole that has none."""
    return hole["hole"] or hole["hole_id"]


def joined(parts: Sequence[str | None], between: str = ", ") -> str:
    """The parts that are known."""
    return between.join(filter(None, parts))


def capital(text: str) -> str:
    """With a capital first letter, and CBR left as it is."""
    return text[:1].upper() + text[1:]


def cbr_text(cbr: float) -> str:
    """A predicted CBR to no more figures than it deserves."""
    return f"{cbr:.1f}" if cbr < 9.95 else f"{cbr:.0f}"


def _chance_text(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
