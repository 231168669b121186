import { h, note, primary, soft, swatch } from "./dom.js";
import { findings } from "./findings.js";
import { COLOURS } from "./pen.js";
import { drawPeople } from "./picture.js";
import { crossingLook } from "./shapes.js";
import { camera, status, store } from "./store.js";

const REASONS = { intent: "CALL: someone is coming", waiting: "CALL: someone waits", fault: "CALL: cannot see" };
const PHASES = { traffic: "Signal: don't walk", walk: "Signal: WALK", clearance: "Signal: don't start" };
const TONES = { fault: ".bad", walk: ".good", call: ".warn", crossing: "" };
const STORY = {
  intent: "means to cross", intent_cancelled: "no longer calls at", crossing_started: "steps on to", crossing_finished: "is off",
  zone_entered: "enters", zone_left: "leaves", zone_dwell: "stays in", line_crossed: "crosses",
};
const LEGEND = [
  [COLOURS.person, "Tracked"], [COLOURS.call, "Calls"], [COLOURS.hidden, "Hidden"],
  [COLOURS.free, "Seen to be free"], [COLOURS.occluder, "Out of sight"], [COLOURS.fault, "Fault"],
];
const DEMO = "Kerbwatch watches a simulated street through one camera. When someone means to cross, it places a call: it asks the signal for the walk phase, as a push button does. The signal decides when.";

const clock = (t_s) => `${Math.floor(t_s / 60)}:${String(Math.floor(t_s % 60)).padStart(2, "0")}`;
const words = (text) => text.replaceAll("_", " ");

function told(event) {
  const place = event.crossing ?? event.zone ?? event.line ?? "";
  if (event.type in STORY) return `Person ${event.track} ${STORY[event.type]} ${place}${event.direction ? `, ${words(event.direction)}` : ""}`;
  return `${words(event.type)} ${place} ${words((event.faults ?? []).join(", "))}`;
}

function place([topic, state], watch) {
  const [kind, name] = topic.split("/");
  if (kind !== "crossing") {
    const counts = Object.entries(state).filter(([, value]) => typeof value === "number");
    return soft(h("b", {}, name), ` ${counts.map(([key, value]) => `${words(key)} ${value}`).join(", ") || "not known"}`);
  }
  const phase = watch.phases[name];
  const faults = watch.faults[name] ?? [];
  return h(`div.card${TONES[crossingLook(name, watch)]}`, {},
    h("p.call", {}, h("span", {}, name), h("b", {}, state.call ? (REASONS[state.reason] ?? "CALL") : phase === "walk" ? "Call served" : "No call")),
    h("p.call.soft", {},
      h("span", {}, faults.length ? `Fault: ${words(faults.join(", "))}` : `${state.waiting ?? "?"} waiting, ${state.on_crossing ?? "?"} on the crossing`),
      phase && h("b", {}, swatch(COLOURS[phase === "walk" ? "walk" : "fault"]), PHASES[phase])));
}

function intent({ track, crossing, probability, calling, why }) {
  const text = calling ? `calls ${crossing}` : `may cross ${crossing}, ${Math.round(100 * probability)}%`;
  return h("li", {}, swatch(COLOURS[calling ? "call" : "person"]), h("span", {}, `Person ${track} ${text}`, why && h("small", {}, why)));
}

function report(watch) {
  const likely = watch.intents.filter(({ calling, probability }) => calling || probability >= 0.05).sort((a, b) => Boolean(b.calling) - Boolean(a.calling));
  const blind = Object.values(watch.faults).some((faults) => faults.length);
  const event = (each) => h("li", {}, h("time", {}, clock(each.t)), told(each));
  return [
    h("section", {}, Object.entries(watch.states).map((each) => place(each, watch)), h("div.legend", {}, LEGEND.map(([colour, text]) => h("span", {}, swatch(colour), text)))),
    h("section", {}, h("h3", {}, "Who calls, and why"), h("ul.lines", { id: "callers" }, likely.length ? likely.map(intent) : h("li.soft", {}, blind ? "Not known, while there is a fault" : "Nobody"))),
    h("section", {}, h("h3", {}, "Events"), h("ul.lines", { id: "events" }, watch.events.length ? watch.events.map(event) : h("li.soft", {}, "None yet"))),
  ];
}

// Why the pipeline has nothing to say.
export function hindrance() {
  const { file, sources, review } = store.server;
  if (!review.valid) return h("section", {}, h("p", {}, "First mend this:"), findings(({ level }) => level === "error"));
  const noCamera = file && !sources[camera().id]?.shown && "Choose a camera first.";
  const trouble = store.offline ? "Not known while Kerbwatch does not answer." : (store.live.job_problem ?? status().problem ?? noCamera);
  return h("section", {}, trouble ? note("bad", trouble) : note("warn", "Starting. The first time, compiling the kernels takes a while."));
}

export const watchStep = {
  name: "Watch",
  live: true,
  layers: true,
  blindSpots: true,
  top: () => true,
  job: () => "watch",
  overlay: drawPeople,

  panel(next) {
    const { watch } = store.live;
    const { file, review } = store.server;
    return [
      !file && h("section", {}, h("h3", {}, "What this is"), h("p", {}, DEMO)),
      watch && review.valid ? report(watch) : hindrance(),
      file && h("section.last", {}, soft("This is a trial: nothing goes to the signal."), primary("Next: walk test", next)),
    ];
  },
};
