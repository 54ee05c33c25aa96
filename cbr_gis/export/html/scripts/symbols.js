// Marks and labels that the map and the long section share.

const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;
const SAMPLE_ORDER = ["not_mapped", "predicted", "other_kind", "measured"]; // the last is drawn on top

function stroke(pen, colour, width, { cap = "butt", dash = [] } = {}) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: cap, lineJoin: "round" });
  pen.setLineDash(dash);
  pen.stroke();
}

function trace(pen, points) {
  points.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

function strokeLines(pen, lines, colour, width, style) {
  pen.beginPath();
  for (const line of lines) trace(pen, line);
  stroke(pen, colour, width, style);
}

/** Of the samples of one kind that fall on one spot, keep the weakest. The result is in drawing order. */
function weakestOfEachSpot(marks, spot) {
  const kept = new Map(),
    cbr = (mark) => mark.route.samples.cbr[mark.i] || Infinity;
  for (const mark of marks) {
    mark.order = SAMPLE_ORDER.indexOf(mark.route.samples.shownAs[mark.i]);
    const key = (Math.round(mark.x / spot) * 16384 + Math.round(mark.y / spot)) * 4 + mark.order;
    if (!kept.has(key) || cbr(mark) < cbr(kept.get(key))) kept.set(key, mark);
  }
  return [...kept.values()].sort((a, b) => a.order - b.order || cbr(b) - cbr(a) || 0);
}

function drawSample(pen, { route: { samples }, i, x, y }, radius) {
  const kind = samples.shownAs[i],
    small = radius * 0.8;
  if (kind === "not_mapped") {
    return strokeLines(
      pen,
      [
        [
          [x - small, y],
          [x + small, y],
        ],
        [
          [x, y - small],
          [x, y + small],
        ],
      ],
      colours.unsampled,
      1,
    );
  }
  pen.beginPath();
  if (kind === "measured") pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (kind === "predicted")
    trace(pen, [
      [x - small, y],
      [x, y - small],
      [x + small, y],
      [x, y + small],
    ]);
  if (kind === "other_kind") pen.rect(x - small, y - small, 2 * small, 2 * small);
  pen.closePath();
  if (kind === "measured") stroke(pen, "#fff", radius * 0.8);
  pen.fillStyle =
    kind === "other_kind" ? "#fff" : data.cbrColours[samples.grade[i]] + (kind === "predicted" ? "b0" : "");
  pen.fill();
  stroke(pen, kind === "predicted" ? colours.muted : colours.ink, kind === "measured" ? 1.3 : 0.7);
}

/** Draws each label only if it overlaps none before it. */
class Labels {
  constructor(pen) {
    Object.assign(this, { pen, taken: [] });
  }

  /** The label lies against its point, on the side that [dx, dy] points to. */
  add(text, [x, y], [dx, dy], colour, bold = false) {
    const { pen } = this;
    Object.assign(pen, { font: (bold ? "600 " : "") + FONT, textAlign: "center", textBaseline: "middle" });
    const half = pen.measureText(text).width / 2 + 2;
    x += clamp(dx * 2, -1, 1) * half;
    y += clamp(dy * 2, -1, 1) * 7;
    if (this.taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 13)) return;
    this.taken.push({ x, y, half });
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: "#ffffffd9", lineWidth: 3, fillStyle: colour });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}
