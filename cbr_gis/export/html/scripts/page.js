// What the reader has chosen, and the moves that keep the map, the long section and the schedules in step.

const SHORTEST_ZOOM = 100,
  AROUND_A_PLACE = 400; // metres of road

document.documentElement.classList.add("scripted");

/** With no `route`, the schedules list them all and the long section follows the map. */
const state = {
  view: data.views[0],
  tab: "design_sections",
  route: null,
  strip: data.weakestStrip,
  selection: null,
  hole: -1,
  pointer: "mouse",
};
const plan = new Plan(element("map"), element("map-note"), state),
  { map } = plan;
const section = new LongSection(element("section"));
const readout = new Readout(element("readout"));
const holePanel = new HolePanel(element("holes"), () => select(null));
const schedules = new Schedules(element("schedules"), { tab: chooseTab, row: chooseRow });

/** Whether the panel of holes has room beside the map. Otherwise it would cover it. */
const isWide = () => getComputedStyle(element("holes")).position !== "fixed";

function showSection(route, from, to) {
  const strip = route.strip(state.strip);
  section.show(strip, from, to);
  element("section-name").textContent = routeText(route);
  if (element("strip")) element("strip").value = strip.number;
}

/** Show in the long section what the map has in sight: of the same route if it can, or if that was chosen. */
function followMap(preferred = section.route ?? routes[0]) {
  const frame = new Frame(map),
    route = state.route ?? [preferred, ...routes].find((each) => frame.inSight(each)) ?? preferred;
  showSection(route, ...(frame.inSight(route) ?? [0, route.length]));
}

/** A length that is long enough to draw, moved to lie within its route. */
function within(route, from, to) {
  const length = Math.min(Math.max(to - from, SHORTEST_ZOOM), route.length);
  const first = clamp((from + to - length) / 2, 0, route.length - length);
  return [first, first + length];
}

function zoomTo(route, from, to) {
  const length = within(route, from, to);
  plan.fit([[route, ...length]]);
  showSection(route, ...length);
}

function zoomAround({ route, from, to }) {
  const margin = Math.max((AROUND_A_PLACE - (to - from)) / 2, (to - from) / 10);
  zoomTo(route, from - margin, to + margin);
}

function chooseRoute(route) {
  state.route = route;
  if (element("route")) element("route").value = route?.number ?? "";
  schedules.showRoute(route);
}

/** The reader went to a place on purpose. If one route is chosen and this is on another, the choice follows. */
function visit(route) {
  if (state.route && state.route !== route) chooseRoute(route);
  if (section.route !== route) followMap(route);
}

/** Mark a place, or the length from it to `to`, on the map and the long section. */
function showCursors(place, to = place?.distance) {
  const cursor = element("section-cursor"),
    from = place?.distance;
  plan.showCursor(place);
  cursor.hidden = place?.route !== section.route || from < section.from - 1 || from > section.to + 1;
  if (!cursor.hidden)
    Object.assign(cursor.style, { left: `${section.x(from)}px`, width: `${section.x(to) - section.x(from)}px` });
}

async function read(place, pointer, actions) {
  await detailsRead;
  showCursors(place);
  if (place) readout.show(place, pointer, actions);
  else readout.hide();
}

/** Highlight a place or a length, and list its holes or show the log of one. */
async function select(extent, hole = -1) {
  Object.assign(state, { selection: extent, hole });
  if (!extent && hole < 0) schedules.mark(null);
  await detailsRead;
  plan.layer.repaint();
  holePanel.show(extent, hole);
  if (isWide()) schedules.marked?.scrollIntoView({ block: "nearest" }); // the panel has taken room from the rows
}

/** A click or a tap on the map or the long section. */
async function pick(place, pointer) {
  await detailsRead;
  if (!place) return read(null);
  const { route, distance, sample, hole = details.samples.hole[sample] } = place;
  const more = () => select({ route, from: distance, to: distance }, hole);
  visit(route);
  schedules.mark(null);
  if (isWide() || state.pointer === "mouse") more();
  else select(null);
  if (state.pointer === "mouse") return;
  read(place, pointer, { more: () => read(null).then(more), close: () => read(null) });
}

/** Go to a place, a length or a hole that was chosen away from the map. */
function goTo(extent, hole) {
  if (extent) {
    visit(extent.route);
    state.strip = extent.strip?.number ?? state.strip;
    zoomAround(extent);
    element("plan").scrollIntoView({ block: isWide() ? "nearest" : "start" });
  }
  select(extent, hole);
}

/** Nothing, if the place is off the mapped road. */
function extentOf(route, from, to = from, strip = -1) {
  if (!route || Number.isNaN(from)) return null;
  return { route, from, to, strip: strip < 0 ? null : route.strip(strip) };
}

function chooseTab(tab) {
  state.tab = tab;
  select(null);
}

function chooseRow({ route, strip, from, to, hole }, remarks) {
  const extent = extentOf(routes[route], from, to, strip);
  // On a phone the row scrolls out of sight, so its remarks come along.
  if (extent || hole >= 0) goTo(extent && { ...extent, remarks: isWide() ? [] : remarks }, hole);
}

/** Go to one of some places, each with an `extent` and perhaps a `hole`. Asked for again, it goes to the next. */
function goToNext(places) {
  const { selection, hole: shown } = state;
  const current = places.findIndex(
    ({ extent, hole = -1 }) => hole === shown && extent?.route === selection?.route && extent?.from === selection?.from,
  );
  const first = places.findIndex(({ extent }) => extent?.route === section.route);
  const { extent, hole } = places[current < 0 ? Math.max(first, 0) : (current + 1) % places.length];
  schedules.mark(null);
  goTo(extent, hole);
  read(null).then(() => showCursors(extent && { route: extent.route, distance: extent.from }));
}

/** Go to a hole or a chainage, on the chosen route if there is one. Returns what the reader must be told. */
async function search(typed) {
  await detailsRead;
  const chainage = parseChainage(typed),
    { name, route, distance } = details.holes,
    searched = state.route ? [state.route] : routes;
  const holes = holesNamed(typed, state.route).map((hole) => ({
    hole,
    extent: extentOf(routes[route[hole]], distance[hole]),
  }));
  const places = searched.flatMap((each) => distancesAt(each, chainage).map((at) => ({ extent: extentOf(each, at) })));
  const gaps = searched.flatMap((each) =>
    equations(each, 0, each.length)
      .filter(({ back, ahead }) => back < chainage && chainage < ahead)
      .map(({ distance, text }) => ({ extent: extentOf(each, distance), text })),
  );
  // A bare number may be either. A hole of exactly that name is the likelier meaning.
  const named = holes.filter(({ hole }) => Number.isNaN(chainage) || name[hole] === typed);
  const found = [named, places, gaps].find((each) => each.length);
  if (found) goToNext(found);
  if (found === gaps) return `There is no ${formatChainage(chainage)}: chainage jumps at the equation ${gaps[0].text}.`;
  if (found) return "";
  const shown = section.route;
  if (Number.isNaN(chainage))
    return `No hole has that name, and it is not a chainage such as ${chainageText(shown, shown.length / 2)}.`;
  return `${formatChainage(chainage)} is not on the mapped road (${placeText(shown, 0, shown.length)}).`;
}

function resize() {
  const { route, from, to } = section,
    { fitted } = plan;
  plan.resize();
  if (fitted) showSection(route, from, to);
  else followMap();
}
