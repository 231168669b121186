import { h, note, primary, soft, swatch } from "./dom.js";
import { findings } from "./findings.js";
import { COLOURS } from "./pen.js";
import { calls, describe, drawPeople } from "./picture.js";
import { post, send, store } from "./store.js";

const REASONS = { intent: "CALL: someone is coming", waiting: "CALL: someone waits", fault: "CALL: cannot see" };
const STORY = {
  intent: "means to cross", intent_cancelled: "no longer calls at", crossing_started: "steps on to", crossing_finished: "is off",
  zone_entered: "enters", zone_left: "leaves", zone_dwell: "stays in", line_crossed: "crosses",
};
const LEGEND = [
  [COLOURS.person, "Tracked"], [COLOURS.call, "Has called"], [COLOURS.free, "Seen to be free"],
  [COLOURS.occluders, "Occluder's shadow"], [COLOURS.hidden, "Hidden person"], ["#232d37", "Not seen lately"],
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
    h("p.call", {}, h("span", {}, name), h("b", {}, state.call ? (REASONS[state.reason] ?? "CALL") : state.waiting ? "Served: walk phase" : "No call")),
    soft(`${state.waiting ?? "?"} waiting, ${state.on_crossing ?? "?"} on the crossing`));
}

function report({ states, faults, people, events }) {
  const likely = people.map((person) => ({ id: person.id, called: calls(person), ...describe(person) })).filter((each) => each.called || each.chance >= 0.05);
  const chance = ({ id, called, chance }) =>
    h("li", {}, `Person ${id}`, h("progress", { value: called ? 1 : chance }), called ? "has called" : `${Math.round(100 * chance)}%`);
  const event = (each) => h("li", {}, h("time", {}, clock(each.t)), told(each));
  return [
    h("section", {},
      faults.length > 0 && note("bad", `Fault: ${words(faults.join(", "))}`),
      Object.entries(states).map(place),
      h("div.legend", {}, LEGEND.map(([colour, text]) => h("span", {}, swatch(colour), text)))),
    h("section", {}, h("h3", {}, "Who means to cross"), h("ul.lines", {}, likely.length ? likely.map(chance) : h("li.soft", {}, "Nobody"))),
    h("section", {}, h("h3", {}, "Events"), h("ul.lines", { id: "events" }, events.length ? events.map(event) : h("li.soft", {}, "None yet"))),
  ];
}

export const watchStep = {
  name: "Watch",
  top: true,
  enter: () => store.server.file && send().then(() => post("job", { job: "watch" })),
  leave: () => post("job"),
  overlay: (view) => store.camera && drawPeople(view),

  panel(next) {
    const { watch, problem, job_problem } = store.live;
    const { file, camera, review } = store.server;
    if (review.errors.length) return h("section", {}, h("h2", {}, "First mend this"), findings());
    const trouble = job_problem ?? problem ?? (file && !camera.shown && "Choose a camera first.");
    return [
      watch ? report(watch) : h("section", {}, trouble ? note("bad", trouble) : note("warn", "Starting. The first time, compiling the kernels takes a while.")),
      file && h("section", {}, soft("This is a trial: nothing goes to the signal. Walk up to each kerb, and past it."), primary("Next: save", next)),
    ];
  },
};
