// Draws whatever the address names. Every control changes the address, so Back and a shared link show the same.
import { formatPlace, parsePlace } from "./address.js";
import { unpack } from "./data.js";
import { element } from "./dom.js";
import { shortened } from "./formats.js";
import { productView } from "./product.js";
import { matchesOf, resultsView } from "./results.js";
import { indexOf, fold } from "./search.js";
import { tableView } from "./table.js";

function explore(data) {
  const [main, box, menu] = ["main", "#search", "#group"].map((selector) => document.querySelector(selector));
  const templates = [...document.querySelectorAll("template")].map((template) => template.content.firstChild);
  const [overviews, filled, title] = [[main.firstChild, ...templates], new Set(), document.title];
  let here;

  function link(root, group) {
    for (const anchor of root.querySelectorAll("a[data-product], a[data-section]")) {
      anchor.href = formatPlace({ ...anchor.dataset, group });
    }
  }

  // It is kept, so that its tables stay as the reader left them.
  function overview(number) {
    const [drawn, plain] = [overviews[number], { ...here, place: { group: here.place.group } }];
    if (!filled.has(number)) {
      for (const slot of drawn.querySelectorAll("[data-table]"))
        slot.append(tableView(plain, data.tables[slot.dataset.table]));
      link(drawn, plain.place.group);
      filled.add(number);
    }
    return drawn;
  }

  function draw(wanted) {
    const found = wanted.group === undefined ? 0 : data.views.findIndex((view) => view.name === wanted.group);
    const number = Math.max(found, 0);
    const place = { ...wanted, group: data.by ? data.views[number].name : undefined };
    here = { data, view: data.views[number], place };
    const searching = /[^, ]/.test(fold(place.q ?? ""));
    const view = place.product !== undefined ? productView(here) : searching ? resultsView(here) : overview(number);
    const lost = found < 0 && `This page has no group “${shortened(wanted.group)}”, so it shows its first.`;
    main.replaceChildren(...element("div", {}, lost && element("p", { className: "warning" }, lost), view).children);
    if (box.value !== (place.q ?? "")) box.value = place.q ?? "";
    if (menu) menu.selectedIndex = number;
    link(document.querySelector("header"), place.group);
    const product = data.names[data.codes.indexOf(place.product)];
    document.title = [product ?? place.q, place.group, title]
      .filter(Boolean)
      .map((part) => shortened(part, 60))
      .join(" · ");
  }

  function scrollToPlace() {
    const section = [...main.querySelectorAll("section")].find(
      (own) => here.place.section && own.dataset.section === here.place.section,
    );
    section ? section.scrollIntoView() : scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
  }

  function go(place, replace = false) {
    try {
      history[replace || formatPlace(place) === location.hash ? "replaceState" : "pushState"](
        null,
        "",
        formatPlace(place),
      );
    } catch {
      // A preview in a sandbox has no address to keep.
    }
    draw(place);
    scrollToPlace();
  }

  // One search is one step of Back, however many keys it took.
  box.oninput = () => {
    const refining = Boolean(here.place.q && box.value) && here.place.product === undefined;
    go({ group: here.place.group, q: box.value }, refining);
  };
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || !box.value.trim()) return;
    go({ group: here.place.group, q: box.value, product: data.codes[matchesOf(here, box.value).only] });
  };
  if (menu) menu.onchange = () => go({ ...here.place, group: data.views[menu.selectedIndex].name });
  document.body.onclick = (event) => {
    const hash = event.target.closest("a")?.getAttribute("href");
    if (!hash?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(parsePlace(hash));
  };
  onpopstate = () => draw(parsePlace(location.hash));
  const early = box.value;
  draw({ ...parsePlace(location.hash), ...(early && { q: early }) });
  if (here.place.section) scrollToPlace();
  // A search that nobody sees has the browser compile its loops, so the first key is answered as fast as the next.
  resultsView({ ...here, place: { q: "e" } }, true);
}

unpack(...["manifest", "arrays"].map((id) => document.getElementById(id).textContent)).then((data) => {
  explore({ ...data, index: indexOf(data.codes, data.labels) });
  document.body.dataset.ready = "true";
});
