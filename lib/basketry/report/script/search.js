// Finding products by their names and codes, and rows by their products.

const PLAIN_LETTERS = { ß: "ss", ø: "o", ł: "l", æ: "ae", œ: "oe", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ" };
const ODD_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const MOST_TERMS = 16;

// Without case, accents or apostrophes, and with one kind of quote, dash and space.
export function fold(text) {
  if (/^[\w.]*$/.test(text)) return text.toLowerCase();
  return text
    .replace(/[“”„‟″«»]/g, '"')
    .replace(/['‘’‚‛`´ʼ′]/g, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .replace(ODD_LETTER, (letter) => PLAIN_LETTERS[letter])
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/\s+/g, " ")
    .trim();
}

// A name and a code stand on a line each, so that a whole one can be told from a part.
export function indexOf(codes, labels) {
  return codes.map((code, product) => `\n${fold(labels[product])}\n${fold(code)}\n`);
}

function productsWith(index, [first, ...others]) {
  const found = [];
  for (let product = 0; product < index.length; product++) if (index[product].includes(first)) found.push(product);
  return others.reduce((kept, word) => kept.filter((product) => index[product].includes(word)), found);
}

// Each term is the products that one part of a query may mean. Commas part the terms.
// Words that no one product has, as in "milk bread", are terms of their own.
export function termsOf(index, query) {
  const wordsOf = (text) => [...new Set(text.split(" ").filter(Boolean))];
  const parts = fold(query)
    .split(",")
    .map(wordsOf)
    .filter((words) => words.length);
  const terms = parts.slice(0, MOST_TERMS).flatMap((words) => {
    const found = productsWith(index, words);
    if (found.length || words.length === 1 || words.length > MOST_TERMS) return [found];
    return words.map((word) => productsWith(index, [word]));
  });
  return terms.slice(0, MOST_TERMS);
}

// Those of the products whose whole name or code is the query.
export function exactly(index, products, query) {
  const line = `\n${fold(query)}\n`;
  return products.filter((product) => index[product].startsWith(line) || index[product].endsWith(line));
}

// For each product, a bit for each term that it matches.
export function marksOf(terms, products) {
  const marks = new Uint16Array(products);
  terms.forEach((term, bit) => term.forEach((product) => (marks[product] |= 1 << bit)));
  return marks;
}

// These two loops pass over millions of entries for each key that is typed, so they have no branches.
function markRows(met, owners, values, marks) {
  for (let at = 0, end = values.length; at < end; at++) met[owners[at]] |= marks[values[at]];
}

function rowsMarked(met, all) {
  const rows = new Uint32Array(met.length + 1);
  let found = 0;
  for (let row = 0, end = met.length; row < end; row++) {
    rows[found] = row;
    found += +(met[row] === all);
  }
  return rows.subarray(0, found);
}

// The rows in which these columns hold a product of every term.
export function rowsWith(table, columns, marks, terms) {
  const met = new Uint16Array(table.length);
  for (const { owners, values } of columns) markRows(met, owners, values, marks);
  return rowsMarked(met, (1 << terms) - 1);
}
