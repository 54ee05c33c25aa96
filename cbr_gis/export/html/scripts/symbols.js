// Marks and labels that the map and the long section share.

const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;
const SAMPLE_ORDER = ["not_mapped", "predicted", "other_kind", "rejected", "measured"]; // the last is drawn on top

/** Clear a canvas and size it in the page's pixels. */
function penFor(canvas, width, height, sharpness = devicePixelRatio) {
  Object.assign(canvas, { width: width * sharpness, height: height * sharpness });
  const pen = canvas.getContext("2d");
  pen.scale(sharpness, sharpness);
  return pen;
}

function stroke(pen, colour, width, { cap = "butt", dash = [] } = {}) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: cap, lineJoin: "round" });
  pen.setLineDash(dash);
  pen.stroke();
}

function fill(pen, colour) {
  pen.fillStyle = colour;
  pen.fill();
}

function trace(pen, points) {
  points.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

function strokeLines(pen, lines, colour, width, style) {
  pen.beginPath();
  for (const line of lines) trace(pen, line);
  stroke(pen, colour, width, style);
}

const strokeLine = (pen, start, end, ...style) => strokeLines(pen, [[start, end]], ...style);

/** Start a path: a regular polygon with a corner at the top, or at the bottom if `radius` is negative. */
function polygon(pen, x, y, radius, corners) {
  pen.beginPath();
  for (let n = 0; n < corners; n++) {
    const angle = (2 * Math.PI * n) / corners;
    pen.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
  }
  pen.closePath();
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** Of the samples of one kind that fall on one spot, keep the weakest. The result is in drawing order. */
function weakestOfEachSpot(marks, spot) {
  const kept = new Map();
  for (const mark of marks) {
    const { shownAs, cbr } = mark.route.samples;
    Object.assign(mark, { order: SAMPLE_ORDER.indexOf(shownAs[mark.i]), cbr: cbr[mark.i] });
    const key = (Math.round(mark.x / spot) * 16384 + Math.round(mark.y / spot)) * 4 + mark.order;
    if (!kept.has(key) || mark.cbr < kept.get(key).cbr) kept.set(key, mark);
  }
  return [...kept.values()].sort((a, b) => a.order - b.order || b.cbr - a.cbr || 0);
}

/** Of the marks within `reach` of a point, the nearest; of those on one spot, the one on top. */
function markNear(marks, x, y, reach) {
  const gap = (mark) => Math.hypot(mark.x - x, mark.y - y);
  return marks
    .filter((mark) => gap(mark) < reach)
    .reverse()
    .sort((a, b) => gap(a) - gap(b))[0];
}

/** The place that a sample's mark stands for. */
const placeOfSample = ({ route, i }) => ({
  route,
  distance: route.samples.distance[i],
  sample: route.samples.number[i],
});

function drawSample(pen, { route: { samples }, i, x, y }, radius) {
  const kind = samples.shownAs[i],
    small = radius * 0.8;
  if (kind === "not_mapped") {
    strokeLine(pen, [x - small, y], [x + small, y], colours.unsampled, 1);
    strokeLine(pen, [x, y - small], [x, y + small], colours.unsampled, 1);
    return;
  }
  if (kind === "rejected") {
    const arms = [-radius, radius].map((rise) => [-1, 1].map((end) => [x + end * radius, y + end * rise]));
    strokeLines(pen, arms, "#fff", 4, { cap: "square" }); // or it would vanish on the bar of a soft spot
    stroke(pen, colours.ink, 1.5);
    return;
  }
  if (kind === "measured") circle(pen, x, y, radius);
  else if (kind === "predicted") polygon(pen, x, y, radius * 0.9, 4);
  else {
    pen.beginPath();
    pen.rect(x - small, y - small, 2 * small, 2 * small);
  }
  stroke(pen, "#fff", radius * 0.7); // or it would vanish on a road of its own colour
  fill(pen, kind === "other_kind" ? "#fff" : data.cbrColours[samples.grade[i]]);
  stroke(pen, colours.ink, kind === "measured" ? 1.3 : 0.6);
}

/** Draws each label only if it overlaps none before it. */
class Labels {
  constructor(pen) {
    Object.assign(this, { pen, taken: [] });
  }

  /** The label lies against its point, on the side that [dx, dy] points to. Returns whether it was drawn. */
  add(text, [x, y], [dx, dy], colour, bold = false) {
    const { pen } = this;
    Object.assign(pen, { font: (bold ? "600 " : "") + FONT, textAlign: "center", textBaseline: "middle" });
    const half = pen.measureText(text).width / 2 + 2;
    x += clamp(dx * 2, -1, 1) * half;
    y += clamp(dy * 2, -1, 1) * 7;
    if (this.taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 13)) return false;
    this.taken.push({ text, x, y, half });
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: "#ffffffd9", lineWidth: 3, fillStyle: colour });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
    return true;
  }
}
