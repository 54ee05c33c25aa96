// The box that says what is known at the place under the pointer. All of it is set as text, never as markup.

const MOST_SAMPLES_READ = 4;
const HIGHEST_PACKED_CBR = 655;

/** Predictions are rounded down, so that 4.96 never reads as 5. */
function predictedText(cbr) {
  if (cbr >= HIGHEST_PACKED_CBR) return `over ${HIGHEST_PACKED_CBR}`;
  return cbr < 20 ? (Math.floor(cbr * 10 + 1e-6) / 10).toFixed(1) : `${Math.floor(cbr)}`;
}

const bandText = ({ p05, p95 }, i) => `90% band ${predictedText(p05[i])} to ${predictedText(p95[i])}`;

function roadLines({ route, distance }) {
  const { steps, stretches, sections } = route;
  const [step, stretch, section] = [steps, stretches, sections].map((table) => route.rowAt(table, distance));
  const ground = steps.ground[step],
    chance = steps.chance[step];
  const title = `${routes.length > 1 ? `${route.name}, ` : ""}${chainageText(route, distance)}`;
  return [
    ["title", title + (stretch < 0 ? "" : ` · ${data.labels[stretches.level[stretch]]}`)],
    ground & UNSAMPLED && ["", `${data.labels.unsampled}. No sample is near enough to tell.`],
    ["", `Median ${predictedText(steps.p50[step])}, P10 ${predictedText(steps.p10[step])}, ${bandText(steps, step)}`],
    ["", `Chance below ${data.threshold}%: ${chance < 1 ? "under 1" : Math.min(chance, 99)}%`],
    section >= 0 && ["", `Design CBR ${sections.cbr[section]}`],
    ground & HIGH_FILL && ["", data.labels.highFill],
    ["aside", `A prediction${ground & TESTED ? " near a CBR test" : ""} (${data.cbrLabel})`],
  ];
}

function sampleLines({ samples }, i) {
  const [cbr, offset, depth] = [samples.cbr[i], samples.offset[i], samples.depth[i]];
  const tidy = (number) => Number(number.toPrecision(5));
  let result = Number.isNaN(cbr) ? "No CBR" : `Measured ${samples.cbrKind[i]}: ${tidy(cbr)}%`;
  if (samples.shownAs[i] === "predicted")
    result = `Predicted, not tested: ${predictedText(cbr)}%, ${bandText(samples, i)}`;
  const facts = [
    !Number.isNaN(depth) && `${tidy(depth)} m deep`,
    Math.abs(offset) >= 0.5 && `${Math.abs(offset).toFixed(0)} m ${offset < 0 ? "left" : "right"}`,
    samples.soil[i],
    samples.note[i],
  ];
  return [
    ["title", samples.name[i]],
    ["", result],
    ["aside", facts.filter(Boolean).join(" · ")],
  ];
}

/** The sample under the pointer comes first, then others from the same pit. */
function pitLines({ route, distance, sample }) {
  if (sample === undefined) return [];
  const pit = [sample, ...pointsBetween(route.samples, distance, distance).filter((i) => i !== sample)];
  const more = pit.length - MOST_SAMPLES_READ;
  return [
    ...pit.slice(0, MOST_SAMPLES_READ).flatMap((i) => sampleLines(route, i)),
    more > 0 && ["aside", `and ${more} more`],
  ];
}

function showReadout(box, place, pointer) {
  box.hidden = !place;
  if (!place) return;
  const lines = [...roadLines(place), ...pitLines(place)].filter(Boolean);
  box.replaceChildren(
    ...lines.map(([className, textContent]) => Object.assign(document.createElement("p"), { className, textContent })),
  );
  const { offsetWidth: width, offsetHeight: height } = box,
    { clientX: x, clientY: y } = pointer;
  const left = x + 18 + width < innerWidth ? x + 18 : x - 18 - width,
    top = y - 18 - height > 0 ? y - 18 - height : y + 18;
  Object.assign(box.style, { left: `${Math.max(8, left)}px`, top: `${top}px` });
}
