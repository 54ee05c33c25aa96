// The map: everything is painted on one canvas, and only what is in sight.

const ROAD_WIDTH = 8; // sizes are in pixels
const SHORTEST_RUN = 1.5;
const STRETCH_OFFSET = -11; // to the left
const SAMPLE_ROWS = { measured: 13, other_kind: 13, predicted: 22, not_mapped: 22 }; // to the right, when zoomed out
const PIN_OFFSETS = [38, 57, 76, 95, 114]; // a pin takes the first that is free
const TRUE_POSITIONS = 2.5; // metres to a pixel, below which samples are drawn where they were taken
const NAMED_SAMPLES = 1.2;

/** Converts between the map's metres and the canvas's pixels at one zoom. */
class Frame {
  constructor(map) {
    const crs = map.options.crs, zoom = crs.scale(map.getZoom()), corner = map.getPixelOrigin();
    const pixel = (east) => crs.transformation.transform(L.point(data.origin[0] + east, data.origin[1]), zoom);
    this.scale = (pixel(1e5).x - pixel(0).x) / 1e5;
    this.zero = pixel(0).subtract(corner);
    const centre = map.getCenter(), beside = map.unproject(map.project(centre).add([1, 0]));
    this.metresPerPixel = map.distance(centre, beside);
  }

  pixel([x, y]) {
    return [this.zero.x + x * this.scale, this.zero.y - y * this.scale];
  }

  metres({ x, y }) {
    return [(x - this.zero.x) / this.scale, (this.zero.y - y) / this.scale];
  }

  box(corner, opposite) {
    const [west, north] = this.metres(corner), [east, south] = this.metres(opposite);
    return [west, south, east, north];
  }

  /** The unit vector to the right of a route, smoothed over a few pixels. */
  rightOf(route, distance) {
    const reach = 14 * this.metresPerPixel;
    const [x0, y0] = route.pointAt(distance - reach), [x1, y1] = route.pointAt(distance + reach);
    const length = Math.hypot(x1 - x0, y1 - y0) || 1;
    return [(y1 - y0) / length, (x1 - x0) / length];
  }

  beside(route, distance, offset) {
    const [x, y] = this.pixel(route.pointAt(distance)), [dx, dy] = this.rightOf(route, distance);
    return [x + dx * offset, y + dy * offset];
  }

  line(route, from, to, offset = 0) {
    if (!offset) return route.line(from, to, 2 * this.metresPerPixel).map((point) => this.pixel(point));
    const pieces = Math.ceil((to - from) / this.metresPerPixel / 4) || 1;
    return Array.from({ length: pieces + 1 }, (_, i) => this.beside(route, from + ((to - from) * i) / pieces, offset));
  }
}

// Leaflet's canvas renderer sizes, moves and clears the canvas; `_draw` is where it would paint its own paths.
const PaintedCanvas = L.Canvas.extend({
  _draw() {
    this.options.paint(this._ctx, this._bounds);
  },
  repaint() {
    this._redraw();
  },
});

class Plan {
  /** `state` holds what the reader has chosen: view, tab and selection. */
  constructor(map, state) {
    Object.assign(this, { map, state, parts: [], marks: [] });
    this.canvas = new PaintedCanvas({ padding: 0.4, paint: (pen, bounds) => this.paint(pen, bounds) });
    const icon = L.divIcon({ className: "map-cursor", iconSize: [16, 16] });
    this.cursor = L.marker([0, 0], { icon, interactive: false, keyboard: false });
    this.fitAll();
    const closest = map.options.crs.infinite ? 4 : 21;
    map.setMinZoom(map.getZoom() - 4).setMaxZoom(closest).addLayer(this.canvas);
    this.canvas.repaint();
  }

  latLng([x, y]) {
    return this.map.options.crs.unproject(L.point(x + data.origin[0], y + data.origin[1]));
  }

  /** Zoom to some [route, from, to] lengths. */
  fit(lengths) {
    const points = lengths.flatMap(([route, from, to]) => route.line(from, to, (to - from) / 200));
    const bounds = L.latLngBounds(points.map((point) => this.latLng(point)));
    this.map.fitBounds(bounds, { padding: [this.map.getSize().x > 500 ? 70 : 48, 44], animate: false });
  }

  fitAll() {
    this.fit(routes.map((route) => [route, 0, route.length]));
  }

  /** The first and last distance of a route that are in sight, or null. */
  inSight(route) {
    const { map } = this, corners = [[0, 0], map.getSize()].map((point) => map.containerPointToLayerPoint(point));
    const parts = route.inside(new Frame(map).box(...corners));
    return parts.length ? [parts[0][0], parts[parts.length - 1][1]] : null;
  }

  /** The place on a road that a pointer means, with the samples there, or null. */
  placeAt(point) {
    const { frame } = this, gap = (mark) => Math.hypot(mark.x - point.x, mark.y - point.y);
    const mark = this.marks.filter((each) => gap(each) < 7).sort((a, b) => gap(a) - gap(b) || b.order - a.order)[0];
    if (mark) return { route: mark.route, distance: mark.route.samples.distance[mark.i], sample: mark.i };
    const places = this.parts.map(([route, from, to]) => ({ route, ...route.nearest(frame.metres(point), from, to) }));
    return places.filter((place) => place.gap * frame.scale < 28).sort((a, b) => a.gap - b.gap)[0] ?? null;
  }

  showCursor(place) {
    if (place) this.cursor.setLatLng(this.latLng(place.route.pointAt(place.distance))).addTo(this.map);
    else this.cursor.remove();
  }

  paint(pen, bounds) {
    const frame = (this.frame = new Frame(this.map)), box = frame.box(bounds.min, bounds.max);
    this.parts = routes.flatMap((route) => route.inside(box).map((part) => [route, ...part]));
    // A network seen whole is too crowded for anything but the roads.
    const pixels = this.parts.reduce((sum, [, from, to]) => sum + (to - from) / frame.metresPerPixel, 0);
    const size = bounds.getSize(), crowded = this.parts.length > 3 && pixels > (size.x * size.y) / 400;
    const labels = new Labels(pen);
    this.marks = [];

    this.paintSelection(pen);
    this.paintRoads(pen, crowded ? 3 : ROAD_WIDTH);
    if (routes.length > 1) this.paintNames(labels);
    if (!crowded) {
      this.paintStretches(pen);
      this.paintSamples(pen);
      if (this.state.tab === "sections") this.paintSections(pen, labels);
      this.paintChainage(pen, labels);
      if (frame.metresPerPixel < NAMED_SAMPLES) this.paintSampleNames(labels);
    }
    if (this.state.tab === "next-tests") this.paintNextTests(pen);
    this.state.painted(frame.metresPerPixel > TRUE_POSITIONS, crowded);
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
    const { frame, state: { view } } = this;
    const known = [], unknown = [], ofGrade = view.colours.map(() => []), onFill = [];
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
    for (let grade = ofGrade.length - 1; grade >= 0; grade--) strokeLines(pen, ofGrade[grade], view.colours[grade], width);
  }

  paintStretches(pen) {
    const lines = { possible: [], likely: [] }, least = SHORTEST_RUN * this.frame.metresPerPixel;
    for (const [route, from, to] of this.parts) {
      eachLength(route.stretches, from, to, (start, end, i) => {
        lines[route.stretches.level[i]].push(this.frame.line(route, start, Math.max(end, start + least), STRETCH_OFFSET));
      });
    }
    strokeLines(pen, lines.possible, colours.possible, 2.5);
    strokeLines(pen, lines.likely, colours.likely, 4.5);
  }

  paintSamples(pen) {
    const { frame } = this, inRows = frame.metresPerPixel > TRUE_POSITIONS;
    const marks = this.parts.flatMap(([route, from, to]) =>
      pointsBetween(route.samples, from, to).map((i) => {
        const { x, y, distance, shownAs } = route.samples;
        const at = inRows ? frame.beside(route, distance[i], SAMPLE_ROWS[shownAs[i]]) : frame.pixel([x[i], y[i]]);
        return { route, i, x: at[0], y: at[1] };
      }));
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
    const { frame } = this, end = frame.beside(route, distance, far);
    if (near !== far) strokeLines(pen, [[frame.beside(route, distance, near), end]], colour, 1);
    if (text) labels.add(text, end, frame.rightOf(route, distance).map((part) => part * Math.sign(far)), colour, bold);
  }

  paintChainage(pen, labels) {
    const { metresPerPixel } = this.frame;
    for (const [route, from, to] of this.parts) {
      for (const { distance, text } of equations(route, from, to)) {
        this.tick(pen, labels, route, distance, [8, -36], text, colours.ink, true);
      }
      if (route.length < 40 * metresPerPixel) continue;
      const ends = [0, route.length].filter((end) => end >= from && end <= to + 0.01);
      const marks = ends.map((distance) => ({ distance, text: chainageText(route, distance) }));
      for (const { distance, text } of [...marks, ...roundChainages(route, from, to, 80 * metresPerPixel)]) {
        this.tick(pen, labels, route, distance, [-5, -20], text, colours.muted);
      }
    }
  }

  paintNames(labels) {
    for (const [route, from, to] of this.parts) {
      this.tick(null, labels, route, (from + to) / 2, [30, 30], route.name, colours.accent, true);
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
      pointsBetween(route.nextTests, from, to).map((i) => [route.nextTests.rank[i], route, route.nextTests.distance[i]]));
    const pins = [], isFree = ([x, y]) => pins.every(({ head }) => Math.hypot(head[0] - x, head[1] - y) > 18);
    for (const [rank, route, distance] of tests.sort((a, b) => a[0] - b[0])) {
      const heads = PIN_OFFSETS.map((offset) => this.frame.beside(route, distance, offset));
      pins.push({ rank, foot: this.frame.beside(route, distance, 0), head: heads.find(isFree) ?? heads[0] });
    }
    strokeLines(pen, pins.map(({ foot, head }) => [foot, head]), colours.next_test, 1);
    for (const { rank, head: [x, y] } of pins.reverse()) {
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
