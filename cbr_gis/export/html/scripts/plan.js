// The map: what is in sight, and what the pointer is on.

const CANVAS_MARGIN = 0.4; // of the map's size, painted beyond each edge so that a drag uncovers no blank

/** Converts between the map's metres and the canvas's pixels at one zoom. */
class Frame {
  constructor(map) {
    const crs = map.options.crs,
      zoom = crs.scale(map.getZoom()),
      corner = map.getPixelOrigin();
    const pixel = (east) => crs.transformation.transform(L.point(data.origin[0] + east, data.origin[1]), zoom);
    this.scale = (pixel(1e5).x - pixel(0).x) / 1e5;
    this.zero = pixel(0).subtract(corner);
    this.corners = [[0, 0], map.getSize()].map((point) => map.containerPointToLayerPoint(point));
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

  /** The first and last distance of a route that are in sight, or null. */
  inSight(route) {
    const parts = route.inside(this.box(...this.corners));
    return parts.length ? [parts[0][0], parts.at(-1)[1]] : null;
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

/** A canvas that is painted afresh after each move of the map, and stretched during a zoom. */
class PaintedLayer extends L.Layer {
  constructor(paint) {
    super();
    Object.assign(this, { paint, canvas: L.DomUtil.create("canvas", "leaflet-zoom-animated") });
  }

  onAdd(map) {
    this.map = map;
    this.getPane().append(this.canvas);
    this.repaint();
  }

  getEvents() {
    return {
      moveend: () => this.repaint(),
      zoom: () => this.stretch(this.map.getCenter(), this.map.getZoom()),
      zoomanim: ({ center, zoom }) => this.stretch(center, zoom),
    };
  }

  repaint() {
    const { map, canvas } = this,
      margin = map.getSize().multiplyBy(CANVAS_MARGIN).round();
    const corner = map.containerPointToLayerPoint(margin.multiplyBy(-1)).round(),
      size = map.getSize().add(margin).add(margin);
    Object.assign(this, { corner: corner.add(map.getPixelOrigin()), zoom: map.getZoom() });
    Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
    L.DomUtil.setPosition(canvas, corner);
    const pen = penFor(canvas, size.x, size.y, 2);
    pen.translate(-corner.x, -corner.y);
    this.paint(pen, L.bounds(corner, corner.add(size)));
  }

  stretch(centre, zoom) {
    const { map } = this,
      scale = map.getZoomScale(zoom, this.zoom);
    const fromCentre = this.corner.multiplyBy(scale).subtract(map.project(centre, zoom));
    L.DomUtil.setTransform(
      this.canvas,
      map.containerPointToLayerPoint(map.getSize().divideBy(2)).add(fromCentre),
      scale,
    );
  }
}

class Plan {
  /** `state` holds what the reader has chosen. `note` is the element that explains the picture. */
  constructor(container, note, state) {
    const [crs, minZoom, maxZoom] = data.onEarth ? [L.CRS.EPSG3857, 0, 21] : [L.CRS.Simple, -14, 4];
    const map = L.map(container, { crs, minZoom, maxZoom, zoomSnap: 0, wheelPxPerZoomLevel: 40, trackResize: false });
    map.attributionControl.setPrefix(false);
    const metric = data.units.length.size === 1;
    if (!data.straight) L.control.scale({ metric, imperial: !metric }).addTo(map);

    const icon = L.divIcon({ className: "map-cursor", iconSize: [16, 16] });
    Object.assign(this, { map, cursor: L.marker([0, 0], { icon, interactive: false, keyboard: false }) });
    this.layer = new PaintedLayer((pen, bounds) => {
      this.picture = new Picture(new Frame(map), bounds, state);
      this.picture.paint(pen);
      note.textContent = this.tilesFailed ? "The base map did not load. It needs a network." : this.picture.note;
    });
    this.fit(Plan.whole(routes));
    map.addLayer(this.layer);
    map.on("movestart", () => (this.fitted = null));
  }

  static whole(chosen) {
    return chosen.map((route) => [route, 0, route.length]);
  }

  latLng([x, y]) {
    return this.map.options.crs.unproject(L.point(x + data.origin[0], y + data.origin[1]));
  }

  /** Zoom to some [route, from, to] lengths. */
  fit(lengths) {
    const points = lengths.flatMap(([route, from, to]) => route.line(from, to, (to - from) / 200));
    const bounds = L.latLngBounds(points.map((point) => this.latLng(point))),
      { x, y } = this.map.getSize();
    const padding = [Math.min(70, x / 7), Math.min(OFFSETS.section + 20, y / 5)];
    this.map.fitBounds(bounds, { padding, animate: false });
    this.fitted = lengths;
  }

  /** Follow a change in the size of the window or the paper. */
  resize() {
    const { fitted } = this;
    this.map.invalidateSize();
    if (fitted) this.fit(fitted);
  }

  /** Show one of `data.baseMaps`, or none. Until then, no tile is asked for. */
  showBaseMap(baseMap) {
    const noteFailure = (failed) => {
      if (this.tilesFailed === failed) return;
      this.tilesFailed = failed;
      this.layer.repaint();
    };
    this.tiles?.remove();
    noteFailure(false);
    this.tiles =
      baseMap &&
      L.tileLayer(baseMap.address, { attribution: baseMap.credit, maxNativeZoom: baseMap.deepest, maxZoom: 22 });
    this.tiles?.on({ tileerror: () => noteFailure(true), tileload: () => noteFailure(false) }).addTo(this.map);
  }

  /** The place on a road that a pointer means, with the sample or hole there, or null. */
  placeAt(point, reach) {
    const { frame, samples, holes, parts } = this.picture;
    const sample = markNear(samples, point.x, point.y, reach);
    if (sample) return placeOfSample(sample);
    const { route, i } = markNear(holes, point.x, point.y, reach) ?? {};
    if (route) return { route, distance: route.holes.distance[i], hole: route.holes.number[i] };
    const places = parts.map(([route, from, to]) => ({ route, ...route.nearest(frame.metres(point), from, to) }));
    return places.filter((place) => place.gap * frame.scale < 4 * reach).sort((a, b) => a.gap - b.gap)[0] ?? null;
  }

  showCursor(place) {
    if (place) this.cursor.setLatLng(this.latLng(place.route.pointAt(place.distance))).addTo(this.map);
    else this.cursor.remove();
  }
}
