// Joins the map, the long section, the schedules and the controls.

const SHORTEST_ZOOM = 400; // metres of road
const element = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

document.documentElement.classList.add("scripted");
const map = map_corridor;
map.attributionControl.setPrefix(false);

const state = {
  view: data.views[0],
  tab: "stretches",
  selection: null,
  tilesFailed: false,
  noteScale(note) {
    element("map-note").textContent = this.tilesFailed ? "The base map did not load. It needs a network." : note;
  },
};
const plan = new Plan(map, state);
const section = new LongSection(element("section"), element("section-cursor"), state);

/** Show in the long section what the map has in sight: of this route if it can, else of another. */
function followMap(preferred = section.route ?? routes[0]) {
  const route = [preferred, ...routes].find((each) => plan.inSight(each)) ?? preferred;
  section.show(route, ...(plan.inSight(route) ?? [0, route.length]));
  if (element("route")) element("route").value = route.number;
}

function zoomTo(route, from, to) {
  const margin = Math.max(0, SHORTEST_ZOOM - (to - from)) / 2;
  plan.fit([[route, Math.max(0, from - margin), Math.min(route.length, to + margin)]]);
  followMap(route);
}

function point(place, pointer) {
  if (place && place.route !== section.route) followMap(place.route);
  plan.showCursor(place);
  section.showCursor(place?.distance);
  showReadout(element("readout"), place, pointer);
}

function select(row) {
  all("tbody.chosen").forEach((each) => each.classList.remove("chosen"));
  state.selection = null;
  if (row) {
    const [number, from, to] = row.dataset.at.split(" ").map(Number),
      route = routes[number];
    row.classList.add("chosen");
    if (state.tab !== "quantities") state.selection = { route, from, to };
    zoomTo(route, from, to);
    document.querySelector(".plan").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  plan.canvas.repaint();
}

function linkMap() {
  let moving = false;
  map.on("movestart", () => {
    moving = true;
    point(null);
  });
  map.on("moveend", () => {
    moving = false;
    followMap();
  });
  map.on("mousemove click", (event) => moving || point(plan.placeAt(event.layerPoint), event.originalEvent));
  map.on("mouseout", () => point(null));
  addEventListener("scroll", () => point(null));
  const resize = () => {
    plan.resize();
    followMap();
  };
  new ResizeObserver(resize).observe(map.getContainer());
  matchMedia("print").addEventListener("change", resize);
}

function linkSection() {
  const { canvas } = section;
  let dragStart = null;
  const follow = (event) => {
    point(section.placeAt(event.offsetX, event.offsetY), event);
    if (dragStart !== null) section.showCursor(section.distanceAt(dragStart), section.distanceAt(event.offsetX));
  };
  canvas.addEventListener("pointermove", follow);
  canvas.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse") dragStart = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
    follow(event);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (dragStart !== null && Math.abs(event.offsetX - dragStart) > 6) {
      zoomTo(section.route, ...[dragStart, event.offsetX].map((x) => section.distanceAt(x)).sort((a, b) => a - b));
    }
    dragStart = null;
  });
  // A finger leaves when it lifts, and the reader has yet to read the box.
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && point(null));
}

function linkSchedules() {
  const schedules = document.querySelector(".schedules"),
    tabs = all("[role=tab]");
  const chooseRow = ({ target }) => target.closest("[data-at]") && select(target.closest("[data-at]"));
  schedules.addEventListener("click", chooseRow);
  schedules.addEventListener("keydown", (event) => event.key === "Enter" && chooseRow(event));
  for (const tab of tabs) {
    tab.addEventListener("click", () => {
      state.tab = tab.getAttribute("aria-controls");
      tabs.forEach((each) => each.setAttribute("aria-selected", each === tab));
      all(".schedule").forEach((each) => each.classList.toggle("chosen", each.id === state.tab));
      select(null);
    });
  }
}

function linkControls() {
  document.querySelector(".switch").addEventListener("change", ({ target }) => {
    state.view = data.views[target.value];
    all(".classes").forEach((legend, number) => (legend.hidden = number !== Number(target.value)));
    plan.canvas.repaint();
    section.paint();
  });
  element("whole").addEventListener("click", () => {
    plan.fitAll();
    select(null);
  });
  element("route")?.addEventListener("change", ({ target }) =>
    zoomTo(routes[target.value], 0, routes[target.value].length),
  );

  const noteTiles = (failed) => {
    if (state.tilesFailed === failed) return;
    state.tilesFailed = failed;
    plan.canvas.repaint();
  };
  baseMaps.forEach((layer) => layer.on({ tileerror: () => noteTiles(true), tileload: () => noteTiles(false) }));
  element("base-map")?.addEventListener("change", ({ target }) => {
    baseMaps.forEach((layer) => layer.remove());
    noteTiles(false);
    baseMaps[target.value]?.addTo(map);
  });
}

followMap();
linkMap();
linkSection();
linkSchedules();
linkControls();
