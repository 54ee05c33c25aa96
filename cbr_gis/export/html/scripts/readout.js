// What is known at a place, in words, and the box that shows it beside the pointer.

const MOST_SAMPLES_READ = 3;
const MOST_HOLES_READ = 3;

const flagLine = (kind, label, reason) => paragraph(`flag ${kind}`, create("b", {}, `${label}. `), reason);

/** What is built in a section, and what more must be done there. */
function designLines(strip, i) {
  const { route, sections } = strip,
    { pavement, urgent } = details,
    extent = { route, strip, from: sections.from[i], to: sections.to[i] };
  const layers = rowsOver(pavement, extent).map(
    (row) => `${pavement.layer[row]} ${quantityText(pavement.thickness[row], "thickness")}`,
  );
  const cbr = `Design CBR ${sections.cbr[i]}${sections.adopted[i] ? " (adopted)" : ""}`;
  return [
    paragraph("design", joined(cbr, treatmentText(sections, i))),
    ...rowsOver(urgent, extent).map((row) => paragraph("act", `Act: ${urgent.text[row]}`)),
    paragraph("", joined(...layers)),
  ];
}

function unitLine({ route, units }, distance) {
  const i = route.rowAt(units, distance),
    unit = data.ground[units.unit[i]];
  return unit && paragraph("", create("b", {}, `${unit.label}. `), details.units.reason[units.first + i]);
}

/** A soft spot is dug out, so it has no prediction to quote. */
function softSpotLines({ softSpots }, i) {
  const depth = softSpots.depth[i] > 0 ? `, ${quantityText(softSpots.depth[i], "depth")} deep` : "";
  return [
    flagLine("soft", `Soft spot${depth}`, details.softSpots.reason[softSpots.first + i]),
    paragraph("aside", "It counts as likely weak. The design is for the ground that remains once it is dug out."),
  ];
}

/** Why a place is flagged, and then the prediction. */
function groundLines({ route, steps, stretches }, distance) {
  const step = route.rowAt(steps, distance),
    stretch = route.rowAt(stretches, distance);
  const ground = steps.ground[step],
    chance = steps.chance[step],
    level = stretches.level[stretch];
  return [
    level && flagLine(level, data.labels[level], details.stretches.reason[stretches.first + stretch]),
    ground & UNSAMPLED && flagLine("unsampled", data.labels.unsampled, "No sample is near enough to tell."),
    ground & HIGH_FILL && paragraph("", data.labels.highFill),
    paragraph(
      "aside",
      `Predicted${ground & TESTED ? " near a CBR test" : ""} (${data.cbrLabel}): `,
      `median ${predictedText(steps.p50[step])}, P10 ${predictedText(steps.p10[step])}, ${bandText(steps, step)}. `,
      `Chance that a new test is below CBR ${data.threshold}: ${chance < 1 ? "under 1" : Math.min(chance, 99)}%.`,
    ),
  ];
}

function roadLines({ route, distance }) {
  return route.strips.flatMap((strip) => {
    const section = route.rowAt(strip.sections, distance),
      spot = route.rowAt(strip.softSpots, distance);
    return [
      strip.name && paragraph("strip", strip.name),
      ...designLines(strip, section),
      ...(spot >= 0 ? softSpotLines(strip, spot) : [unitLine(strip, distance), ...groundLines(strip, distance)]),
    ];
  });
}

function sampleLines(sample) {
  const { name, depth, offset, soil, note } = details.samples;
  return [
    paragraph("title", name[sample]),
    paragraph("", resultText(sample)),
    paragraph(
      "aside",
      joined(
        depth[sample] >= 0 && `${depthText(depth[sample])} deep`,
        offsetText(offset[sample]),
        soil[sample],
        note[sample],
      ),
    ),
  ];
}

/** The hole under the pointer; or the sample under it, then the others that are drawn at its chainage. */
function pitLines({ route, distance, sample, hole }) {
  if (hole !== undefined) return [paragraph("title", details.holes.name[hole]), paragraph("", holeFacts(hole))];
  if (sample === undefined) return [];
  const others = pointsBetween(route.samples, distance, distance).map((i) => route.samples.number[i]);
  const pit = [...new Set([sample, ...others])],
    more = pit.length - MOST_SAMPLES_READ;
  return [...pit.slice(0, MOST_SAMPLES_READ).flatMap(sampleLines), more > 0 && paragraph("aside", `and ${more} more`)];
}

/** The first of the holes that govern a place, a line each. */
function governingLines({ route, distance }) {
  const { hole, depth, depthTo, description, result } = details.governing;
  const firstRows = governingHoles({ route, from: distance, to: distance }).map(([row]) => row);
  return firstRows
    .slice(0, MOST_HOLES_READ)
    .map((i) =>
      paragraph(
        "clipped",
        create("b", {}, `${details.holes.name[hole[i]] ?? ""} `),
        joined(depthText(depth[i], depthTo[i]), result[i] && `CBR ${result[i]}`, description[i]),
      ),
    );
}

class Readout {
  constructor(box) {
    this.box = box;
  }

  /** With `actions` the box stays until it is closed, and names the holes: a finger has no other way to read it. */
  show(place, pointer, actions) {
    const { box } = this;
    const heading = paragraph("title", placeText(place.route, place.distance));
    const buttons =
      actions && create("div", { className: "actions" }, button("Holes", actions.more), closeButton(actions.close));
    const pit = pitLines(place),
      holes = actions && !pit.length ? governingLines(place) : [];
    box.replaceChildren(...[buttons, heading, ...roadLines(place), ...pit, ...holes].filter(Boolean));
    box.classList.toggle("pinned", Boolean(actions));
    box.hidden = false;

    const { offsetWidth: width, offsetHeight: height } = box,
      { clientX: x, clientY: y } = pointer;
    const { clientWidth, clientHeight } = document.documentElement;
    const left = x + 18 + width < clientWidth ? x + 18 : x - 18 - width,
      top = y - 18 - height > 0 ? y - 18 - height : y + 18;
    box.style.left = `${scrollX + clamp(left, 8, clientWidth - width - 8)}px`;
    box.style.top = `${scrollY + clamp(top, 8, clientHeight - height - 8)}px`;
  }

  hide() {
    this.box.hidden = true;
  }
}
