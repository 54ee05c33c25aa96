// The panel that lists the holes that govern a place or a length, and shows the log of any hole.

const MOST_HOLES_LISTED = 50;

/** The rows of `details.governing` for an extent, in a list for each hole: weak holes first, and pits before probes. */
function governingHoles(extent) {
  const { governing, holes } = details,
    { from, to } = extent,
    rows = rowsOver(governing, extent);
  const isProbe = (i) => holes.peat[governing.hole[i]] >= 0;
  const away = (i) =>
    to > from ? holes.distance[governing.hole[i]] : Math.abs(holes.distance[governing.hole[i]] - from);
  rows.sort(
    (a, b) =>
      governing.weak[b] - governing.weak[a] ||
      isProbe(a) - isProbe(b) ||
      away(a) - away(b) ||
      governing.depth[a] - governing.depth[b],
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

/** The holes with this name, however it is spaced or numbered. Those on `route` win, and then exact matches. */
function holesNamed(typed, route) {
  const plain = (name) =>
    (name.toUpperCase().match(/\d+|\p{L}+/gu) ?? []).map((part) => part.replace(/^0+(?=\d)/, "")).join(" ");
  const { holes } = details,
    wanted = plain(typed);
  const preferring = (rows, passes) => (rows.some(passes) ? rows.filter(passes) : rows);
  const alike = rowsWhere(holes, (i) => holes.name[i] === typed || (wanted && plain(holes.name[i]) === wanted));
  const here = preferring(alike, (i) => holes.route[i] === route?.number);
  return preferring(here, (i) => holes.name[i] === typed);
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
    const open = Number.isNaN(strata.depthTo[i]) ? "From " : "", // the hole ends in it
      row = layerRow("stratum", open + depthText(strata.depth[i], strata.depthTo[i]), strata.description[i]);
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

function logParts(hole) {
  const rows = logRows(hole);
  return [
    paragraph("aside", joined(holePlace(hole), holeFacts(hole))),
    rows.length ? create("ol", { className: "log" }, ...rows) : paragraph("", "No strata or samples were recorded."),
  ];
}

/** One hole's rows of `details.governing`. */
function governingEntry(rows, showLog) {
  const { depth, depthTo, description, result, weak } = details.governing,
    hole = details.governing.hole[rows[0]];
  const layer = (i) => [result[i] && create("b", {}, `CBR ${result[i]} `), description[i]];
  const layers = rows.map((i) => layerRow(weak[i] ? "weak" : "", depthText(depth[i], depthTo[i]), layer(i)));
  const name = button(details.holes.name[hole], () => showLog(hole), { className: "link", title: "Show its log" });
  const heading = paragraph("aside", name, ` ${holePlace(hole)}`);
  return create("div", { className: "hole" }, heading, create("ol", {}, ...layers));
}

function governingParts(extent, showLog) {
  const found = governingHoles(extent),
    more = found.length - MOST_HOLES_LISTED;
  return [
    ...(extent.remarks ?? []).map((remark) => remark.cloneNode(true)),
    ...(extent.to > extent.from ? [] : roadLines({ route: extent.route, distance: extent.from })),
    create("h3", {}, found.length ? "Holes that govern here" : "No hole is near enough to govern here."),
    ...found.slice(0, MOST_HOLES_LISTED).map((rows) => governingEntry(rows, showLog)),
    more > 0 && paragraph("aside", `And ${more.toLocaleString("en-GB")} more. Click a place to see its own.`),
  ];
}

class HolePanel {
  constructor(panel, onClose) {
    Object.assign(this, { panel, onClose });
  }

  /** Show a hole's log, unless it is -1, and what governs an extent: a route, `from`, `to` and perhaps a strip. */
  show(extent, hole = -1, back = null) {
    this.panel.hidden = !extent && hole < 0;
    if (this.panel.hidden) return;
    const showLog = (other) => this.show(null, other, () => this.show(extent, hole));
    const place = extent && joined(placeText(extent.route, extent.from, extent.to), extent.strip?.name);
    const title = create("h2", {}, hole < 0 ? place : `Log of ${details.holes.name[hole]}`);
    const log = hole < 0 ? [] : [...logParts(hole), extent && create("h3", {}, `The road at ${place}`)];
    this.panel.replaceChildren(
      create("div", { className: "head" }, back && button("‹ Back", back), title, closeButton(this.onClose)),
      create("div", { className: "body" }, ...log, ...(extent ? governingParts(extent, showLog) : [])),
    );
  }
}
