// The packed data, and the routes made from it. Distances are metres from the start of a route.

const data = JSON.parse(document.getElementById("data").textContent);
const colours = data.colours;
const UNSAMPLED = 1,
  HIGH_FILL = 2,
  TESTED = 4; // bits of steps.ground
const NOT_KNOWN = -1; // the grade of unsampled ground

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function unpack(column) {
  if (column.base64 === undefined) return column;
  const text = atob(column.base64),
    bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const types = {
    u1: Uint8Array,
    u2: Uint16Array,
    u4: Uint32Array,
    i4: Int32Array,
    f4: Float32Array,
    f8: Float64Array,
  };
  const numbers = new types[column.kind](bytes.buffer);
  if (column.texts) return Array.from(numbers, (code) => column.texts[code]);
  return column.unit === 1 ? numbers : new Float64Array(numbers).map((number) => number * column.unit);
}

/** A table for each route. `route` holds the number of rows on each. */
function splitByRoute({ route: counts, ...packed }) {
  const columns = Object.entries(packed).map(([name, column]) => [name, unpack(column)]);
  let end = 0;
  return data.routes.map((_, number) => {
    const count = counts[number] ?? 0;
    end += count;
    return { count, ...Object.fromEntries(columns.map(([name, values]) => [name, values.slice(end - count, end)])) };
  });
}

/** The position of the first of the rising values that is above `value`. */
function firstAbove(values, value) {
  let low = 0,
    high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Visit the rows of a table of lengths that lie partly between two distances. */
function eachLength(table, from, to, visit) {
  for (let i = firstAbove(table.to, from); i < table.count && table.from[i] <= to; i++) {
    visit(Math.max(table.from[i], from), Math.min(table.to[i], to), i);
  }
}

/** The rows of a table of points that lie between two distances. */
function pointsBetween(table, from, to) {
  const first = firstAbove(table.distance, from - 0.5);
  return Array.from({ length: firstAbove(table.distance, to + 0.5) - first }, (_, i) => first + i);
}

class Route {
  constructor(number, tables) {
    Object.assign(this, data.routes[number], { number });
    for (const [name, ofRoutes] of Object.entries(tables)) this[name] = ofRoutes[number];
    this.spacing = this.length / (this.vertices.count - 1);
    this.steps.from = this.steps.to.map((_, i) => this.steps.to[i - 1] ?? 0);
  }

  /** Map coordinates, in metres from the origin. */
  pointAt(distance) {
    const { x, y, count } = this.vertices,
      along = clamp(distance / this.spacing, 0, count - 1);
    const i = Math.min(Math.floor(along), count - 2),
      part = along - i;
    return [x[i] + part * (x[i + 1] - x[i]), y[i] + part * (y[i + 1] - y[i])];
  }

  /** The points of the centreline between two distances, about `apart` metres from each other or closer. */
  line(from, to, apart = 0) {
    const points = [this.pointAt(from)],
      stride = Math.max(1, Math.floor(apart / this.spacing)) * this.spacing;
    for (let at = (Math.floor(from / stride) + 1) * stride; at < to; at += stride) points.push(this.pointAt(at));
    return [...points, this.pointAt(to)];
  }

  /** The distance along the route that is nearest to a point, and the gap to it. */
  nearest([px, py], from, to) {
    const { x, y, count } = this.vertices,
      last = Math.min(Math.ceil(to / this.spacing), count - 1);
    let distance = from,
      least = Infinity;
    for (let i = Math.floor(from / this.spacing); i < last; i++) {
      const dx = x[i + 1] - x[i],
        dy = y[i + 1] - y[i];
      const part = clamp(((px - x[i]) * dx + (py - y[i]) * dy) / (dx * dx + dy * dy), 0, 1);
      const squared = (x[i] + part * dx - px) ** 2 + (y[i] + part * dy - py) ** 2;
      if (squared < least) [least, distance] = [squared, (i + part) * this.spacing];
    }
    return { distance, gap: Math.sqrt(least) };
  }

  /** The lengths of the route that cross a box, as [from, to] pairs. */
  inside([west, south, east, north]) {
    const { x, y, count } = this.vertices,
      parts = [];
    for (let i = 0, last = -2; i < count - 1; i++) {
      if (Math.max(x[i], x[i + 1]) < west || Math.min(x[i], x[i + 1]) > east) continue;
      if (Math.max(y[i], y[i + 1]) < south || Math.min(y[i], y[i + 1]) > north) continue;
      if (last < i - 1) parts.push([i * this.spacing, 0]);
      parts[parts.length - 1][1] = (i + 1) * this.spacing;
      last = i;
    }
    return parts;
  }

  /** The row of a table of lengths that holds a distance, or -1. */
  rowAt(table, distance) {
    const i = firstAbove(table.to, Math.min(distance, this.length - 0.02));
    return i < table.count && table.from[i] <= distance ? i : -1;
  }

  /** Visit groups of steps at least `shortest` long. None mixes unsampled ground with other ground. */
  eachGroup(from, to, shortest, visit) {
    const { steps } = this;
    for (let first = firstAbove(steps.to, from); first < steps.count && steps.from[first] < to;) {
      const unsampled = steps.ground[first] & UNSAMPLED,
        enough = steps.from[first] + shortest;
      let end = first + 1;
      while (end < steps.count && steps.to[end - 1] < enough && (steps.ground[end] & UNSAMPLED) === unsampled) end++;
      visit(Math.max(steps.from[first], from), Math.min(steps.to[end - 1], to), first, end, unsampled);
      first = end;
    }
  }

  /** Lengths of one colour. Where steps are too short to see, a length has the grade of its weakest. */
  runs(view, from, to, shortest) {
    const runs = [];
    this.eachGroup(from, to, shortest, (start, finish, first, end, unsampled) => {
      const grade = unsampled ? NOT_KNOWN : lowest(this.steps[view.column], first, end),
        last = runs[runs.length - 1];
      if (last?.grade === grade) last.to = finish;
      else runs.push({ from: start, to: finish, grade });
    });
    return runs;
  }

  /** The lengths on high fill, as [from, to] pairs. */
  highFill(from, to) {
    const parts = [];
    eachLength(this.steps, from, to, (start, end, i) => {
      if (!(this.steps.ground[i] & HIGH_FILL)) return;
      if (parts[parts.length - 1]?.[1] === start) parts[parts.length - 1][1] = end;
      else parts.push([start, end]);
    });
    return parts;
  }
}

function lowest(values, first = 0, end = values.length) {
  let result = Infinity;
  for (let i = first; i < end; i++) if (values[i] < result) result = values[i];
  return result;
}

function highest(values, first = 0, end = values.length) {
  let result = -Infinity;
  for (let i = first; i < end; i++) if (values[i] > result) result = values[i];
  return result;
}

const routes = (() => {
  const names = ["vertices", "pieces", "steps", "samples", "stretches", "sections", "nextTests"];
  const tables = Object.fromEntries(names.map((name) => [name, splitByRoute(data[name])]));
  return data.routes.map((_, number) => new Route(number, tables));
})();
