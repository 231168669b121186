// Lengths as people type them. The text stays in the draft beside the number, so it is never erased.

import { button, h, input } from "./dom.js";
import { edit } from "./store.js";

const UNITS = [[/^(m|met(re|er)s?)?$/, 1], [/^cm$/, 0.01], [/^mm$/, 0.001], [/^(ft|feet|foot|['′’])$/, 0.3048], [/^(in|inch(es)?|["″”])$/, 0.0254], [/^(yds?|yards?)$/, 0.9144]];
const NUMBER = String.raw`(\d+\.?\d*|\.\d+)\s*([^\d\s.]*)\s*`;
const LENGTH = new RegExp(String.raw`^([-+]?)\s*${NUMBER}(?:${NUMBER})?$`);
// 7,500 mm; a decimal comma, which is all that some keypads offer; 24'-7" and 24'7.
const SPELLINGS = [[/(\d)[, ](\d{3}\s*mm)/, "$1$2"], [",", "."], ["−", "-"], [/(['′’])[-\s]*([\d.]+)["″”]?$/, '$1$2"']];
const MOST_M = 1e8;

// Null for what is no length.
function metres(text) {
  const plain = SPELLINGS.reduce((each, [from, to]) => each.replace(from, to), text.trim().toLowerCase());
  const [, sign, first, unit, second, smallUnit] = LENGTH.exec(plain) ?? [];
  if (!first || (second && !(unit && smallUnit))) return null;
  const size = (number, name) => Number(number) * UNITS.find(([pattern]) => pattern.test(name))?.[1];
  const total = size(first, unit) + (second ? size(second, smallUnit) : 0);
  return total < MOST_M ? Number(((sign === "-" ? -1 : 1) * total).toFixed(4)) : null;
}

const textOf = (part, key) => part.typed[key] ?? String(part[key] ?? "");

function type(part, key, text, label, signed) {
  const value = metres(text);
  edit(() => Object.assign(part, { [key]: signed || value > 0 ? value : null, typed: { ...part.typed, [key]: text } }), label);
}

function lengthInput(label, part, key, signed) {
  const wrong = textOf(part, key).trim() !== "" && part[key] === null;
  return input(label, textOf(part, key), (text) => type(part, key, text, label, signed), { inputMode: "decimal", "aria-invalid": wrong });
}

export function lengthField(label, part, key) {
  const text = textOf(part, key).trim();
  const advice = part[key] === null ? text && h("small.wrong", {}, "Type a length above 0, such as 7.5 or 25 ft") : /[^\d.]/.test(text) && h("small", {}, `${part[key]} m`);
  return h("label", {}, label, lengthInput(label, part, key, false), advice);
}

// A phone's decimal keypad has no minus.
export function coordinateInput(label, part, key) {
  const flip = () => type(part, key, `-${textOf(part, key).trim()}`.replace(/^-[-−]/, ""), label, true);
  return h("div.signed", {}, button("±", flip, { className: "quiet", tabIndex: -1, "aria-label": `Change the sign of ${label}` }), lengthInput(label, part, key, true));
}
