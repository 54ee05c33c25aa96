// One painting of the map's canvas. Only the parts of routes that cross the canvas are drawn.

// Sizes are in pixels. Offsets are from the edge of the road, and negative to the left.
const SHORTEST_RUN = 1.5;
// With several strips, all that belongs to one lies on the side that it is drawn on.
const OFFSETS =
  data.strips.length > 1
    ? { stretch: 5, soft: 11, tested: 20, untested: 28, hole: 35, section: 42, chainage: -64 }
    : { stretch: -7, soft: -14, tested: 9, untested: 18, hole: 25, section: 32, chainage: -19 };
const BETWEEN_STRIPS = 24; // where the sections of two lie on one side
const TRUE_POSITIONS = 2.5; // metres to a pixel, below which samples are drawn where they were taken
const NAMED_HOLES = 1.2;
const MOST_POINTS = 4000; // samples or holes on the canvas at once, when zoomed out

/** How many strips right of the middle of the road a strip is drawn. */
const across = (strip) => strip - (data.strips.length - 1) / 2;
const sideOf = (strip) => (strip >= 0 && across(strip) < 0 ? -1 : 1);

class Picture {
  constructor(frame, bounds, state) {
    const box = frame.box(bounds.min, bounds.max),
      size = bounds.getSize();
    // On a straight-line diagram, other routes are not really near the chosen one.
    const drawn = data.straight && state.route ? [state.route] : routes;
    const parts = drawn.flatMap((route) => route.inside(box).map((part) => [route, ...part]));
    const pixels = parts.map(([, from, to]) => (to - from) / frame.metresPerPixel),
      dense = pixels.reduce((sum, each) => sum + each, 0) > (size.x * size.y) / 400;
    // A network seen whole is too crowded for anything but the roads.
    const crowded = parts.length > 3 && (data.straight || dense || highest(pixels) < 150);
    const stripWidth = crowded ? 3 : data.strips.length > 1 ? 6 : 8;
    const inRows = data.straight || frame.metresPerPixel > TRUE_POSITIONS;
    Object.assign(this, { frame, state, parts, crowded, stripWidth, inRows, samples: [], holes: [] });
    this.edge = (data.strips.length * (stripWidth + 1) - 1) / 2;
    this.stripParts = parts.flatMap(([route, from, to]) => route.strips.map((strip) => [strip, from, to]));
  }

  /** What the reader should know about the picture at this scale. */
  get note() {
    if (this.crowded) return "Weakest ground shown; zoom in for sections and samples";
    if (!this.inRows) return "";
    return `Weakest ground shown; ${this.samples.length ? "samples beside the road" : "zoom in for samples"}`;
  }

  paint(pen) {
    Object.assign(this, { pen, labels: new Labels(pen) });
    this.paintSelection();
    if (this.crowded) for (const part of this.stripParts) this.paintWorks(...part, 0, 12);
    this.paintRoads();
    if (routes.length > 1) this.paintNames();
    if (!this.crowded) {
      this.paintFlags();
      this.paintHoles();
      this.paintSamples();
      for (const part of this.stripParts) this.paintSections(...part);
      this.paintChainage();
      this.paintBorrowAreas();
      if (this.frame.metresPerPixel < NAMED_HOLES && details.holes) this.paintHoleNames();
    }
    if (this.state.tab === "next_tests") this.paintNextTests();
  }

  fromCentre(offset) {
    return offset + Math.sign(offset) * this.edge;
  }

  beside(route, distance, offset) {
    return this.frame.beside(route, distance, this.fromCentre(offset));
  }

  /** The rows of one of the routes' tables of points that are on the canvas, or none if they are too many to see. */
  points(table) {
    const found = this.parts.flatMap(([route, from, to]) =>
      pointsBetween(route[table], from, to).map((i) => ({ route, i })),
    );
    return this.inRows && found.length > MOST_POINTS ? [] : found;
  }

  paintSelection() {
    const { selection } = this.state;
    for (const [route, from, to] of this.parts) {
      if (route !== selection?.route || selection.to < from || selection.from > to) continue;
      const line = this.frame.line(route, Math.max(from, selection.from), Math.min(to, selection.to) + 0.01);
      strokeLines(this.pen, [line], "#ffe06699", 40, { cap: selection.from === selection.to ? "round" : "butt" });
    }
  }

  /** Strips lie side by side, in the order of the key. */
  paintRoads() {
    const { pen, frame, stripWidth: width } = this,
      { view } = this.state;
    const known = [],
      unknown = [],
      ofGrade = view.colours.map(() => []),
      onFill = [];
    for (const [strip, from, to] of this.stripParts) {
      const offset = across(strip.number) * (width + 1);
      const line = (start, end) => frame.line(strip.route, start, end, offset);
      for (const run of strip.runs(view, from, to, SHORTEST_RUN * frame.metresPerPixel)) {
        if (run.grade !== NOT_KNOWN) ofGrade[run.grade].push(line(run.from, run.to));
      }
      strip.eachGroup(from, to, Infinity, (start, finish, _first, _end, unsampled) => {
        (unsampled ? unknown : known).push(line(start, finish));
      });
      onFill.push(...strip.highFill(from, to).map((part) => line(...part)));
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

  /** Bars beside the road for the stretches and soft spots of every strip. */
  paintFlags() {
    const { pen, frame } = this,
      lines = { possible: [], likely: [], soft: [] };
    for (const [{ route, number, stretches, softSpots }, from, to] of this.stripParts) {
      const bar = (kind, offset, start, end) => {
        const visible = Math.max(end, start + 2 * frame.metresPerPixel);
        lines[kind].push(frame.line(route, start, visible, this.fromCentre(offset * sideOf(number))));
      };
      eachLength(stretches, from, to, (start, end, i) => bar(stretches.level[i], OFFSETS.stretch, start, end));
      eachLength(softSpots, from, to, (start, end) => bar("soft", OFFSETS.soft, start, end));
    }
    strokeLines(pen, lines.possible, colours.possible, 2.5);
    strokeLines(pen, lines.likely, colours.likely, 4.5);
    strokeLines(pen, lines.soft, colours.soft_spot, 6);
  }

  /** Holes in which no sample is drawn, such as probes. Those that found peat are on top. */
  paintHoles() {
    const { pen, inRows } = this;
    this.holes = this.points("holes").map(({ route, i }) => {
      const { x, y, distance, peat } = route.holes,
        at = inRows ? this.beside(route, distance[i], OFFSETS.hole) : this.frame.pixel([x[i], y[i]]);
      return { route, i, x: at[0], y: at[1], peat: peat[i] };
    });
    for (const { x, y, peat } of this.holes.sort((a, b) => a.peat - b.peat)) {
      circle(pen, x, y, inRows ? 1.6 : 2.6);
      stroke(pen, "#fff", 1);
      fill(pen, peat ? colours.soft_spot : colours.unsampled);
    }
  }

  paintSamples() {
    const { inRows } = this;
    const marks = this.points("samples").map(({ route, i }) => {
      const { x, y, distance, shownAs, strip } = route.samples,
        row = ["predicted", "not_mapped"].includes(shownAs[i]) ? OFFSETS.untested : OFFSETS.tested;
      const at = inRows ? this.beside(route, distance[i], row * sideOf(strip[i])) : this.frame.pixel([x[i], y[i]]);
      return { route, i, x: at[0], y: at[1] };
    });
    this.samples = weakestOfEachSpot(marks, inRows ? 6 : 2);
    for (const mark of this.samples) drawSample(this.pen, mark, inRows ? 3.6 : 5.5);
  }

  paintHoleNames() {
    const { samples, holes } = details;
    const name = (text, route, distance, offset, { x, y }) => {
      const [dx, dy] = this.frame.rightOf(route, distance).map((part) => (offset < -5 ? -part : part));
      this.labels.add(text, [x + dx * 8, y + dy * 8], [dx, dy], colours.ink);
    };
    for (const mark of [...this.samples].reverse()) {
      const { route, distance, sample } = placeOfSample(mark);
      name(holes.name[samples.hole[sample]] || samples.name[sample], route, distance, samples.offset[sample], mark);
    }
    for (const mark of this.holes) {
      const hole = mark.route.holes.number[mark.i];
      name(holes.name[hole], mark.route, holes.distance[hole], holes.offset[hole], mark);
    }
  }

  /** A tick across the road from one offset to another, with a label beyond its far end. */
  tick(route, distance, [near, far], text, colour, bold) {
    const end = this.beside(route, distance, far),
      outwards = this.frame.rightOf(route, distance, far).map((part) => part * Math.sign(far));
    if (near !== far) strokeLine(this.pen, this.beside(route, distance, near), end, colour, bold ? 1 : 0.5);
    if (text) this.labels.add(text, end, outwards, colour, bold);
  }

  paintChainage() {
    const { metresPerPixel } = this.frame;
    for (const [route, from, to] of this.parts) {
      const jumps = equations(route, from, to);
      for (const jump of jumps)
        this.tick(route, jump.distance, [4, OFFSETS.chainage - 15], jump.text, colours.ink, true);
      if (route.length < 40 * metresPerPixel) continue;
      const ends = [0, route.length].filter((end) => end >= from - 0.01 && end <= to + 0.01);
      const marks = ends.map((distance) => ({ distance, text: chainageText(route, distance) }));
      for (const { distance, text } of [...marks, ...roundChainages(route, from, to, 80 * metresPerPixel)]) {
        if (jumps.some((jump) => Math.abs(jump.distance - distance) < 30 * metresPerPixel)) continue;
        this.tick(route, distance, [-1, OFFSETS.chainage], text, colours.muted);
      }
    }
  }

  paintNames() {
    const [shortest, offset] = this.crowded ? [this.parts.length > 30 ? 80 : 0, 3] : [0, OFFSETS.chainage - 17];
    for (const [route, from, to] of this.parts) {
      if (to - from < shortest * this.frame.metresPerPixel) continue;
      if (data.straight && this.crowded)
        this.labels.add(route.name, this.beside(route, to, 0), [1, 0], colours.accent, true);
      else this.tick(route, (from + to) / 2, [offset, offset], route.name, colours.accent, true);
    }
  }

  /** A band for the treated sections, edged in red where a caution must be acted on. */
  paintWorks({ route, sections }, from, to, offset, width) {
    const lines = { urgent: [], treated: [] };
    eachLength(sections, from, to, (start, end, i) => {
      const line = this.frame.line(route, start, end, offset);
      if (sections.urgent[i]) lines.urgent.push(line);
      if (sections.thickness[i] > 0) lines.treated.push(line);
    });
    strokeLines(this.pen, lines.urgent, colours.threshold, width + 4);
    strokeLines(this.pen, lines.urgent, "#fff", width);
    strokeLines(this.pen, lines.treated, colours.treatment, width);
  }

  /** A bracket for each section. The longest in sight is labelled first, and names the strip; then the weakest. */
  paintSections(strip, from, to) {
    const { frame } = this,
      { route, number, name, sections } = strip,
      out = OFFSETS.section + BETWEEN_STRIPS * Math.floor(Math.abs(across(number))),
      at = (...offsets) => offsets.map((offset) => (out + offset) * sideOf(number)),
      [first, last] = frame.inSight(route) ?? [from, to],
      seen = [];
    this.paintWorks(strip, from, to, this.fromCentre(...at(0)), 7);
    strokeLines(this.pen, [frame.line(route, from, to, this.fromCentre(...at(0)))], colours.design, 1);
    eachLength(sections, from, to, (start, end, i) => {
      const [near, far] = [start, end].map((distance) => clamp(distance, first, last));
      seen.push({ start, end, i, pixels: (far - near) / frame.metresPerPixel, middle: (near + far) / 2 });
    });
    const [longest, ...others] = seen.sort((a, b) => b.pixels - a.pixels),
      weakest = others.filter(({ pixels }) => pixels >= 4).sort((a, b) => sections.cbr[a.i] - sections.cbr[b.i]);
    for (const [n, { start, end, i, pixels, middle }] of (longest ? [longest, ...weakest] : []).entries()) {
      for (const limit of [start, end]) this.tick(route, limit, at(-4, 4), "", colours.design, true);
      const named = `${name && `${name}: `}Design CBR ${sections.cbr[i]}`,
        full = joined(named, treatmentText(sections, i));
      const text = [full, named].find((each) => pixels > 7 * each.length) ?? (n ? `${sections.cbr[i]}` : named);
      this.tick(route, middle, at(3, 3), text, colours.design, true);
    }
  }

  paintBorrowAreas() {
    for (const { route, i } of this.points("borrowAreas")) {
      const { distance, side, name } = route.borrowAreas,
        [mark, label] = [20, 27].map((beyond) => side[i] * (OFFSETS.section + beyond));
      polygon(this.pen, ...this.beside(route, distance[i], mark), 6, 3);
      fill(this.pen, colours.borrow);
      if (this.state.tab === "borrow_areas")
        this.tick(route, distance[i], [label, label], name[i], colours.borrow, true);
    }
  }

  paintNextTests() {
    const { pen } = this,
      pins = [];
    const isFree = ([x, y]) => pins.every(({ head }) => Math.hypot(head[0] - x, head[1] - y) > 18);
    const rankOf = ({ route, i }) => route.nextTests.rank[i];
    for (const test of this.points("nextTests").sort((a, b) => rankOf(a) - rankOf(b))) {
      const at = (offset) => this.beside(test.route, test.route.nextTests.distance[test.i], offset),
        heads = [0, 1, 2, 3, 4].map((row) => at(OFFSETS.chainage - 10 - 19 * row));
      pins.push({ rank: rankOf(test), foot: at(0), head: heads.find(isFree) ?? heads[0] });
    }
    for (const { foot, head } of pins) strokeLine(pen, foot, head, colours.next_test, 1);
    for (const { rank, head } of pins.reverse()) {
      circle(pen, ...head, 9);
      fill(pen, colours.next_test);
      stroke(pen, "#fff", 1);
      Object.assign(pen, { font: `600 ${FONT}`, fillStyle: "#fff", textAlign: "center", textBaseline: "middle" });
      pen.fillText(rank, head[0], head[1] + 0.5);
    }
  }
}
