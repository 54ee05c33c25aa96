// The map: what is in sight, and what the pointer is on.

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
    this.map = map;
    const paint = (pen, bounds) => {
      this.picture = new Picture(new Frame(map), bounds, state);
      this.picture.paint(pen);
    };
    this.canvas = new PaintedCanvas({ padding: 0.4, paint });
    const icon = L.divIcon({ className: "map-cursor", iconSize: [16, 16] });
    this.cursor = L.marker([0, 0], { icon, interactive: false, keyboard: false });
    const [furthest, closest] = map.options.crs.infinite ? [-14, 4] : [0, 21]; // a local grid, or the earth
    map.invalidateSize().setMinZoom(furthest).setMaxZoom(closest);
    this.fitAll();
    map.addLayer(this.canvas);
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
    this.zoomOfAll = this.map.getZoom();
  }

  /** Follow a change in the size of the window or the paper. */
  resize() {
    const showedAll = this.map.getZoom() === this.zoomOfAll;
    this.map.invalidateSize();
    if (showedAll) this.fitAll();
  }

  /** The first and last distance of a route that are in sight, or null. */
  inSight(route) {
    const { map } = this,
      corners = [[0, 0], map.getSize()].map((point) => map.containerPointToLayerPoint(point));
    const parts = route.inside(new Frame(map).box(...corners));
    return parts.length ? [parts[0][0], parts[parts.length - 1][1]] : null;
  }

  /** The place on a road that a pointer means, with the samples there, or null. */
  placeAt(point) {
    const { frame, marks, parts } = this.picture,
      gap = (mark) => Math.hypot(mark.x - point.x, mark.y - point.y);
    const mark = marks.filter((each) => gap(each) < 7).sort((a, b) => gap(a) - gap(b) || b.order - a.order)[0];
    if (mark) return { route: mark.route, distance: mark.route.samples.distance[mark.i], sample: mark.i };
    const places = parts.map(([route, from, to]) => ({ route, ...route.nearest(frame.metres(point), from, to) }));
    return places.filter((place) => place.gap * frame.scale < 28).sort((a, b) => a.gap - b.gap)[0] ?? null;
  }

  showCursor(place) {
    if (place) this.cursor.setLatLng(this.latLng(place.route.pointAt(place.distance))).addTo(this.map);
    else this.cursor.remove();
  }
}
