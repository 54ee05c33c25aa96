// Links the pointer and the controls to the page's moves, and starts it.

const REACH = { mouse: 7, finger: 12 }; // pixels within which a pointer is on a mark

/** Only a mouse hovers. After a tap, browsers pretend that one has moved, and that must not wipe the reading. */
function linkHover(target, placeAt) {
  target.addEventListener(
    "pointermove",
    (event) => event.pointerType === "mouse" && !event.buttons && read(placeAt(event), event),
  );
  target.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && read(null));
}

function linkPointers() {
  const reach = () => (state.pointer === "mouse" ? REACH.mouse : REACH.finger);
  const onMap = (event) => plan.placeAt(map.mouseEventToLayerPoint(event), reach());
  const onSection = (event) => section.placeAt(event.offsetX, event.offsetY, reach());
  for (const name of ["pointerdown", "pointermove"])
    addEventListener(name, (event) => (state.pointer = event.pointerType), true);
  addEventListener("click", ({ target }) => target.closest("#map, #section, #readout") || readout.hide());
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    read(null);
    select(null);
  });

  linkHover(map.getContainer(), onMap);
  map.on("click", ({ originalEvent }) => pick(onMap(originalEvent), originalEvent));
  map.on("movestart resize", () => read(null));
  map.on("moveend", () => followMap());

  linkHover(section.canvas, onSection);
  watchGestures(section, {
    pick: (event) => pick(onSection(event), event),
    mark: (from, to) => {
      readout.hide();
      showCursors({ route: section.route, distance: from }, to);
    },
    pinch: (from, to) => {
      read(null);
      showSection(section.route, ...within(section.route, from, to));
    },
    zoom: (from, to) => zoomTo(section.route, from, to),
  });
}

function linkControls() {
  const onChange = (id, act) => element(id)?.addEventListener("change", ({ target }) => act(target.value));
  const showWhole = () => {
    plan.fit(Plan.whole(state.route ? [state.route] : routes));
    select(null);
  };
  element("whole").addEventListener("click", showWhole);
  onChange("route", (number) => {
    chooseRoute(routes[number] ?? null);
    showWhole();
  });
  onChange("strip", (number) => {
    state.strip = Number(number);
    showSection(section.route, section.from, section.to);
  });
  onChange("views", (number) => {
    state.view = data.views[number];
    for (const key of document.querySelectorAll("[data-views]"))
      key.hidden = !key.dataset.views.split(" ").includes(number);
    plan.layer.repaint();
  });
  onChange("base-map", (number) => plan.showBaseMap(data.baseMaps[number]));
  for (const [id, growth] of [
    ["zoom-in", -0.25],
    ["zoom-out", 0.5],
  ]) {
    element(id).addEventListener("click", () => {
      const { route, from, to } = section;
      zoomTo(route, from - growth * (to - from), to + growth * (to - from));
    });
  }

  const box = element("find"),
    fault = element("find-fault");
  box.addEventListener("input", () => (fault.textContent = ""));
  box.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    fault.textContent = box.value.trim() && (await search(box.value.trim()));
    if (!fault.textContent && !isWide()) box.blur(); // or a phone's keyboard would hide the answer
  });
}

followMap();
linkPointers();
linkControls();
linkPrinting(resize);
new ResizeObserver(resize).observe(map.getContainer());
