import { h, note, primary, soft, swatch } from "./dom.js";
import { findings } from "./findings.js";
import { COLOURS } from "./pen.js";
import { drawPeople } from "./picture.js";
import { post, send, store } from "./store.js";

const REASONS = { intent: "CALL: someone is coming", waiting: "CALL: someone waits", fault: "CALL: cannot see" };
const STORY = {
  intent: "means to cross", intent_cancelled: "no longer calls at", crossing_started: "steps on to", crossing_finished: "is off",
  zone_entered: "enters", zone_left: "leaves", zone_dwell: "stays in", line_crossed: "crosses",
};
const LEGEND = [
  [COLOURS.person, "Tracked"], [COLOURS.call, "Likely to cross"], [COLOURS.free, "Seen to be free"],
  [COLOURS.occluders, "Occluder's shadow"], [COLOURS.hidden, "Hidden: may be here"], ["#232d37", "Not looked at lately"],
];

const clock = (t_s) => `${Math.floor(t_s / 60)}:${String(Math.floor(t_s % 60)).padStart(2, "0")}`;
const words = (text) => text.replaceAll("_", " ");

function told(event) {
  const place = event.crossing ?? event.zone ?? event.line ?? "";
  if (event.type in STORY) return `Person ${event.track} ${STORY[event.type]} ${place}`;
  return `${words(event.type)} ${place} ${words((event.faults ?? []).join(", "))}`;
}

function place([topic, state]) {
  const [kind, name] = topic.split("/");
  if (kind !== "crossing") {
    const counts = Object.entries(state).filter(([, value]) => typeof value === "number");
    return soft(h("b", {}, name), ` ${counts.map(([key, value]) => `${words(key)} ${value}`).join(", ")}`);
  }
  const tone = state.call ? (state.reason === "fault" ? ".bad" : ".good") : "";
  return h(`div.card${tone}`, {},
    h("p.call", {}, h("span", {}, name), h("b", {}, state.call ? (REASONS[state.reason] ?? "CALL") : "No call")),
    soft(`${state.waiting ?? "?"} waiting, ${state.on_crossing ?? "?"} on the crossing`));
}

function report({ states, faults, intents, events }) {
  const likely = intents.filter((each) => each.probability >= 0.05).sort((a, b) => b.probability - a.probability).slice(0, 4);
  return [
    Object.entries(states).map(place),
    faults.length > 0 && note("bad", `Fault: ${words(faults.join(", "))}`),
    h("div.legend", {}, LEGEND.map(([colour, text]) => h("span", {}, swatch(colour), text))),
    h("h3", {}, "Who means to cross"),
    h("ul.lines", {}, likely.length ? likely.map(({ track, crossing, probability }) =>
      h("li", {}, `Person ${track} at ${crossing}`, h("progress", { value: probability }), `${Math.round(100 * probability)}%`)) : h("li.soft", {}, "Nobody")),
    h("h3", {}, "Events"),
    h("ul.lines", { id: "events" }, events.length ? events.map((event) => h("li", {}, h("time", {}, clock(event.t)), told(event))) : h("li.soft", {}, "None yet")),
  ];
}

export const watchStep = {
  name: "Watch",
  top: true,
  enter: () => store.server.file && send().then(() => post("job", { job: "watch" })),
  leave: () => post("job"),
  overlay: (view) => store.camera && drawPeople(view),

  panel(next) {
    const { watch, job_problem } = store.live;
    const editing = Boolean(store.server.file);
    if (store.server.review.errors.length) return [h("h2", {}, "Watch it work"), soft("First mend this:"), findings()];
    return [
      editing && [h("h2", {}, "Watch it work"), soft("A trial: nothing goes to the signal. Walk up to each kerb, and past it."), primary("Next: save", next)],
      job_problem ? note("bad", job_problem) : watch ? report(watch) : note("warn", "Starting. The first time, compiling the kernels takes a while."),
    ];
  },
};
