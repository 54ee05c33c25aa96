// The panel that lists the holes that govern a place or a length, and shows the log of any hole.

const MOST_HOLES_LISTED = 50;

/** The rows of `details.governing` for a place or a length, in a list for each hole. Weak holes come first. */
function governingHoles({ route, strip, from, to }) {
  const { governing, holes } = details,
    touch = to > from ? 0.02 : -0.02; // a neighbour that only touches a length is not in it
  const rows = rowsWhere(
    governing,
    (i) =>
      governing.route[i] === route.number &&
      (!strip || [-1, strip.number].includes(governing.strip[i])) &&
      governing.from[i] < to - touch &&
      governing.to[i] > from + touch,
  );
  const away = (i) =>
    to > from ? holes.distance[governing.hole[i]] : Math.abs(holes.distance[governing.hole[i]] - from);
  rows.sort(
    (a, b) => governing.weak[b] - governing.weak[a] || away(a) - away(b) || governing.depth[a] - governing.depth[b],
  );

  const ofHole = new Map();
  for (const i of rows) {
    if (!ofHole.has(governing.hole[i])) ofHole.set(governing.hole[i], new Map());
    // A layer that governs two strips is listed once.
    const layers = ofHole.get(governing.hole[i]),
      layer = joined(`${governing.depth[i]}`, governing.result[i], governing.description[i]);
    if (!layers.has(layer)) layers.set(layer, i);
  }
  return [...ofHole.values()].map((layers) => [...layers.values()]);
}

/** The hole with this name, however it is spaced or numbered, or -1. An exact match wins. */
function holeNamed(typed) {
  const plain = (name) =>
    (name.toUpperCase().match(/\d+|\p{L}+/gu) ?? []).map((part) => part.replace(/^0+(?=\d)/, "")).join(" ");
  const { name } = details.holes,
    wanted = plain(typed);
  return name.includes(typed) ? name.indexOf(typed) : name.findIndex((each) => wanted && plain(each) === wanted);
}

function holePlace(hole) {
  const { route, chainage, offset } = details.holes;
  if (Number.isNaN(chainage[hole])) return "Not on the road";
  return joined(
    routes[route[hole]] && routeText(routes[route[hole]]),
    formatChainage(chainage[hole]),
    offsetText(offset[hole]),
  );
}

function holeFacts(hole) {
  const { type, level, depth, water, peat } = details.holes;
  const fact = (words, value) => !Number.isNaN(value) && `${words} ${quantityText(value, "depth")}`;
  return joined(
    type[hole],
    fact("ground level", level[hole]),
    fact("depth", depth[hole]),
    fact("peat to", peat[hole]),
    fact("water at", water[hole]),
  );
}

const layerRow = (className, ...cells) =>
  create("li", { className }, ...cells.map((cell) => create("span", {}, ...[cell].flat())));

/** A hole's strata and samples, from the top down. */
function logRows(hole) {
  const { strata, samples } = details;
  const layers = rowsWhere(strata, (i) => strata.hole[i] === hole).map((i) => {
    const row = layerRow("stratum", depthText(strata.depth[i], strata.depthTo[i]), strata.description[i]);
    row.style.borderColor = data.soilColours[strata.soil[i]];
    return { depth: strata.depth[i], row };
  });
  const tests = rowsWhere(samples, (i) => samples.hole[i] === hole).map((i) => {
    const about = create("small", {}, joined(samples.name[i], samples.soil[i], samples.note[i]));
    return {
      depth: samples.depth[i] || 0,
      row: layerRow(samples.weak[i] ? "sample weak" : "sample", depthText(samples.depth[i]), [resultText(i), about]),
    };
  });
  return [...layers, ...tests].sort((a, b) => a.depth - b.depth).map(({ row }) => row);
}

class HolePanel {
  constructor(panel, onClose) {
    Object.assign(this, { panel, onClose });
  }

  hide() {
    this.panel.hidden = true;
  }

  fill(title, back, ...parts) {
    const head = create(
      "div",
      { className: "head" },
      back && button("‹ Back", back),
      create("h2", {}, title),
      closeButton(this.onClose),
    );
    this.panel.replaceChildren(head, create("div", { className: "body" }, ...parts));
    this.panel.hidden = false;
  }

  /** `extent` is a route with `from` and `to`, and perhaps one strip. */
  showGoverning(extent) {
    const { route, strip, from, to } = extent,
      { governing } = details,
      found = governingHoles(extent);
    const entry = (rows) => {
      const hole = governing.hole[rows[0]],
        showLog = () => this.showLog(hole, () => this.showGoverning(extent));
      const layers = rows.map((i) =>
        layerRow(governing.weak[i] ? "weak" : "", depthText(governing.depth[i], governing.depthTo[i]), [
          governing.result[i] && create("b", {}, `CBR ${governing.result[i]} `),
          governing.description[i],
        ]),
      );
      const name = button(details.holes.name[hole] || "Unnamed hole", showLog, {
        className: "link",
        title: "Show its log",
      });
      return create(
        "div",
        { className: "hole" },
        paragraph("aside", name, ` ${holePlace(hole)}`),
        create("ol", {}, ...layers),
      );
    };
    const more = found.length - MOST_HOLES_LISTED;
    this.fill(
      joined(placeText(route, from, to), strip?.name),
      null,
      ...(to > from ? [] : roadLines({ route, distance: from })),
      create("h3", {}, found.length ? "Holes that govern here" : "No hole is near enough to govern here."),
      ...found.slice(0, MOST_HOLES_LISTED).map(entry),
      more > 0 && paragraph("aside", `And ${more.toLocaleString("en-GB")} more. Click a place to see its own.`),
    );
  }

  showLog(hole, back) {
    const rows = logRows(hole);
    this.fill(
      `Log of ${details.holes.name[hole] || "an unnamed hole"}`,
      back,
      paragraph("aside", joined(holePlace(hole), holeFacts(hole))),
      rows.length ? create("ol", { className: "log" }, ...rows) : paragraph("", "No strata or samples were recorded."),
    );
  }
}
