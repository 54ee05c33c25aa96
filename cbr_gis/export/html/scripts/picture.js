// One painting of the map's canvas. Only the parts of routes that cross the canvas are drawn.

const ROAD_WIDTH = 8; // sizes are in pixels
const SHORTEST_RUN = 1.5;
const STRETCH_OFFSET = -11; // to the left
const SAMPLE_ROWS = { measured: 13, other_kind: 13, predicted: 22, not_mapped: 22 }; // to the right, when zoomed out
const PIN_OFFSETS = [38, 57, 76, 95, 114]; // a pin takes the first that is free
const TRUE_POSITIONS = 2.5; // metres to a pixel, below which samples are drawn where they were taken
const NAMED_SAMPLES = 1.2;
const MOST_SAMPLES = 4000; // on the canvas at once, when zoomed out

class Picture {
  constructor(frame, bounds, state) {
    const box = frame.box(bounds.min, bounds.max);
    const parts = routes.flatMap((route) => route.inside(box).map((part) => [route, ...part]));
    Object.assign(this, { frame, size: bounds.getSize(), state, parts, marks: [] });
  }

  paint(pen) {
    const { frame, size } = this;
    // A network seen whole is too crowded for anything but the roads.
    const pixels = this.parts.reduce((sum, [, from, to]) => sum + (to - from) / frame.metresPerPixel, 0);
    const crowded = this.parts.length > 3 && pixels > (size.x * size.y) / 400;
    const samples = this.parts.reduce(
      (sum, [route, from, to]) => sum + pointsBetween(route.samples, from, to).length,
      0,
    );
    const inRows = frame.metresPerPixel > TRUE_POSITIONS;
    const roomForSamples = !crowded && (!inRows || samples < MOST_SAMPLES);
    const labels = new Labels(pen);

    this.paintSelection(pen);
    this.paintRoads(pen, crowded ? 3 : ROAD_WIDTH);
    if (routes.length > 1) this.paintNames(labels, crowded ? 80 : 0);
    if (!crowded) {
      this.paintStretches(pen);
      if (roomForSamples) this.paintSamples(pen, inRows);
      if (this.state.tab === "sections") this.paintSections(pen, labels);
      this.paintChainage(pen, labels);
      if (frame.metresPerPixel < NAMED_SAMPLES) this.paintSampleNames(labels);
    }
    if (this.state.tab === "next-tests") this.paintNextTests(pen);
    const others = roomForSamples ? "samples beside the road" : "zoom in for samples";
    this.state.noteScale(inRows || crowded ? `Weakest ground shown; ${others}` : "");
  }

  paintSelection(pen) {
    const { selection } = this.state;
    for (const [route, from, to] of this.parts) {
      if (route !== selection?.route || selection.to < from || selection.from > to) continue;
      const line = this.frame.line(route, Math.max(from, selection.from), Math.min(to, selection.to) + 0.01);
      strokeLines(pen, [line], "#ffe06699", 40, { cap: selection.from === selection.to ? "round" : "butt" });
    }
  }

  paintRoads(pen, width) {
    const {
      frame,
      state: { view },
    } = this;
    const known = [],
      unknown = [],
      ofGrade = view.colours.map(() => []),
      onFill = [];
    for (const [route, from, to] of this.parts) {
      for (const run of route.runs(view, from, to, SHORTEST_RUN * frame.metresPerPixel)) {
        if (run.grade !== NOT_KNOWN) ofGrade[run.grade].push(frame.line(route, run.from, run.to));
      }
      route.eachGroup(from, to, Infinity, (start, finish, _first, _end, unsampled) => {
        (unsampled ? unknown : known).push(frame.line(route, start, finish));
      });
      onFill.push(...route.highFill(from, to).map((part) => frame.line(route, ...part)));
    }
    strokeLines(pen, onFill, colours.high_fill, width + 8);
    strokeLines(pen, onFill, "#fff", width + 4);
    strokeLines(pen, unknown, "#fff", width / 2 + 2);
    strokeLines(pen, unknown, colours.unsampled, width / 2, { dash: [5, 4] });
    strokeLines(pen, known, colours.casing, width + 2);
    strokeLines(pen, known, "#fff", width); // or the casing would show through the joints between colours
    for (let grade = ofGrade.length - 1; grade >= 0; grade--)
      strokeLines(pen, ofGrade[grade], view.colours[grade], width);
  }

  paintStretches(pen) {
    const lines = { possible: [], likely: [] },
      least = SHORTEST_RUN * this.frame.metresPerPixel;
    for (const [route, from, to] of this.parts) {
      eachLength(route.stretches, from, to, (start, end, i) => {
        lines[route.stretches.level[i]].push(
          this.frame.line(route, start, Math.max(end, start + least), STRETCH_OFFSET),
        );
      });
    }
    strokeLines(pen, lines.possible, colours.possible, 2.5);
    strokeLines(pen, lines.likely, colours.likely, 4.5);
  }

  paintSamples(pen, inRows) {
    const { frame } = this;
    const marks = this.parts.flatMap(([route, from, to]) =>
      pointsBetween(route.samples, from, to).map((i) => {
        const { x, y, distance, shownAs } = route.samples;
        const at = inRows ? frame.beside(route, distance[i], SAMPLE_ROWS[shownAs[i]]) : frame.pixel([x[i], y[i]]);
        return { route, i, x: at[0], y: at[1] };
      }),
    );
    this.marks = weakestOfEachSpot(marks, inRows ? 6 : 2);
    for (const mark of this.marks) drawSample(pen, mark, inRows ? 3.6 : 5.5);
  }

  paintSampleNames(labels) {
    for (const { route, i, x, y } of [...this.marks].reverse()) {
      const side = route.samples.offset[i] < -5 ? -1 : 1;
      const [dx, dy] = this.frame.rightOf(route, route.samples.distance[i]).map((part) => part * side);
      labels.add(route.samples.name[i], [x + dx * 8, y + dy * 8], [dx, dy], colours.ink);
    }
  }

  /** A tick across the road from one offset to another, with a label beyond its far end. */
  tick(pen, labels, route, distance, [near, far], text, colour, bold) {
    const { frame } = this,
      end = frame.beside(route, distance, far);
    if (near !== far) strokeLines(pen, [[frame.beside(route, distance, near), end]], colour, 1);
    if (text)
      labels.add(
        text,
        end,
        frame.rightOf(route, distance).map((part) => part * Math.sign(far)),
        colour,
        bold,
      );
  }

  paintChainage(pen, labels) {
    const { metresPerPixel } = this.frame;
    for (const [route, from, to] of this.parts) {
      const jumps = equations(route, from, to);
      for (const { distance, text } of jumps) {
        this.tick(pen, labels, route, distance, [8, -36], text, colours.ink, true);
      }
      if (route.length < 40 * metresPerPixel) continue;
      const ends = [0, route.length].filter((end) => end >= from && end <= to + 0.01);
      const marks = ends.map((distance) => ({ distance, text: chainageText(route, distance) }));
      for (const { distance, text } of [...marks, ...roundChainages(route, from, to, 80 * metresPerPixel)]) {
        if (jumps.some((jump) => Math.abs(jump.distance - distance) < 30 * metresPerPixel)) continue;
        this.tick(pen, labels, route, distance, [-5, -20], text, colours.muted);
      }
    }
  }

  paintNames(labels, shortest) {
    for (const [route, from, to] of this.parts) {
      if (to - from < shortest * this.frame.metresPerPixel) continue;
      this.tick(null, labels, route, (from + to) / 2, shortest ? [5, 5] : [30, 30], route.name, colours.accent, true);
    }
  }

  paintSections(pen, labels) {
    for (const [route, from, to] of this.parts) {
      eachLength(route.sections, from, to, (start, end, i) => {
        if (end - start < 4 * this.frame.metresPerPixel) return;
        for (const limit of [start, end]) this.tick(pen, labels, route, limit, [5, 36], "", colours.design);
        strokeLines(pen, [this.frame.line(route, start, end, 31)], colours.design, 1);
        const text = (end - start > 90 * this.frame.metresPerPixel ? "Design CBR " : "") + route.sections.cbr[i];
        this.tick(pen, labels, route, (start + end) / 2, [34, 34], text, colours.design, true);
      });
    }
  }

  paintNextTests(pen) {
    const tests = this.parts.flatMap(([route, from, to]) =>
      pointsBetween(route.nextTests, from, to).map((i) => [
        route.nextTests.rank[i],
        route,
        route.nextTests.distance[i],
      ]),
    );
    const pins = [],
      isFree = ([x, y]) => pins.every(({ head }) => Math.hypot(head[0] - x, head[1] - y) > 18);
    for (const [rank, route, distance] of tests.sort((a, b) => a[0] - b[0])) {
      const heads = PIN_OFFSETS.map((offset) => this.frame.beside(route, distance, offset));
      pins.push({ rank, foot: this.frame.beside(route, distance, 0), head: heads.find(isFree) ?? heads[0] });
    }
    strokeLines(
      pen,
      pins.map(({ foot, head }) => [foot, head]),
      colours.next_test,
      1,
    );
    for (const {
      rank,
      head: [x, y],
    } of pins.reverse()) {
      pen.beginPath();
      pen.arc(x, y, 9, 0, 2 * Math.PI);
      pen.fillStyle = colours.next_test;
      pen.fill();
      stroke(pen, "#fff", 1);
      Object.assign(pen, { font: `600 ${FONT}`, fillStyle: "#fff", textAlign: "center", textBaseline: "middle" });
      pen.fillText(rank, x, y + 0.5);
    }
  }
}
