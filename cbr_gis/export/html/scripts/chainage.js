// Chainage in the project's own notation.

const SMALLEST_JUMP = 0.01; // metres

function formatChainage(metres) {
  const { name, metres_per_unit: unit, station, digits, separator } = data.notation;
  const text = (Math.abs(metres) / unit).toFixed(name === "km" ? 3 : 0),
    units = Number(text);
  const sign = metres < 0 && units ? "-" : "";
  if (!station) return sign + text;
  return `${sign}${Math.floor(units / station)}${separator}${String(units % station).padStart(digits, "0")}`;
}

function chainageText(route, distance) {
  const { from, to, chainageFrom, chainageTo } = route.pieces,
    i = route.rowAt(route.pieces, Math.max(distance, 0));
  const part = (distance - from[i]) / (to[i] - from[i]);
  return formatChainage(chainageFrom[i] + part * (chainageTo[i] - chainageFrom[i]));
}

/** Where chainage jumps between two distances, written as "back = ahead". */
function equations({ pieces }, from, to) {
  const found = [];
  eachLength(pieces, from, to, (start, _end, i) => {
    const back = pieces.chainageTo[i - 1],
      ahead = pieces.chainageFrom[i];
    if (start === pieces.from[i] && Math.abs(ahead - back) > SMALLEST_JUMP) {
      found.push({ distance: start, text: `${formatChainage(back)} = ${formatChainage(ahead)}` });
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
