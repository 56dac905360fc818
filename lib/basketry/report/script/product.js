// The view of one product: its baskets, and its own rows of every table.
import { cellOf, columnOf, tableOf } from "./data.js";
import { backLink, element, inGroup, note, panel } from "./dom.js";
import { counted, formatted, shortened, wholeNumber } from "./formats.js";
import { marksOf, rowsWith } from "./search.js";
import { tableView } from "./table.js";

// A product's figures in one group, with NaN for what the run did not count.
export function salesOf(data, view, product) {
  const table = data.tables[view.products];
  const row = columnOf(table, "product")?.values.indexOf(product) ?? -1;
  const figure = (name) => {
    const column = columnOf(table, name);
    return row >= 0 && column ? cellOf(column, row) : row < 0 && view.complete && name !== "base_count" ? 0 : NaN;
  };
  const value = columnOf(table, "value") ? figure("value") : NaN;
  return { baskets: figure("baskets"), share: figure("share"), value, before: figure("base_count") };
}

// What to say of a product's rows when the page holds only some.
export function leftOut(table, part, held, total) {
  if (held >= total) return "";
  const best = part.by.length ? `, with its best ${table.depth} by ${part.by.join(" and by ")}` : "";
  const rest = `The other ${wholeNumber(total - held)} are left out to keep the file small.`;
  return `This page holds ${wholeNumber(held)} of its ${counted(total, table.unit)}${best}. ${rest}`;
}

// Pairs, as the other product and the share of this one's baskets that hold it.
function companions(table, rows, product, baskets) {
  const [a, b, count] = ["a", "b", "count"].map((name) => columnOf(table, name));
  const other = (row) => [a.values[row] === product ? b.values[row] : a.values[row]];
  const share = { name: "share_of_its_baskets", title: "of its baskets", format: "percent" };
  const figures = table.columns.filter((column) => !column.offsets && column.name !== "support");
  return tableOf({ name: table.name, title: table.title, order: table.order, bar: "count" }, rows, [
    [{ name: "companion", title: "product", format: "items" }, other],
    ...(baskets ? [[share, (row) => count.values[row] / baskets]] : []),
    ...figures.map((column) => [column, (row) => cellOf(column, row)]),
  ]);
}

function partView(here, table, part, product, sales) {
  const total = part.totals[part.products.indexOf(product)];
  if (!total) return null;
  const marks = marksOf([[product]], here.data.codes.length);
  const columns = part.columns.map((name) => columnOf(table, name));
  const rows = rowsWith(table, columns, marks, 1).filter((row) => columns[0].lengths[row] >= part.least);
  const about = here.data.codes[product];
  const drawn = part.columns.includes("a")
    ? tableView(here, companions(table, rows, product, sales.baskets), { about })
    : tableView(here, table, {
        rows,
        marks,
        about,
        hidden: part.columns.includes("item") ? ["item", "item_count"] : [],
      });
  const share = !part.by.length && note(`It is in ${wholeNumber(total)} of the ${counted(table.total, table.unit)}.`);
  const missing = leftOut(table, part, rows.length, total);
  return panel(table.name, part.title, share, rows.length > 0 && drawn, missing && note(missing));
}

function groupsView(here, product) {
  const { data } = here;
  const sales = data.views.map((view) => salesOf(data, view, product));
  const figures = [
    ["baskets", "count"],
    ["share", "percent"],
    ["value", "money"],
  ]
    .filter(([name]) => sales.some((own) => !Number.isNaN(own[name])))
    .map(([name, format]) => [{ name, title: name, format }, (row) => sales[row][name]]);
  const group = [{ name: "group", title: data.by, format: "text" }, (row) => data.views[row].name];
  const facts = { name: "groups", title: "In each group", bar: "share", page: 12 };
  const table = tableOf(facts, [...sales.keys()], [group, ...figures]);
  return figures.length > 0 && panel("groups", facts.title, tableView(here, table, { about: data.codes[product] }));
}

function summary(here, product, sales) {
  const { codes, labels, names } = here.data;
  const figures = [
    ["baskets", sales.baskets, "count"],
    ["of all baskets", sales.share, "percent"],
    ["value", sales.value, "money"],
    ["baskets in the previous run", sales.before, "count"],
  ].filter(([, value]) => !Number.isNaN(value));
  const figure = ([name, value, format]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, formatted(value, format)));
  const code = labels[product] && element("small", {}, ` ${shortened(codes[product])}`, here.data.by && ",");
  const title = element("h2", {}, element("bdi", {}, shortened(names[product], 400)), code, inGroup(here));
  const uncounted = Number.isNaN(sales.baskets) && note("This run did not count its baskets.");
  return element("div", { className: "totals" }, title, element("dl", {}, figures.map(figure)), uncounted);
}

export function productView(here) {
  const { data, view, place } = here;
  const back = place.q ? backLink(here, "Search results", { q: place.q }) : backLink(here, "Overview");
  const product = data.codes.indexOf(place.product);
  if (product < 0) return [back, panel("product", "No such product", `This run has no “${shortened(place.product)}”.`)];
  const sales = salesOf(data, view, product);
  const parts = view.sections.flatMap((number) => {
    const table = data.tables[number];
    return table.parts.map((part) => ({ part, drawn: partView(here, table, part, product, sales) }));
  });
  const absent = parts.filter(({ drawn }) => !drawn).map(({ part }) => part.title);
  const nothing = absent.length > 0 && note(`The run’s tables have no row of it for: ${absent.join("; ")}.`);
  const groups = data.views.length > 1 && groupsView(here, product);
  return [back, summary(here, product, sales), parts.map(({ drawn }) => drawn), groups, nothing];
}
