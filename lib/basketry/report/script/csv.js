// A table's rows as a CSV file in which text stays text.
import { cellOf } from "./data.js";

// A spreadsheet would run the first kind as a formula, and turn the others into another number or a date.
const FORMULA = /^'*(\s*[=+\-@＝＋－＠]|[\t\r])/;
const MISREAD = /^'*(0\d+|\d{12,}|\d+\.\d*0|[\d.]+e[+-]?\d+|\d{1,4}[-/:]\d{1,2}([-/:]\d{1,4})?)$/i;

export function textCell(text) {
  return `"${FORMULA.test(text) || MISREAD.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function numberCell(value) {
  return Number.isNaN(value) ? "" : Number.isFinite(value) ? String(value) : value > 0 ? "inf" : textCell("-inf");
}

// Products get a column of names and, where those differ, a column of codes.
export function csvOf(table, rows, { codes, labels, names }) {
  const labelled = labels.some(Boolean);
  const columns = table.columns.flatMap((column) => {
    const spelt = (texts) => (row) => textCell(Array.from(cellOf(column, row), (own) => texts[own]).join(" + "));
    if (column.format === "items") {
      return [[column.name, spelt(names)], ...(labelled ? [[`${column.name}_codes`, spelt(codes)]] : [])];
    }
    return [[column.name, (row) => (column.format === "text" ? textCell : numberCell)(cellOf(column, row))]];
  });
  const lines = Array.from(rows, (row) => columns.map(([, cell]) => cell(row)).join(","));
  // The mark at the start tells Excel that the file is UTF-8.
  return `\ufeff${[columns.map(([name]) => name).join(","), ...lines].join("\r\n")}\r\n`;
}

export function fileName(...parts) {
  const words = parts
    .filter(Boolean)
    .join("-")
    .replace(/[^\p{L}\p{N}_]+/gu, "-");
  return `${[...words].slice(0, 60).join("").replace(/^-|-$/g, "")}.csv`;
}
