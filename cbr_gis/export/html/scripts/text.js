// Quantities as text, in the job's units, and elements that hold text. Nothing is ever set as markup.

const HIGHEST_PACKED_CBR = 655;

/** `children` may be text, elements, or false for none. */
function create(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children.filter(Boolean));
  return created;
}

const paragraph = (className, ...children) => create("p", { className }, ...children);
const button = (text, onclick, properties) => create("button", { type: "button", onclick, ...properties }, text);
const closeButton = (onclick) => button("×", onclick, { className: "close", ariaLabel: "Close" });
const joined = (...parts) => parts.filter(Boolean).join(" · ");

function numberText(value, quantity) {
  const { size, decimals } = data.units[quantity];
  return (value / size).toLocaleString("en-GB", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** "" where the value is not known. */
const quantityText = (value, quantity) =>
  Number.isNaN(value) ? "" : `${numberText(value, quantity)} ${data.units[quantity].symbol}`;
const depthText = (from, to) =>
  to > from ? `${numberText(from, "depth")} to ${quantityText(to, "depth")}` : quantityText(from, "depth");
const offsetText = (offset) =>
  Math.abs(offset) >= 0.5 ? `${quantityText(Math.abs(offset), "length")} ${offset < 0 ? "left" : "right"}` : "";
const routeText = (route) => (routes.length > 1 ? route.name : "");

function placeText(route, from, to = from) {
  const chainage = chainageText(route, from) + (to > from ? ` to ${chainageText(route, to, "back")}` : "");
  return [routeText(route), chainage].filter(Boolean).join(", ");
}

/** "" where nothing sets a thickness. */
function treatmentText({ treatment, thickness }, i) {
  if (thickness[i] > 0) return `${data.treatments[treatment[i]]} ${quantityText(thickness[i], "thickness")}`;
  return thickness[i] === 0 ? "no treatment" : "";
}

/** Predictions are rounded down, so that 4.96 never reads as 5. */
function predictedText(cbr) {
  if (cbr >= HIGHEST_PACKED_CBR) return `over ${HIGHEST_PACKED_CBR}`;
  if (cbr < 0.1) return "<0.1";
  return cbr < 20 ? (Math.floor(cbr * 10 + 1e-6) / 10).toFixed(1) : `${Math.floor(cbr)}`;
}

const bandText = ({ p05, p95 }, i) => `90% band ${predictedText(p05[i])} to ${predictedText(p95[i])}`;

/** What a sample gave. A prediction always says that it is one. */
function resultText(sample) {
  const { samples } = details;
  if (samples.measured[sample]) return `Measured ${samples.measured[sample]}`;
  if (!samples.predicted[sample]) return "No CBR";
  return `Predicted, not tested: ${predictedText(samples.p50[sample])}, ${bandText(samples, sample)}`;
}
