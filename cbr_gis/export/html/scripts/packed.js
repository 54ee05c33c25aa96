// The page's data, as `packing.py` packs it. A table is an object of columns, with its number of rows in `count`.

const NUMBER_TYPES = {
  u1: Uint8Array,
  u2: Uint16Array,
  i1: Int8Array,
  i2: Int16Array,
  i4: Int32Array,
  f4: Float32Array,
  f8: Float64Array,
};

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const colours = data.colours;

function bytesOf(base64) {
  const text = atob(base64),
    bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

function repeat(values, runs) {
  const repeated = new values.constructor(runs.reduce((sum, run) => sum + run, 0));
  let end = 0;
  runs.forEach((run, i) => repeated.fill(values[i], end, (end += run)));
  return repeated;
}

function unpack({ kind, base64, runs, texts, unit = 1, differences = false }) {
  const stored = new NUMBER_TYPES[kind](bytesOf(base64).buffer),
    numbers = runs ? repeat(stored, unpack(runs)) : stored;
  if (texts) return Array.from(numbers, (code) => texts[code]);
  let sum = 0;
  if (differences) return new Float64Array(numbers).map((number) => (sum += number) * unit);
  return unit === 1 ? numbers : new Float64Array(numbers).map((number) => number * unit);
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function unpackTable(packed) {
  const columns = mapValues(packed, unpack);
  return { ...columns, count: Object.values(columns)[0].length };
}

/** A table for each group of rows. `first` is the place of the group's first row in the whole. */
function unpackGroups({ counts, ...packed }) {
  const columns = mapValues(packed, unpack);
  let end = 0;
  return counts.map((count) => {
    end += count;
    return { ...mapValues(columns, (values) => values.slice(end - count, end)), count, first: end - count };
  });
}

/** The numbers of the rows of a table that pass a test. */
function rowsWhere(table, passes) {
  const rows = [];
  for (let i = 0; i < table.count; i++) if (passes(i)) rows.push(i);
  return rows;
}

/** Names, logs and reasons. They are compressed, so they arrive a moment after the road is first drawn. */
const details = {};
const detailsRead = (async () => {
  const stream = new Blob([bytesOf(element("details").textContent)]).stream();
  const tables = await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
  Object.assign(details, mapValues(tables, unpackTable));
})();
