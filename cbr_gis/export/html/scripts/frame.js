/** Converts between the map's metres and the canvas's pixels at one zoom. */
class Frame {
  constructor(map) {
    const crs = map.options.crs,
      zoom = crs.scale(map.getZoom()),
      corner = map.getPixelOrigin();
    const pixel = (east) => crs.transformation.transform(L.point(data.origin[0] + east, data.origin[1]), zoom);
    this.scale = (pixel(1e5).x - pixel(0).x) / 1e5;
    this.zero = pixel(0).subtract(corner);
    const centre = map.getCenter(),
      beside = map.unproject(map.project(centre).add([1, 0]));
    this.metresPerPixel = map.distance(centre, beside);
  }

  pixel([x, y]) {
    return [this.zero.x + x * this.scale, this.zero.y - y * this.scale];
  }

  metres({ x, y }) {
    return [(x - this.zero.x) / this.scale, (this.zero.y - y) / this.scale];
  }

  box(corner, opposite) {
    const [west, north] = this.metres(corner),
      [east, south] = this.metres(opposite);
    return [west, south, east, north];
  }

  /** The unit vector to the right of a route, smoothed so that a line `offset` pixels away makes no loops. */
  rightOf(route, distance, offset = 0) {
    const reach = Math.max(14, Math.abs(offset)) * this.metresPerPixel;
    const [x0, y0] = route.pointAt(distance - reach),
      [x1, y1] = route.pointAt(distance + reach);
    const length = Math.hypot(x1 - x0, y1 - y0) || 1;
    return [(y1 - y0) / length, (x1 - x0) / length];
  }

  beside(route, distance, offset) {
    const [x, y] = this.pixel(route.pointAt(distance)),
      [dx, dy] = this.rightOf(route, distance, offset);
    return [x + dx * offset, y + dy * offset];
  }

  line(route, from, to, offset = 0) {
    if (!offset) return route.line(from, to, 2 * this.metresPerPixel).map((point) => this.pixel(point));
    const pieces = Math.ceil((to - from) / this.metresPerPixel / 4) || 1;
    return Array.from({ length: pieces + 1 }, (_, i) => this.beside(route, from + ((to - from) * i) / pieces, offset));
  }
}
