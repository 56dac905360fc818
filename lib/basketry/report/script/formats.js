// Numbers as the page shows them.

const numberFormat = (options) => new Intl.NumberFormat("en", options).format;
const twoPlaces = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const fourDigits = numberFormat({ maximumSignificantDigits: 4 });
// A share is never rounded up, so that a row meets the figure shown for it as a threshold.
const shareFormat = (digits) =>
  numberFormat({ style: "percent", maximumSignificantDigits: digits, roundingMode: "trunc" });
const [briefShare, longShare] = [3, 8].map(shareFormat);
export const wholeNumber = numberFormat({ maximumFractionDigits: 0 });

const FORMATS = {
  count: wholeNumber,
  percent: (share) => (share < 0.9995 ? briefShare : longShare)(share),
  ratio: twoPlaces,
  money: twoPlaces,
  number: (value) => (Math.abs(value) >= 1000 ? wholeNumber(value) : fourDigits(value)),
  chance: (value) => (value < 1e-300 ? "< 1e-300" : value < 0.001 ? value.toExponential(1) : value.toPrecision(2)),
};

export function formatted(value, format) {
  if (format === "text") return value;
  return Number.isNaN(value) ? "" : Number.isFinite(value) ? FORMATS[format](value) : value > 0 ? "∞" : "−∞";
}

export function counted(count, unit) {
  return `${wholeNumber(count)} ${count === 1 ? unit.replace(/s$/, "") : unit}`;
}

export function shortened(text, most = 200) {
  return text.length <= most ? text : `${[...text].slice(0, most - 1).join("")}…`;
}
