// Finding products by their names and codes, and rows by their products.

const PLAIN_LETTERS = { ß: "ss", ø: "o", ł: "l", æ: "ae", œ: "oe", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ" };
const ODD_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const MOST_TERMS = 16;

// Without case, accents or apostrophes, and with one kind of quote, dash and space.
export function fold(text) {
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

function productsWith(index, words) {
  const found = [];
  for (let product = 0; product < index.length; product++) {
    if (words.every((word) => index[product].includes(word))) found.push(product);
  }
  return found;
}

// Each term is the products that one part of a query may mean. Commas part the terms.
// Words that no one product has, as in "milk bread", are terms of their own.
export function termsOf(index, query) {
  const wordsOf = (text) => [...new Set(text.split(" ").filter(Boolean))];
  const parts = fold(query).split(",").map(wordsOf).filter((words) => words.length);
  const terms = parts.slice(0, MOST_TERMS).flatMap((words) => {
    const found = productsWith(index, words);
    if (found.length || words.length === 1 || words.length > MOST_TERMS) return [found];
    return words.map((word) => productsWith(index, [word]));
  });
  return terms.slice(0, MOST_TERMS);
}

// The products whose whole name or code is the query.
export function exactly(index, query) {
  return fold(query) ? productsWith(index, [`\n${fold(query)}\n`]) : [];
}

// For each product, a bit for each term that it matches.
export function marksOf(terms, products) {
  const marks = new Uint32Array(products);
  terms.forEach((term, bit) => term.forEach((product) => (marks[product] |= 1 << bit)));
  return marks;
}

// The rows in which these columns hold a product of every term, and at least `least` products.
export function rowsWith(table, columns, marks, terms, least = 1) {
  const met = new Uint32Array(table.length);
  for (const { offsets, values } of columns) {
    for (let row = 0; row < met.length; row++) {
      if (offsets[row + 1] - offsets[row] < least) continue;
      for (let at = offsets[row]; at < offsets[row + 1]; at++) met[row] |= marks[values[at]];
    }
  }
  let found = 0;
  for (let row = 0, all = 2 ** terms - 1; row < met.length; row++) if (met[row] === all) met[found++] = row;
  return met.slice(0, found);
}
