// The long section: CBR on a logarithmic scale, for a length of one strip.

const MARGIN = { left: 46, right: 16, top: 6 };
const ROW = 16; // the height of each row under the plot
const UNITS_ROW = Object.keys(data.ground).length ? ROW : 0,
  TREATMENT_ROW = data.treated ? ROW : 0,
  CHAINAGE_ROW = 22;
const GRID = "#0000000f";

class LongSection {
  constructor(canvas) {
    Object.assign(this, { canvas, marks: [] });
  }

  show(strip, from, to) {
    Object.assign(this, { strip, route: strip.route, from, to });
    this.paint();
  }

  x(distance) {
    return this.left + ((distance - this.from) / (this.to - this.from)) * (this.right - this.left);
  }

  y(cbr) {
    const { low, high } = data.longSection;
    return this.bottom - (Math.log(clamp(cbr, low, high) / low) / Math.log(high / low)) * (this.bottom - MARGIN.top);
  }

  /** How far across the plot a pixel is, from 0 to 1. */
  shareAt(x) {
    return clamp((x - this.left) / (this.right - this.left), 0, 1);
  }

  distanceAt(x) {
    return this.from + this.shareAt(x) * (this.to - this.from);
  }

  /** The place that a pointer means, with the sample under it if there is one. */
  placeAt(x, y, reach) {
    const mark = markNear(this.marks, x, y, reach);
    return mark ? placeOfSample(mark) : { route: this.route, distance: this.distanceAt(x) };
  }

  /** The size of the canvas on the page, and its pixels to one of the page's. */
  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight, devicePixelRatio];
  }

  paint() {
    const { route, strip } = this,
      [width, height, sharpness] = this.size;
    if (width <= MARGIN.left + MARGIN.right) return; // in a hidden frame
    const pen = penFor(this.canvas, width, height, sharpness),
      { shownAs, strip: ownStrip } = route.samples;
    const plotted = (i) => shownAs[i] !== "not_mapped" && [-1, strip.number].includes(ownStrip[i]);
    const foot = height - CHAINAGE_ROW;
    Object.assign(this, {
      pen,
      labels: new Labels(pen),
      left: MARGIN.left,
      right: width - MARGIN.right,
      bottom: foot - UNITS_ROW - TREATMENT_ROW,
      foot,
    });
    this.metresPerPixel = (this.to - this.from) / (this.right - this.left);

    const groups = this.groups();
    this.paintFlags();
    if (UNITS_ROW) this.paintUnits();
    if (TREATMENT_ROW) this.paintTreatment();
    this.paintAxes();
    this.paintBand(groups);
    this.paintUnsampled();
    this.paintLines(groups);
    this.paintSamples(pointsBetween(route.samples, this.from, this.to).filter(plotted));
    this.paintEquations();
  }

  /** Steps, joined to a pixel's width where they are narrower. A group spans the extremes of its steps. */
  groups() {
    const { p05, p50, p95 } = this.strip.steps,
      groups = [];
    this.strip.eachGroup(this.from, this.to, this.metresPerPixel, (from, to, first, end, unsampled) => {
      const [low, high] = [lowest(p05, first, end), highest(p95, first, end)].map((cbr) => this.y(cbr));
      const medians = [highest(p50, first, end), lowest(p50, first, end)].map((cbr) => this.y(cbr));
      if (p50[first] < p50[end - 1]) medians.reverse();
      if (groups.at(-1)?.unsampled !== unsampled) groups.push({ unsampled, low: [], high: [], median: [] });
      const group = groups.at(-1),
        left = this.x(from),
        right = this.x(to);
      group.low.push([left, low], [right, low]);
      group.high.push([left, high], [right, high]);
      group.median.push([left, medians[0]], [right, medians[1]]);
    });
    return groups;
  }

  fill(from, to, top, bottom, colour) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(this.x(from), top, Math.max(this.x(to) - this.x(from), 1), bottom - top);
  }

  outline(from, to, top, bottom) {
    this.pen.beginPath();
    this.pen.rect(this.x(from), top, this.x(to) - this.x(from), bottom - top);
    stroke(this.pen, colours.muted, 0.7);
  }

  paintFlags() {
    const { stretches, softSpots } = this.strip,
      { top } = MARGIN;
    eachLength(stretches, this.from, this.to, (from, to, i) => {
      const likely = stretches.level[i] === "likely",
        colour = colours[stretches.level[i]];
      this.fill(from, to, top, this.bottom, colour + (likely ? "1a" : "14"));
      this.fill(from, to, top, top + (likely ? 5 : 2.5), colour);
    });
    eachLength(softSpots, this.from, this.to, (from, to) => this.fill(from, to, top + 6, top + 12, colours.soft_spot));
    for (const [from, to] of this.strip.highFill(this.from, this.to))
      this.fill(from, to, this.bottom - 3, this.bottom, colours.high_fill);
  }

  paintAxes() {
    const { pen, labels, foot } = this;
    for (const cbr of new Set([data.threshold, ...data.longSection.ticks])) {
      const y = Math.round(this.y(cbr)) + 0.5,
        isThreshold = cbr === data.threshold;
      if (labels.add(`${cbr}`, [this.left - 3, y], [-1, 0], colours[isThreshold ? "threshold" : "muted"], isThreshold))
        strokeLine(pen, [this.left, y], [this.right, y], GRID, 1);
    }
    for (const { distance, text } of roundChainages(this.route, this.from, this.to, 64 * this.metresPerPixel)) {
      const x = Math.round(this.x(distance)) + 0.5;
      strokeLine(pen, [x, MARGIN.top], [x, this.bottom], GRID, 1);
      strokeLine(pen, [x, foot], [x, foot + 4], colours.muted, 1);
      labels.add(text, [x, foot + 5], [x > this.right - 14 ? -0.4 : 0, 1], colours.muted);
    }
    pen.save();
    pen.rotate(-Math.PI / 2);
    new Labels(pen).add("CBR (%)", [-(MARGIN.top + this.bottom) / 2, 12], [0, 0], colours.muted);
    pen.restore();
  }

  paintBand(groups) {
    for (const { unsampled, low, high } of groups) {
      this.pen.beginPath();
      trace(this.pen, [...high, ...[...low].reverse()]);
      fill(this.pen, unsampled ? `${colours.unsampled}30` : `${colours.band}cc`);
    }
  }

  paintUnsampled() {
    const { pen } = this,
      { top } = MARGIN,
      height = this.bottom - top;
    this.strip.eachGroup(this.from, this.to, Infinity, (from, to, _first, _end, unsampled) => {
      if (!unsampled) return;
      const left = this.x(from),
        right = this.x(to);
      pen.save();
      pen.beginPath();
      pen.rect(left, top, right - left, height);
      pen.clip();
      for (let x = left - height; x < right; x += 7)
        strokeLine(pen, [x, top + height], [x + height, top], `${colours.unsampled}70`, 1);
      pen.restore();
      if (right - left > 66) this.labels.add("Unsampled", [(left + right) / 2, top + 8], [0, 1], colours.muted, true);
    });
  }

  paintLines(groups) {
    const { pen } = this,
      { sections } = this.strip,
      design = [],
      threshold = this.y(data.threshold);
    eachLength(sections, this.from, this.to, (from, to, i) => {
      design.push([this.x(from), this.y(sections.cbr[i])], [this.x(to), this.y(sections.cbr[i])]);
    });
    const medians = groups.filter((group) => !group.unsampled).map((group) => group.median);
    strokeLines(pen, medians, colours.accent, this.metresPerPixel > 100 ? 0.8 : 1.2);
    strokeLines(pen, [design], colours.design, design.length > 200 ? 0.5 : 2);
    strokeLine(pen, [this.left, threshold], [this.right, threshold], colours.threshold, 1.3, { dash: [6, 4] });
  }

  /** As room runs out, predictions give way first, and then results that are not weak. */
  paintSamples(rows) {
    const { route } = this,
      { shownAs, cbr, distance, bound } = route.samples,
      width = this.right - this.left;
    if (rows.length > width) rows = rows.filter((i) => shownAs[i] !== "predicted");
    if (rows.length > width) rows = rows.filter((i) => cbr[i] < data.threshold);
    const room = width / rows.length; // pixels to a sample
    this.marks = weakestOfEachSpot(
      rows.map((i) => ({ route, i, x: this.x(distance[i]), y: this.y(cbr[i]) })),
      3,
    );
    for (const mark of this.marks) {
      const radius = Math.min(room / 3 + (["measured", "rejected"].includes(shownAs[mark.i]) ? 2.2 : 1.5), 4.5),
        sign = bound[mark.i];
      drawSample(this.pen, mark, radius);
      if (!sign) continue;
      polygon(this.pen, mark.x, mark.y - sign * (radius + 3), sign * 4, 3);
      fill(this.pen, colours.ink);
    }
  }

  /** A row under the plot. Each box has `from`, `to` and `colour`, and the first of its `texts` that fits. */
  paintRow(top, title, boxes) {
    const [y, foot] = [top + ROW / 2 + 1.5, top + ROW];
    this.labels.add(title, [this.left - 3, y], [-1, 0], colours.muted);
    for (const { from, to, colour, texts } of boxes) {
      const pixels = this.x(to) - this.x(from),
        text = texts.find((each) => pixels > 6 * each.length + 2);
      this.fill(from, to, top + 2, foot, colour);
      if (pixels > 4) this.outline(from, to, top + 2, foot);
      if (text) this.labels.add(text, [this.x((from + to) / 2), y], [0, 0], colours.ink);
    }
    this.outline(this.from, this.to, top + 2, foot);
  }

  /** The worst ground is painted last, so that it shows however short it is. */
  paintUnits() {
    const { units } = this.strip,
      boxes = mapValues(data.ground, () => []);
    eachLength(units, this.from, this.to, (from, to, i) => {
      const { colour, label } = data.ground[units.unit[i]];
      boxes[units.unit[i]].push({ from, to, colour, texts: [label] });
    });
    this.paintRow(this.bottom, "Ground", Object.values(boxes).reverse().flat());
  }

  paintTreatment() {
    const { sections } = this.strip,
      boxes = [];
    eachLength(sections, this.from, this.to, (from, to, i) => {
      const texts = [treatmentText(sections, i), numberText(sections.thickness[i], "thickness")];
      if (sections.thickness[i] > 0) boxes.push({ from, to, texts, colour: colours.treatment });
    });
    this.paintRow(this.foot - ROW, data.units.thickness.symbol, boxes);
  }

  paintEquations() {
    for (const { distance, text } of equations(this.route, this.from, this.to)) {
      const x = this.x(distance);
      strokeLine(this.pen, [x, MARGIN.top], [x, this.foot], colours.ink, 1, { dash: [2, 2] });
      this.labels.add(text, [x, MARGIN.top], [this.shareAt(x) > 0.5 ? -1 : 1, 1], colours.ink, true);
    }
  }
}
