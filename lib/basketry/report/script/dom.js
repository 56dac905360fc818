// Elements are built from text nodes alone: nothing in the data is ever parsed as HTML.
import { formatPlace } from "./address.js";
import { shortened } from "./formats.js";

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

// `here` is what every view is drawn with: the page's data, the group's view of it, and the place in the address.
export function productLink(here, product) {
  const { codes, labels, names } = here.data;
  const href = formatPlace({ ...here.place, section: "", product: codes[product] });
  const code = labels[product] && [" ", element("small", {}, shortened(codes[product], 40))];
  return element("a", { className: "item", href }, element("bdi", {}, shortened(names[product])), code);
}

export function panel(name, title, ...children) {
  const made = element("section", {}, element("h2", {}, title), children);
  made.dataset.section = name;
  return made;
}

export function note(...children) {
  return element("p", { className: "note" }, children);
}

export function backLink(here, text, place) {
  const href = formatPlace({ group: here.place.group, ...place });
  return element("p", { className: "back" }, element("a", { href }, `← ${text}`));
}

export function inGroup(here) {
  return here.data.by ? element("small", {}, ` ${here.data.by} `, element("bdi", {}, shortened(here.view.name))) : null;
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
