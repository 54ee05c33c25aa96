// Routes and their strips. Distances are metres from the start of a route.

const UNSAMPLED = 1,
  HIGH_FILL = 2,
  TESTED = 4; // bits of steps.ground
const NOT_KNOWN = -1; // the grade of unsampled ground

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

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

/** The rows of a table of `details` that apply to a place or a length. One that only touches a length is not in it. */
function rowsOver(table, { route, strip, from, to }) {
  const touch = to > from ? 0.02 : -0.02;
  const onStrip = (i) => table.route[i] === route.number && (!strip || [-1, strip.number].includes(table.strip[i]));
  return rowsWhere(table, (i) => onStrip(i) && table.from[i] < to - touch && table.to[i] > from + touch);
}

/** A route, and the points on it. */
class Route {
  constructor(number, tables) {
    Object.assign(this, data.routes[number], tables, { number });
    this.spacing = this.length / (this.vertices.count - 1);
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
      parts.at(-1)[1] = (i + 1) * this.spacing;
      last = i;
    }
    return parts;
  }

  /** The row of a table of lengths that holds a distance, or -1. */
  rowAt(table, distance) {
    const inside = clamp(distance, 0, this.length - 0.02),
      i = firstAbove(table.to, inside);
    return i < table.count && table.from[i] <= inside ? i : -1;
  }

  /** The strip of this number, or the first if the route has no such strip. */
  strip(number) {
    return this.strips.find((strip) => strip.number === number) ?? this.strips[0];
  }
}

/** The profile and design of one strip of a route. A road that is not split has one, with no name. */
class Strip {
  constructor(route, number, tables) {
    Object.assign(this, tables, { route, number, name: data.strips[number] });
    this.steps.from = this.steps.to.map((_, i) => this.steps.to[i - 1] ?? 0);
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
      const grade = unsampled ? NOT_KNOWN : lowest(this.steps[view.column], first, end);
      if (runs.at(-1)?.grade === grade) runs.at(-1).to = finish;
      else runs.push({ from: start, to: finish, grade });
    });
    return runs;
  }

  /** The lengths on high fill, as [from, to] pairs. */
  highFill(from, to) {
    const parts = [];
    eachLength(this.steps, from, to, (start, end, i) => {
      if (!(this.steps.ground[i] & HIGH_FILL)) return;
      if (parts.at(-1)?.[1] === start) parts.at(-1)[1] = end;
      else parts.push([start, end]);
    });
    return parts;
  }
}

const routes = (() => {
  const [ofRoutes, ofStrips] = [data.ofRoutes, data.ofStrips].map((tables) => mapValues(tables, unpackGroups));
  const group = (tables, number) => mapValues(tables, (groups) => groups[number]);
  return data.routes.map((_, number) => {
    const route = new Route(number, group(ofRoutes, number));
    route.strips = data.strips
      .map((_, strip) => new Strip(route, strip, group(ofStrips, number * data.strips.length + strip)))
      .filter((strip) => strip.steps.count);
    return route;
  });
})();
