import assert from "node:assert/strict";
import { test } from "node:test";

const load = (name) => import(`../../../lib/basketry/report/script/${name}.js`);
const { formatPlace, parsePlace } = await load("address");
const { csvOf, fileName, textCell } = await load("csv");
const { allRows, cellOf, tableOf } = await load("data");
const { formatted, shortened } = await load("formats");
const { leftOut } = await load("product");
const { matchesOf } = await load("results");
const { fold, indexOf, marksOf, rowsWith, termsOf } = await load("search");
const { sortedRows } = await load("sorting");

const labels = ["Crème brûlée", "Child's RED mug", "red heart", "Straße 10", "Straße 9", "", "red"];
const codes = ["A1", "007", "C", "D", "E", "=F", "G"];
const data = { codes, labels, names: codes.map((code, k) => labels[k] || code), index: indexOf(codes, labels) };
const cells = [
  [[1, 2], 2, "b"],
  [[3], NaN, "a"],
  [[4, 0], Infinity, "=1"],
  [[5], 2, "c"],
];
const headings = [
  { name: "items", format: "items" },
  { name: "lift", format: "ratio" },
  { name: "note", format: "text" },
];
const table = tableOf(
  {},
  cells,
  headings.map((heading, k) => [heading, (row) => row[k]]),
);

test("a place survives the address", () => {
  for (const text of ["a&b=c#d", "100% + 1", "<é>", " ", "__proto__"]) {
    const place = { group: text, product: text, q: text };
    assert.deepEqual(parsePlace(new URL(`file:///x${formatPlace(place)}`).hash), place);
  }
  assert.equal(formatPlace({ group: "", q: "", product: undefined }), "#group=");
  assert.deepEqual(parsePlace("#q=%E0%&other=1"), { q: "\ufffd%" });
});

test("a search ignores order, spaces, quotes, case and accents", () => {
  for (const query of ["mug red child’s", "  CHILDS   mug", "child`s\u00a0red", "007"]) {
    assert.deepEqual(termsOf(data.index, query), [[1]], query);
  }
  assert.deepEqual(termsOf(data.index, "BRULEE creme"), [[0]]);
  assert.deepEqual(termsOf(data.index, "strasse"), [[3, 4]]);
  assert.equal(fold("12” T–Light İ"), fold('12" t-light i'));
  assert.deepEqual(termsOf(data.index, ".*"), [[]]);
});

test("rows need every term, and the words of a term one product", () => {
  const rows = (query) => {
    const terms = termsOf(data.index, query);
    return [...rowsWith(table, [table.columns[0]], marksOf(terms, codes.length), terms.length)];
  };
  assert.deepEqual([rows("mug, heart"), rows("heart mug"), rows("strasse")], [[0], [0], [1, 2]]);
  assert.deepEqual([rows("mug, creme"), rows("mug nothing")], [[], []]);
});

test("a whole name comes first, and other groups' products stand apart", () => {
  const products = tableOf({}, [2, 6, 0], [[{ name: "product", format: "items" }, (product) => [product]]]);
  const here = { data: { ...data, tables: [products] }, view: { products: 0 } };
  const { rows, elsewhere, only } = matchesOf(here, "Red");
  assert.deepEqual({ rows, elsewhere, only }, { rows: [1, 0], elsewhere: [1], only: 6 });
  assert.equal(matchesOf(here, "re").only, undefined);
  assert.deepEqual(matchesOf(here, "heart nothing").rows, []);
});

test("sorting puts unknown values last and keeps ties in order", () => {
  const sorted = (k, descending) => [...sortedRows(allRows(table), table.columns[k], descending, data.names)];
  assert.deepEqual(
    [sorted(1, true), sorted(1, false)],
    [
      [2, 0, 3, 1],
      [0, 3, 2, 1],
    ],
  );
  assert.deepEqual(
    [sorted(0, false), sorted(2, true)],
    [
      [3, 0, 2, 1],
      [3, 0, 1, 2],
    ],
  );
});

test("exported text stays text", () => {
  for (const text of [
    "=1+1",
    "+1",
    "-1",
    "@A",
    "\tx",
    " =1",
    "'=1",
    "007",
    "1e5",
    "1.10",
    "2026-01-01",
    "3/4",
    "4006381333931",
  ]) {
    assert.equal(textCell(text), `"'${text}"`);
  }
  for (const text of ["85123A", "39", "a=b", "it's"]) assert.equal(textCell(text), `"${text}"`);
  assert.equal(textCell('a"b,\n'), '"a""b,\n"');
  const lines = [
    "\ufeffitems,items_codes,lift,note",
    `"'=F","'=F",2,"c"`,
    `"Straße 9 + Crème brûlée","E + A1",inf,"'=1"`,
  ];
  assert.equal(csvOf(table, [3, 2], data), `${lines.join("\r\n")}\r\n`);
  assert.equal(fileName("rules", "", "../<é> x"), "rules-é-x.csv");
});

test("numbers are spelt for their column", () => {
  const cases = [
    [0.99999, "percent"],
    [2 / 3, "percent"],
    [0, "chance"],
    [1234.5, "money"],
    [Infinity, "ratio"],
    [NaN, "count"],
  ];
  assert.deepEqual(
    cases.map((own) => formatted(...own)),
    ["99.999%", "66.6%", "< 1e-300", "1,234.50", "∞", ""],
  );
  assert.equal(cellOf({ rounded: true, values: [0.69999981] }, 0), 0.7);
  assert.equal(shortened("😀😀😀😀", 3), "😀😀…");
});

test("a product is told how many of its rows are left out", () => {
  const [rules, part] = [{ depth: 5, unit: "rules" }, { by: ["lift"] }];
  assert.equal(leftOut(rules, part, 7, 7), "");
  assert.match(
    leftOut(rules, part, 7, 1207),
    /7 of its 1,207 rules, with its best 5 by lift\. The other 1,200 are left out/,
  );
});
