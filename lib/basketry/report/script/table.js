// A table on the screen: it sorts, turns pages and exports.
import { csvOf, fileName } from "./csv.js";
import { allRows, cellOf } from "./data.js";
import { download, element, productLink } from "./dom.js";
import { formatted, wholeNumber } from "./formats.js";
import { sortedRows, startsDescending } from "./sorting.js";

const SHOWN_PRODUCTS = 10;

function classOf(column) {
  const kind = column.format === "items" || column.format === "text" ? column.format : "figure";
  return [kind, column.minor && "minor", column.brief && "brief"].filter(Boolean).join(" ");
}

// Marked products come first in a long list, so that the reason for a row is never hidden.
function productsCell(here, products, marks) {
  const long = products.length > SHOWN_PRODUCTS;
  const inOrder = long && marks ? products.toSorted((one, other) => !marks[one] - !marks[other]) : products;
  const links = (some) =>
    some.map((product) => {
      const link = productLink(here, product);
      link.classList.toggle("marked", Boolean(marks?.[product]));
      return [link, " "];
    });
  const rest = inOrder.slice(SHOWN_PRODUCTS);
  const more = element("button", { className: "more" }, `and ${wholeNumber(rest.length)} more`);
  more.onclick = () => more.replaceWith(element("span", {}, links(rest)));
  return [links(inOrder.slice(0, SHOWN_PRODUCTS)), long && more];
}

// `rows` are those to show, in their first order. `marks` has the products to highlight, and `hidden` names columns
// that only the export has. `about` goes into the name of the exported file.
export function tableView(here, table, { rows = allRows(table), marks, hidden = [], about } = {}) {
  const columns = table.columns.filter((column) => !hidden.includes(column.name));
  const apart = new Set(table.apart);
  const bar = columns.find((column) => column.name === table.bar);
  const longest = bar && rows.reduce((most, row) => Math.max(most, bar.values[row] || 0), 0);
  let [inOrder, page] = [rows, 0];

  function cell(column, row) {
    const value = cellOf(column, row);
    const made = element("td", { className: classOf(column) });
    made.dataset.column = column.name;
    if (column.format === "items") {
      const own = [...value].filter((product) => !apart.has(product) || marks?.[product]);
      made.append(element("span", {}, productsCell(here, own, marks)));
    } else {
      made.append(formatted(value, column.format));
      made.dataset.value = value;
    }
    if (column === bar && value > 0) made.style.setProperty("--bar", `${(100 * value) / longest}%`);
    return made;
  }

  function show(wanted) {
    page = wanted;
    const first = page * table.page;
    const shown = Array.from(inOrder.slice(first, first + table.page));
    body.replaceChildren(
      ...shown.map((row) =>
        element(
          "tr",
          {},
          columns.map((column) => cell(column, row)),
        ),
      ),
    );
    const span =
      shown.length < rows.length ? `${wholeNumber(first + 1)} to ${wholeNumber(first + shown.length)} of ` : "";
    status.value = `${span}${wholeNumber(rows.length)} ${rows.length === 1 ? "row" : "rows"}`;
    previous.disabled = page === 0;
    next.disabled = first + table.page >= rows.length;
  }

  function heading(column) {
    const button = element("button", { title: column.meaning ?? "" }, column.title);
    const made = element("th", { className: classOf(column), scope: "col" }, button);
    made.dataset.column = column.name;
    if (table.order?.[0] === column.name) made.ariaSort = table.order[1];
    made.onclick = () => {
      const descending = made.ariaSort ? made.ariaSort === "ascending" : startsDescending(column);
      for (const other of made.parentNode.children) other.ariaSort = null;
      made.ariaSort = descending ? "descending" : "ascending";
      inOrder = sortedRows(rows, column, descending, here.data.names);
      show(0);
    };
    return made;
  }

  const [body, status] = [element("tbody"), element("output")];
  const paged = { hidden: rows.length <= table.page };
  const previous = element("button", { ...paged, className: "previous", onclick: () => show(page - 1) }, "Previous");
  const next = element("button", { ...paged, className: "next", onclick: () => show(page + 1) }, "Next");
  const save = () => download(fileName(table.name, here.view.name, about), csvOf(table, inOrder, here.data));
  const exporter = element("button", { className: "export", onclick: save }, "Export CSV");
  const head = element("thead", {}, element("tr", {}, columns.map(heading)));
  show(0);
  const drawn = element("div", { className: "scroll" }, element("table", { ariaLabel: table.title }, head, body));
  const controls = element("div", { className: "controls" }, status, previous, next, exporter);
  return element("div", { className: "table" }, drawn, controls);
}
