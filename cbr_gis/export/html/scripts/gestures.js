// Zooming the long section with a mouse or with fingers.

const SHORTEST_DRAG = 10; // pixels; less is a click or a tap

/**
 * A drag marks a length and zooms to it, and two fingers pinch.
 *
 * `on.mark(from, to)` follows a drag, `on.pinch(from, to)` a pinch, `on.zoom(from, to)` ends either, and
 * `on.pick(event)` is a click or tap.
 */
function watchGestures(section, on) {
  const { canvas } = section,
    held = new Map(); // each pointer that is down: its first and latest x, and its distance
  let pinched = false;
  const dragged = ({ start, x }) => Math.abs(x - start) > SHORTEST_DRAG;
  const marked = ({ distance, x }) => [distance, section.distanceAt(x)].sort((a, b) => a - b);

  canvas.addEventListener("pointerdown", ({ pointerId, offsetX, button }) => {
    if (button) return;
    if (!held.size) pinched = false;
    held.set(pointerId, { start: offsetX, x: offsetX, distance: section.distanceAt(offsetX) });
    canvas.setPointerCapture(pointerId);
  });
  canvas.addEventListener("pointermove", ({ pointerId, offsetX }) => {
    if (!held.has(pointerId)) return;
    held.get(pointerId).x = offsetX;
    const [first, second] = held.values();
    if (second) {
      pinched = true;
      // Each finger keeps hold of its distance.
      const length = (second.distance - first.distance) / (section.shareAt(second.x) - section.shareAt(first.x));
      const from = first.distance - section.shareAt(first.x) * length;
      if (length > 0 && length < Infinity) on.pinch(from, from + length);
    } else if (!pinched && dragged(first)) on.mark(...marked(first));
  });
  canvas.addEventListener("pointerup", (event) => {
    const pointer = held.get(event.pointerId);
    if (!held.delete(event.pointerId) || held.size) return;
    if (pinched) on.zoom(section.from, section.to);
    else if (dragged(pointer)) on.zoom(...marked(pointer));
    else on.pick(event);
  });
  canvas.addEventListener("pointercancel", ({ pointerId }) => held.delete(pointerId));
}
