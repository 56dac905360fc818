// Reads what packing.py wrote, and gives access to a table's cells.

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

async function inflate(text) {
  const stream = new Blob([fromBase64(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function fromPlanes(planes, { width, at, numbers }) {
  const bytes = new Uint8Array(width * numbers);
  for (let plane = 0; plane < width; plane++) {
    for (let k = 0, from = at + plane * numbers; k < numbers; k++) bytes[k * width + plane] = planes[from + k];
  }
  return new (width === 4 ? Uint32Array : Float64Array)(bytes.buffer);
}

export async function unpack(manifest, arrays) {
  const [json, planes] = await Promise.all([manifest, arrays].map(inflate));
  const data = JSON.parse(new TextDecoder().decode(json));
  for (const table of data.tables) {
    for (const holder of [...table.columns, ...(table.parts ?? [])]) {
      for (const [key, value] of Object.entries(holder)) if (value?.width) holder[key] = fromPlanes(planes, value);
      if (holder.lengths) Object.assign(holder, layoutOf(holder.lengths));
    }
  }
  data.names = data.codes.map((code, product) => data.labels[product] || code);
  return data;
}

// For a column of lists: where each row's products begin, and the row of each product.
function layoutOf(lengths) {
  const offsets = new Uint32Array(lengths.length + 1);
  for (let row = 0; row < lengths.length; row++) offsets[row + 1] = offsets[row] + lengths[row];
  const owners = new Uint32Array(offsets[lengths.length]);
  for (let row = 0; row < lengths.length; row++) {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) owners[at] = row;
  }
  return { lengths, offsets, owners };
}

export function allRows(table) {
  const rows = new Uint32Array(table.length);
  for (let row = 0; row < rows.length; row++) rows[row] = row;
  return rows;
}

export function columnOf(table, name) {
  return table.columns.find((column) => column.name === name);
}

// Product numbers, a text, or a number that is NaN if it is not known.
export function cellOf(column, row) {
  if (column.offsets) return column.values.subarray(column.offsets[row], column.offsets[row + 1]);
  return column.rounded ? Number(column.values[row].toPrecision(6)) : column.values[row];
}

// A small table made in the page. Each column is a heading and a function that gives a row's cell.
export function tableOf(facts, rows, columns) {
  const made = columns.map(([heading, cell]) => {
    const cells = Array.from(rows, (row) => cell(row));
    if (heading.format !== "items") return { ...heading, rounded: false, values: cells };
    const layout = layoutOf(cells.map((products) => products.length));
    return { ...heading, ...layout, values: Uint32Array.from(cells.flatMap((products) => [...products])) };
  });
  return { page: 10, apart: [], ...facts, length: rows.length, columns: made };
}
