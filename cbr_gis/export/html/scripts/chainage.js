// Chainage in the project's own notation.

const SMALLEST_JUMP = 0.01; // metres
const ROUNDING = 0.5; // metres: the end of a route, as it is printed, may be this far past it
const FOOT = 0.3048;
const WRITTEN = /^(?:(km|[a-z]?k|p\.? ?k|pr|ch(?:ainage)?|sta(?:tion)?|est(?:aca)?|prog|sv)[.:]? ?)?(-?)(\d.*)$/;
const KM_PREFIX = /k|^pr$/;
const STATION = /^(\d{1,6}) ?[+/] ?(\d{1,3}(?:[.,]\d+)?)$/;
const PLAIN = /^(\d[\d.,' ]*?) ?(km|m|ft)?$/;
const GROUPED = /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;

function formatChainage(metres) {
  const { name, metres_per_unit: unit, station, digits, separator } = data.notation;
  const text = (Math.abs(metres) / unit).toFixed(name === "km" ? 3 : 0),
    units = Number(text);
  const sign = metres < 0 && units ? "-" : "";
  if (!station) return sign + text;
  return `${sign}${Math.floor(units / station)}${separator}${String(units % station).padStart(digits, "0")}`;
}

/** Metres, or NaN. A plain number is in the notation's own unit. */
function parseChainage(typed) {
  const { name, metres_per_unit: unit, station } = data.notation;
  const text = typed
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[−–—‐]/g, "-")
    .trim();
  const [, prefix = "", minus, rest] = text.replace(/^0 ?- ?(?=0\d\d)/, "-0+").match(WRITTEN) ?? [];
  const sign = minus ? -1 : 1,
    inFeet = unit < 1;

  const [, whole, part] = rest?.match(STATION) ?? [];
  if (whole) {
    const [units, size] = station ? [station, unit] : inFeet ? [100, unit] : [1000, 1];
    const beyond = Number(part.replace(",", "."));
    return beyond > units ? NaN : sign * (whole * units + beyond) * size;
  }

  const [, digits, suffix] = rest?.match(PLAIN) ?? [];
  if (!digits) return NaN;
  const named = suffix ?? (KM_PREFIX.test(prefix) ? "km" : "");
  const size = { km: 1000, m: 1, ft: inFeet ? unit : FOOT }[named] ?? (name === "estaca" ? station : unit);
  const commaGroups = GROUPED.test(digits) && size <= 1;
  return sign * Number(digits.replace(/[ ']/g, "").replaceAll(",", commaGroups ? "" : ".")) * size;
}

/** `side` picks between the two chainages of an equation. */
function chainageText(route, distance, side = "ahead") {
  const { from, to, chainageFrom, chainageTo } = route.pieces;
  const i = route.rowAt(route.pieces, distance + (side === "ahead" ? SMALLEST_JUMP : -SMALLEST_JUMP));
  const part = (distance - from[i]) / (to[i] - from[i]);
  return formatChainage(chainageFrom[i] + part * (chainageTo[i] - chainageFrom[i]));
}

/** The distance of each place on a route that has a chainage. After an equation that steps back, there can be two. */
function distancesAt({ pieces }, chainage) {
  const { from, to, chainageFrom, chainageTo } = pieces;
  const holds = (i) => chainage >= chainageFrom[i] - ROUNDING && chainage <= chainageTo[i] + ROUNDING;
  return rowsWhere(pieces, holds)
    .map(
      (i) =>
        from[i] + clamp((chainage - chainageFrom[i]) / (chainageTo[i] - chainageFrom[i]), 0, 1) * (to[i] - from[i]),
    )
    .filter((distance, n, found) => !n || distance - found[n - 1] > 2 * ROUNDING);
}

/** Where chainage jumps between two distances. The text is "back = ahead". */
function equations({ pieces }, from, to) {
  const found = [];
  eachLength(pieces, from, to, (start, _end, i) => {
    const back = pieces.chainageTo[i - 1],
      ahead = pieces.chainageFrom[i];
    if (start === pieces.from[i] && Math.abs(ahead - back) > SMALLEST_JUMP) {
      found.push({ distance: start, back, ahead, text: `${formatChainage(back)} = ${formatChainage(ahead)}` });
    }
  });
  return found;
}

/** Round chainages between two distances, at least `apart` metres from each other. */
function roundChainages({ pieces }, from, to, apart) {
  const unit = Math.min(data.notation.metres_per_unit, 1),
    power = 10 ** Math.floor(Math.log10(Math.max(apart / unit, 1)));
  const interval = [1, 2, 5, 10].map((each) => each * power * unit).find((each) => each >= apart),
    found = [];
  eachLength(pieces, from, to, (start, end, i) => {
    const rate = (pieces.chainageTo[i] - pieces.chainageFrom[i]) / (pieces.to[i] - pieces.from[i]);
    const ends = [start, end].map((distance) => pieces.chainageFrom[i] + rate * (distance - pieces.from[i]));
    for (let n = Math.ceil(Math.min(...ends) / interval - 1e-6); n * interval <= Math.max(...ends) + 1e-3; n++) {
      found.push({ distance: start + (n * interval - ends[0]) / rate, text: formatChainage(n * interval) });
    }
  });
  return found;
}
