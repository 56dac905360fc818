// A place in the page, as it stands after the # of the address.

const PLACE_KEYS = ["group", "product", "q", "section"];

export function parsePlace(hash) {
  const given = new URLSearchParams(hash.replace(/^#/, ""));
  return Object.fromEntries(PLACE_KEYS.filter((key) => given.has(key)).map((key) => [key, given.get(key)]));
}

// A group or a product may be the empty text, but an empty search or section is none.
export function formatPlace(place) {
  const kept = PLACE_KEYS.filter((key) => (key === "q" || key === "section" ? place[key] : place[key] !== undefined));
  return `#${new URLSearchParams(kept.map((key) => [key, place[key]]))}`;
}
