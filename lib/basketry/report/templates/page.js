"use strict";

const PAGE_ROWS = 15;
// Only these buttons: plotly's own bar has one that uploads the chart.
const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };

async function draw(chart) {
  const figure = JSON.parse(chart.nextElementSibling.textContent);
  await Plotly.newPlot(chart, figure.data, figure.layout, CONFIG);
  if (chart.dataset.chart === "rules") ruleTable(chart.closest("section"), chart);
}

// A group's charts are drawn when it is first shown, since a hidden one has no width.
function drawVisible() {
  const waiting = [...document.querySelectorAll(".chart:not(.js-plotly-plot)")];
  return Promise.all(waiting.filter((chart) => !chart.closest("[hidden]")).map(draw));
}

// Names sort as text and measures as numbers. An undefined measure is null.
function sortValue(cell) {
  if (!("v" in cell.dataset)) return cell.textContent.trim().toLowerCase();
  const value = Number(cell.dataset.v.replace("inf", "Infinity"));
  return Number.isNaN(value) ? null : value;
}

function ruleTable(section, chart) {
  const [search, side, status, body] = ["input", "select", "output", "tbody"].map((tag) => section.querySelector(tag));
  const [previous, next] = section.querySelectorAll("[data-step]");
  const headers = [...section.querySelectorAll("th")];
  const rules = [...section.querySelector("template").content.children].map((row, k, all) => ({
    row,
    point: all.length - 1 - k,
    values: [...row.cells].map(sortValue),
  }));
  let matching = rules;
  let page = 0;

  function show(wanted) {
    page = wanted;
    const first = page * PAGE_ROWS;
    const shown = matching.slice(first, first + PAGE_ROWS);
    const [from, to, all] = [first + 1, first + shown.length, matching.length].map((n) => n.toLocaleString("en"));
    body.replaceChildren(...shown.map((rule) => rule.row));
    status.value = shown.length ? `${from} to ${to} of ${all}` : "No rule matches";
    previous.disabled = page === 0;
    next.disabled = first + PAGE_ROWS >= matching.length;
  }

  function filter() {
    const terms = search.value.toLowerCase().split(",").map((term) => term.trim()).filter(Boolean);
    const sides = [[0, 1], [0], [1]][side.selectedIndex];
    matching = rules.filter((rule) => terms.every((term) => sides.some((k) => rule.values[k].includes(term))));
    show(0);
    Plotly.restyle(chart, { selectedpoints: [terms.length ? matching.map((rule) => rule.point) : null] });
  }

  function sort(header, column) {
    const largeFirst = header.matches(".n") && header !== headers.at(-1); // A small p-value is the better one.
    const descending = header.ariaSort ? header.ariaSort === "ascending" : largeFirst;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
    rules.sort((one, other) => {
      const [a, b] = [one.values[column], other.values[column]];
      if (a === b) return other.point - one.point;
      return a === null ? 1 : b === null ? -1 : a < b === descending ? 1 : -1;
    });
    filter();
  }

  function pick(point) {
    if (!matching.some((rule) => rule.point === point)) {
      search.value = "";
      filter();
    }
    for (const rule of rules) rule.row.classList.toggle("picked", rule.point === point);
    show(Math.floor(matching.findIndex((rule) => rule.point === point) / PAGE_ROWS));
  }

  search.oninput = side.onchange = filter;
  for (const button of [previous, next]) button.onclick = () => show(page + Number(button.dataset.step));
  headers.forEach((header, column) => (header.onclick = () => sort(header, column)));
  chart.on("plotly_click", (event) => pick(event.points[0].pointIndex));
  show(0);
}

const groups = document.getElementById("group");

function showGroup() {
  document.querySelectorAll(".view").forEach((view, k) => (view.hidden = k !== (groups?.selectedIndex ?? 0)));
  return drawVisible();
}

groups?.addEventListener("change", showGroup);
showGroup().then(() => (document.body.dataset.ready = "true"));
