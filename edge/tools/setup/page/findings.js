// What the server has found wrong or doubtful, and who watches what.

import { h, note, swatch } from "./dom.js";
import { COLOURS, cameraColour, dot, label } from "./pen.js";
import { store } from "./store.js";

const TONES = { error: "bad", fault: "bad", warning: "warn" };

// Stays in sight as the panel scrolls, and when last in it moves nothing as it comes and goes. The gravest come first.
export function findings(wanted = () => true) {
  const found = Object.keys(TONES).flatMap((level) => store.server.review.findings.filter((each) => each.level === level && wanted(each)));
  return h("div.findings", {}, found.map(({ level, subject, message }) => note(TONES[level], h("b", {}, subject), ": ", message, message.endsWith("?") ? "" : ".")));
}

export function watchers() {
  const { parts } = store.server.review;
  const watcher = ([id, share]) => {
    const camera = store.draft.cameras.find((each) => each.id === Number(id));
    return h("span", {}, swatch(cameraColour(id)), `${camera?.name} ${Math.round(100 * share)}%`);
  };
  const line = ({ crossing, name, watchers: shares }) =>
    h("li", {}, h("b", {}, `${crossing}, ${name}`), Object.keys(shares).length ? Object.entries(shares).map(watcher) : h("span.wrong", {}, "nobody"));
  return h("section", { id: "watchers", hidden: store.draft.cameras.length < 2 || !parts.length }, h("h3", {}, "Who watches what"), h("ul.lines.wrapped", {}, parts.map(line)));
}

// The places at a crossing that no camera can ever see. `place` takes metres to the viewport.
export function drawBlindSpots(view, place) {
  for (const { name, blind_m, fault } of store.server.review.parts) {
    const spots = blind_m.map(place).filter(Boolean);
    for (const spot of spots) dot(view, spot, COLOURS.fault, fault ? 2.5 : 1.5);
    if (fault) label(view, spots[Math.floor(spots.length / 2)], `${name}: cannot be seen`, COLOURS.fault, 26);
  }
}
