// The guided walk test. The server plans it, judges it and keeps it, so a phone may sleep in a pocket meanwhile.

import { distance } from "./camera.js";
import { button, h, note, primary, row, soft } from "./dom.js";
import { COLOURS, arrow, closed, corners, dot, label, path } from "./pen.js";
import { drawPeople } from "./picture.js";
import { hindrance } from "./step-watch.js";
import { store } from "./store.js";
import { post } from "./sync.js";

const SIGNS = { "to do": "○", running: "▶", passed: "✓", failed: "✕", skipped: "–" };

const tell = (word, check) => () => {
  document.querySelector("#panel").scrollTop = 0; // where the instruction is
  post("walk", { do: word, check });
};

async function download() {
  const answer = await post("walk", { do: "result" });
  if (!answer) return;
  const href = URL.createObjectURL(new Blob([answer.html], { type: "text/html" }));
  h("a", { href, download: answer.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function inHand({ checks, current, verdict, skipped, lost_m }) {
  if (current !== null) {
    const { title, instruction, note: progress } = checks[current];
    return h("div.card", { id: "check" }, h("p", {}, h("b", {}, title)), h("p", {}, instruction), soft(`So far: ${progress || "nothing"}.`),
      row(button("Done, but no tick", tell("done", current)), button("Skip", tell("skip", current))));
  }
  const next = checks.findIndex(({ status }) => status === "to do");
  const failures = checks.filter(({ status }) => status === "failed").map(({ title, note: why }) => note("bad", h("b", {}, title), ` failed: ${why}.`));
  const tone = verdict !== "passed" ? "bad" : skipped || lost_m.length ? "warn" : "good";
  return h("div", { id: "check" }, h("section", {},
    next === 0 && soft("Do each thing as it comes up, while nobody else is there, and it is ticked off. Nothing goes to the signal. A change to the site starts the test again."),
    failures,
    next >= 0 ? primary(next ? "Go on" : "Start the test", tell("start", next)) : [note(tone, `Result: ${verdict}${skipped ? `, ${skipped} skipped` : ""}.`, lost_m.length > 0 && " Look at the red dots."), primary("Keep the result", download)]));
}

function faults({ faults: byCrossing = {} } = {}) {
  const named = Object.entries(byCrossing).filter(([, names]) => names.length).map(([crossing, names]) => `${crossing}: ${names.join(", ").replaceAll("_", " ")}`);
  return h("div", {}, named.length > 0 && note("bad", `Nothing is ticked while there is a fault. ${named.join("; ")}.`));
}

function line({ title, status, note: why }, index) {
  const text = h("span", {}, title, why && status !== "running" && h("small", {}, why));
  return h("li", {}, button([h("b", {}, SIGNS[status]), text], tell("start", index), { className: status, "aria-label": `${title}: ${status}` }));
}

export const testStep = {
  name: "Test",
  live: true,
  top: () => true,
  job: () => "walk",
  overlay: drawPeople,

  onGround(view, place) {
    const { walk } = store.live;
    if (!walk) return;
    const half = walk.cell_m / 2;
    for (const [x, y] of walk.found_m) path(view, closed(corners([x - half, y - half, x + half, y + half]).map(place)), COLOURS.free, { fill: 0.45, width: 0 });
    for (const spot of walk.lost_m) dot(view, place(spot), COLOURS.fault, 4);
    const ends = walk.checks[walk.current]?.path_m;
    if (!ends) return;
    if (distance(...ends)) arrow(view, ...ends.map(place), COLOURS.person);
    dot(view, place(ends[0]), COLOURS.person, 7, true);
    label(view, place(ends[0]), distance(...ends) ? "start here" : "stand here", COLOURS.person, -28);
  },

  panel(next) {
    const { walk } = store.live;
    if (!walk || !store.server.review.valid) return [h("h2", {}, "Walk test"), hindrance()];
    if (!walk.checks.length) return [h("h2", {}, "Walk test"), note("warn", "There is no crossing to test.")];
    const passed = walk.checks.filter(({ status }) => status === "passed").length;
    return [
      h("h2", {}, `Walk test: ${passed} of ${walk.checks.length} passed`),
      inHand(walk),
      faults(store.live.watch),
      h("ul.list.checks", {}, walk.checks.map(line)),
      soft("Press a line to do it again. Green ground is where people were found, and a red dot is where one was lost or not found."),
      row(walk.checks.some(({ status }) => status === "to do" || status === "running") && button("Keep the result", download), button("Start over", tell("clear"))),
      primary("Next: save", next),
    ];
  },
};
