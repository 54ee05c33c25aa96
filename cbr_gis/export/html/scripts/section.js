// The long section: CBR on a logarithmic scale, for the length of one route that the map has in sight.

const MARGIN = { left: 52, right: 16, top: 6, bottom: 34 };
const CBR_TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500];
const PLOTTED = ["measured", "predicted", "other_kind"];

class LongSection {
  constructor(canvas, cursor, state) {
    Object.assign(this, { canvas, cursor, state, marks: [] });
  }

  show(route, from, to) {
    Object.assign(this, { route, from, to });
    this.paint();
  }

  x(distance) {
    return this.left + ((distance - this.from) / (this.to - this.from)) * (this.right - this.left);
  }

  y(cbr) {
    const share = Math.log(clamp(cbr, this.low, this.high) / this.low) / Math.log(this.high / this.low);
    return this.bottom - share * (this.bottom - MARGIN.top);
  }

  distanceAt(x) {
    return this.from + clamp((x - this.left) / (this.right - this.left), 0, 1) * (this.to - this.from);
  }

  /** The place that a pointer means, with the sample under it if there is one. */
  placeAt(x, y) {
    const { route } = this,
      gap = (mark) => Math.hypot(mark.x - x, mark.y - y);
    const mark = this.marks.filter((each) => gap(each) < 7).sort((a, b) => gap(a) - gap(b))[0];
    return { route, distance: mark ? route.samples.distance[mark.i] : this.distanceAt(x), sample: mark?.i };
  }

  /** Mark one distance, or the length between two. */
  showCursor(from, to = from) {
    this.cursor.hidden = from === undefined || from < this.from - 1 || from > this.to + 1;
    const [left, right] = [this.x(from), this.x(to)].sort((a, b) => a - b);
    Object.assign(this.cursor.style, { left: `${left}px`, width: `${right - left}px` });
  }

  paint() {
    const { canvas, route } = this,
      { clientWidth: width, clientHeight: height } = canvas;
    if (width <= MARGIN.left + MARGIN.right) return; // in a hidden frame
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);

    const plotted = (i) => PLOTTED.includes(route.samples.shownAs[i]);
    const results = route.samples.cbr.filter((_, i) => plotted(i));
    Object.assign(this, {
      left: MARGIN.left,
      right: width - MARGIN.right,
      bottom: height - MARGIN.bottom,
      low: Math.max(0.05, Math.min(lowest(route.steps.p05), lowest(results), data.threshold / 1.5) / 1.2),
      high: Math.max(highest(route.steps.p95), highest(results), data.threshold * 2) * 1.2,
    });
    this.metresPerPixel = (this.to - this.from) / (this.right - this.left);

    const labels = new Labels(pen),
      groups = this.groups();
    this.paintStretches(pen);
    this.paintAxes(pen, labels);
    this.paintBand(pen, groups);
    this.paintUnsampled(pen, labels);
    this.paintLines(pen, groups);
    this.paintRibbon(pen);

    this.paintSamples(pen, pointsBetween(route.samples, this.from, this.to).filter(plotted));

    for (const { distance, text } of equations(route, this.from, this.to)) {
      const x = this.x(distance);
      strokeLines(
        pen,
        [
          [
            [x, MARGIN.top],
            [x, this.bottom + 10],
          ],
        ],
        colours.ink,
        1,
        { dash: [2, 2] },
      );
      labels.add(text, [x, MARGIN.top], [x > width / 2 ? -1 : 1, 1], colours.ink, true);
    }
  }

  /** Steps, joined to a pixel's width where they are narrower. A group spans the extremes of its steps. */
  groups() {
    const { p05, p50, p95 } = this.route.steps,
      groups = [];
    this.route.eachGroup(this.from, this.to, this.metresPerPixel, (from, to, first, end, unsampled) => {
      const [low, high] = [lowest(p05, first, end), highest(p95, first, end)].map((cbr) => this.y(cbr));
      const medians = [highest(p50, first, end), lowest(p50, first, end)].map((cbr) => this.y(cbr));
      if (p50[first] < p50[end - 1]) medians.reverse();
      if (groups[groups.length - 1]?.unsampled !== unsampled) groups.push({ unsampled, low: [], high: [], median: [] });
      const group = groups[groups.length - 1],
        left = this.x(from),
        right = this.x(to);
      group.low.push([left, low], [right, low]);
      group.high.push([left, high], [right, high]);
      group.median.push([left, medians[0]], [right, medians[1]]);
    });
    return groups;
  }

  fill(pen, from, to, top, bottom, colour) {
    pen.fillStyle = colour;
    pen.fillRect(this.x(from), top, Math.max(this.x(to) - this.x(from), 1), bottom - top);
  }

  paintStretches(pen) {
    const { stretches } = this.route;
    eachLength(stretches, this.from, this.to, (from, to, i) => {
      const likely = stretches.level[i] === "likely",
        colour = colours[stretches.level[i]];
      this.fill(pen, from, to, MARGIN.top, this.bottom, colour + (likely ? "1a" : "14"));
      this.fill(pen, from, to, MARGIN.top, MARGIN.top + (likely ? 5 : 2.5), colour);
    });
  }

  paintAxes(pen, labels) {
    for (const cbr of [data.threshold, ...CBR_TICKS].filter((each) => each > this.low && each < this.high)) {
      const y = Math.round(this.y(cbr)) + 0.5,
        isThreshold = cbr === data.threshold;
      strokeLines(
        pen,
        [
          [
            [this.left, y],
            [this.right, y],
          ],
        ],
        "#0000000f",
        1,
      );
      labels.add(`${cbr}`, [this.left - 3, y], [-1, 0], isThreshold ? colours.threshold : colours.muted, isThreshold);
    }
    for (const { distance, text } of roundChainages(this.route, this.from, this.to, 70 * this.metresPerPixel)) {
      const x = Math.round(this.x(distance)) + 0.5;
      strokeLines(
        pen,
        [
          [
            [x, MARGIN.top],
            [x, this.bottom],
          ],
        ],
        "#0000000f",
        1,
      );
      strokeLines(
        pen,
        [
          [
            [x, this.bottom + 10],
            [x, this.bottom + 14],
          ],
        ],
        colours.muted,
        1,
      );
      labels.add(text, [x, this.bottom + 15], [x > this.right - 14 ? -0.4 : 0, 1], colours.muted);
    }
    pen.save();
    pen.rotate(-Math.PI / 2);
    new Labels(pen).add("CBR (%)", [-(MARGIN.top + this.bottom) / 2, 16], [0, 0], colours.muted);
    pen.restore();
  }

  paintBand(pen, groups) {
    for (const { unsampled, low, high } of groups) {
      pen.beginPath();
      trace(pen, [...high, ...[...low].reverse()]);
      pen.fillStyle = unsampled ? `${colours.unsampled}30` : `${colours.band}cc`;
      pen.fill();
    }
  }

  paintUnsampled(pen, labels) {
    const height = this.bottom + 10 - MARGIN.top;
    this.route.eachGroup(this.from, this.to, Infinity, (from, to, _first, _end, unsampled) => {
      if (!unsampled) return;
      const left = this.x(from),
        right = this.x(to),
        hatch = [];
      for (let x = left - height; x < right; x += 7)
        hatch.push([
          [x, MARGIN.top + height],
          [x + height, MARGIN.top],
        ]);
      pen.save();
      pen.beginPath();
      pen.rect(left, MARGIN.top, right - left, height);
      pen.clip();
      strokeLines(pen, hatch, `${colours.unsampled}70`, 1);
      pen.restore();
      if (right - left > 66) labels.add("Unsampled", [(left + right) / 2, MARGIN.top + 8], [0, 1], colours.muted, true);
    });
  }

  paintLines(pen, groups) {
    const { sections } = this.route,
      design = [],
      threshold = this.y(data.threshold);
    eachLength(sections, this.from, this.to, (from, to, i) => {
      design.push([this.x(from), this.y(sections.cbr[i])], [this.x(to), this.y(sections.cbr[i])]);
    });
    strokeLines(pen, [design], colours.design, design.length > 200 ? 0.5 : 1.2);
    const medians = groups.filter((group) => !group.unsampled).map((group) => group.median);
    strokeLines(pen, medians, colours.accent, this.metresPerPixel > 100 ? 0.8 : 1.6);
    strokeLines(
      pen,
      [
        [
          [this.left, threshold],
          [this.right, threshold],
        ],
      ],
      colours.threshold,
      1.3,
      { dash: [6, 4] },
    );
  }

  /** As room runs out, predictions give way first, and then results that are not weak. */
  paintSamples(pen, rows) {
    const { route } = this,
      { shownAs, cbr, distance } = route.samples,
      width = this.right - this.left;
    if (rows.length > width) rows = rows.filter((i) => shownAs[i] !== "predicted");
    if (rows.length > width) rows = rows.filter((i) => cbr[i] < data.threshold);
    const room = width / rows.length; // pixels to a sample
    this.marks = weakestOfEachSpot(
      rows.map((i) => ({ route, i, x: this.x(distance[i]), y: this.y(cbr[i]) })),
      3,
    );
    for (const mark of this.marks)
      drawSample(pen, mark, Math.min(room / 3 + (shownAs[mark.i] === "measured" ? 2.5 : 1.8), 4.5));
  }

  /** The map's colours, as a strip under the plot. */
  paintRibbon(pen) {
    const {
      route,
      bottom,
      state: { view },
    } = this;
    const runs = route.runs(view, this.from, this.to, this.metresPerPixel).filter((run) => run.grade !== NOT_KNOWN);
    for (const run of runs) this.fill(pen, run.from, run.to, bottom + 2, bottom + 10, view.colours[run.grade]);
    for (const [from, to] of route.highFill(this.from, this.to))
      this.fill(pen, from, to, bottom - 3, bottom, colours.high_fill);
    pen.beginPath();
    pen.rect(this.left, bottom + 1.5, this.right - this.left, 9);
    stroke(pen, colours.muted, 0.7);
  }
}
