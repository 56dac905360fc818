// The view of a search: the products that match, and then each table's rows with them.
import { columnOf } from "./data.js";
import { backLink, element, inGroup, note, panel, productLink } from "./dom.js";
import { counted, shortened, wholeNumber } from "./formats.js";
import { exactly, marksOf, rowsWith, termsOf } from "./search.js";
import { tableView } from "./table.js";

const NAMED_ELSEWHERE = 10;
const SEARCHED_AT_ONCE = 100_000;
const SIDES = {
  "on either side": ["antecedent", "consequent"],
  "after “if”": ["antecedent"],
  "after “then”": ["consequent"],
};

// The group's products that match, as rows of its table, and those that only other groups have.
// A whole name comes first, and then the commonest.
export function matchesOf(here, query) {
  const { data, view } = here;
  const terms = termsOf(data.index, query);
  const whole = new Set(exactly(data.index, terms[0] ?? [], query));
  const marks = marksOf(terms, data.codes.length);
  const all = 2 ** terms.length - 1;
  const wanted = marks.includes(all) || terms.some((term) => !term.length) ? (mark) => mark === all : Boolean;
  const products = columnOf(data.tables[view.products], "product")?.values ?? [];
  const [first, rest, met] = [[], [], new Uint8Array(marks.length)];
  products.forEach((product, row) => {
    met[product] = 1;
    if (wanted(marks[product])) (whole.has(product) ? first : rest).push(row);
  });
  const elsewhere = [];
  marks.forEach((mark, product) => !met[product] && wanted(mark) && elsewhere.push(product));
  const rows = first.concat(rest);
  const only = first.length === 1 || rows.length === 1 ? products[rows[0]] : undefined;
  return { terms: terms.length, marks, rows, elsewhere, only };
}

function productsPanel(here, { rows, elsewhere }) {
  const title = [`Products matching “${shortened(here.place.q.trim(), 80)}”`, inGroup(here)];
  const table = here.data.tables[here.view.products];
  const named = elsewhere.slice(0, NAMED_ELSEWHERE).map((product) => [productLink(here, product), " "]);
  const more = elsewhere.length > named.length && `and ${wholeNumber(elsewhere.length - named.length)} more`;
  const others = named.length > 0 && element("p", {}, "Not among these baskets: ", named, more);
  const none = element(
    "p",
    {},
    here.view.complete ? "No product matches." : "No product that the tables name matches.",
  );
  const found = rows.length
    ? tableView(here, table, { rows: new Uint32Array(rows), about: here.place.q })
    : !others && none;
  return panel("products", title, found, others);
}

// A large table waits until the products are on the screen, and is not searched at all if another key comes first.
function rowsPanel(here, table, { marks, terms }, atOnce) {
  const place = element("div");
  function draw(names) {
    const rows = rowsWith(
      table,
      names.map((name) => columnOf(table, name)),
      marks,
      terms,
    );
    const none = element("p", {}, `No row ${table.length < table.total ? "on this page " : ""}matches.`);
    place.replaceChildren(rows.length ? tableView(here, table, { rows, marks, about: here.place.q }) : none);
  }
  const options = Object.keys(SIDES).map((side) => element("option", {}, side));
  const side = element("select", { ariaLabel: "Where to search", onchange: () => draw(SIDES[side.value]) }, options);
  const everywhere = table.columns.filter((column) => column.offsets).map((column) => column.name);
  if (atOnce || table.length <= SEARCHED_AT_ONCE) {
    draw(everywhere);
  } else {
    place.append(element("p", { ariaBusy: "true" }, "Searching…"));
    requestAnimationFrame(() => setTimeout(() => place.isConnected && draw(everywhere)));
  }
  const held = `The search covers the ${wholeNumber(table.length)} of ${counted(table.total, table.unit)} on this page.`;
  const some = table.length < table.total && note(`${held} A product’s own view says how many it has in all.`);
  return panel(table.name, table.title, columnOf(table, "antecedent") && side, place, some);
}

export function resultsView(here, atOnce = false) {
  const matches = matchesOf(here, here.place.q);
  const tables = matches.rows.length || matches.elsewhere.length ? here.view.sections : [];
  const rows = tables.map((number) => rowsPanel(here, here.data.tables[number], matches, atOnce));
  return [backLink(here, "Overview"), productsPanel(here, matches), rows];
}
