// The order of a table's rows by one column. Ties keep the table's own order, and unknown values come last.

const collator = new Intl.Collator("en", { numeric: true });
const nameRanks = new WeakMap();

function ranksOf(names) {
  if (!nameRanks.has(names)) {
    const ranks = new Uint32Array(names.length);
    const inOrder = [...names.keys()].sort((one, other) => collator.compare(names[one], names[other]));
    inOrder.forEach((product, rank) => (ranks[product] = rank));
    nameRanks.set(names, ranks);
  }
  return nameRanks.get(names);
}

function comparer({ format, offsets, values }, names) {
  if (format === "text") return (one, other) => collator.compare(values[one], values[other]);
  if (format !== "items") return (one, other) => (values[one] > values[other]) - (values[one] < values[other]);
  const ranks = ranksOf(names);
  return (one, other) => {
    let [a, b] = [offsets[one], offsets[other]];
    for (; a < offsets[one + 1] && b < offsets[other + 1]; a++, b++) {
      if (values[a] !== values[b]) return ranks[values[a]] - ranks[values[b]];
    }
    return offsets[one + 1] - a - (offsets[other + 1] - b);
  };
}

export function sortedRows(rows, column, descending, names) {
  const [compare, sign] = [comparer(column, names), descending ? -1 : 1];
  const unknown = (row) => (column.offsets ? 0 : Number.isNaN(column.values[row]));
  return rows.slice().sort((one, other) => unknown(one) - unknown(other) || sign * compare(one, other) || one - other);
}

// Whether a first click on a heading puts the largest first.
export function startsDescending(column) {
  return !column.low && column.format !== "text" && column.format !== "items";
}
