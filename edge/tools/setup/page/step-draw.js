import { button, checkbox, field, h, note, primary, row, soft, swatch } from "./dom.js";
import { findings, watchers } from "./findings.js";
import { canRemove, contains, dragger, drawHandles, handleAt, removeCorner } from "./handles.js";
import { lengthField } from "./lengths.js";
import { COLOURS } from "./pen.js";
import { isOnShow, title } from "./shapes.js";
import { begin, cancel, drawSketch, finish, hasEnough, sketch, tapSketch } from "./sketch.js";
import { edit, fit, look, store } from "./store.js";

const TOOLS = { crossing: "Crossing", area: "Area", zone: "Zone", line: "Line", occluder: "Occluder", solid: "Solid", ignore: "Ignore" };
const HELP = {
  crossing: "Click the corners of the roadway that people cross, starting along a kerb.",
  area: "Click round the ground on which people are tracked. Take in the pavements: the longer someone is seen, the earlier the call.",
  zone: "Click round a place in which people are counted, such as a bus stop.",
  line: "Click along a line over which people are counted.",
  occluder: "Click round a sign or a post that people pass behind. Then click where it stands on the ground.",
  solid: "Click round the base of a shelter or a cabinet that nobody walks through. Then give its height.",
  ignore: "Click round the whole of a poster or a mannequin that looks like a person.",
  kerb: "Click the corners along the other kerb, where people wait. Nobody can call from a side that has none.",
  waiting: "Click round the ground on which people wait. It takes the place of the usual strip behind the nearest kerb.",
};

const chosen = () => store.place.chosen ?? {};
const selected = () => [store.draft.shapes[chosen().index]].find((shape) => shape && isOnShow(shape));

function remove() {
  edit((draft) => draft.shapes.splice(chosen().index, 1));
  look({ chosen: null });
}

function parts(list, noun, kind) {
  const drop = (_, index) => button(`${noun} ${index + 1} ✕`, () => edit(() => list.splice(index, 1)), { "aria-label": `Remove ${noun.toLowerCase()} ${index + 1}` });
  return h("div.chips", {}, list.map(drop), button(`Add a ${noun.toLowerCase()}`, () => begin(kind, chosen().index)));
}

function details(shape) {
  const set = (key) => (value) => edit(() => (shape[key] = value), `${chosen().index} ${key}`);
  return h("div.card", {},
    shape.kind !== "area" && h("div.row.top", {}, field("Name", shape.name, set("name")), shape.kind === "solid" && lengthField("Height, metres", shape, "height")),
    shape.kind === "zone" && checkbox("People stand here without wanting to cross", Boolean(shape.linger), set("linger")),
    shape.kind === "crossing" && [parts(shape.kerbs, "Kerb", "kerb"), parts(shape.waiting, "Waiting area", "waiting")],
    soft("Drag a corner to move it, or a ring between two to add one."),
    row(
      button("Remove corner", () => edit(() => removeCorner(shape, chosen().corner)), { disabled: !canRemove(shape, chosen().corner) }),
      button("Delete", remove)));
}

function work() {
  if (sketch()) return h("div.card", {}, h("p", {}, HELP[sketch().kind]), row(primary("Finish", () => finish(), !hasEnough() || sketch().wants_foot), button("Cancel", cancel)));
  return selected() ? details(selected()) : h("div", {}, soft("Choose what to add, or click a shape to change it. A crossing has its kerbs and waiting areas."));
}

export const drawStep = {
  name: "Draw",
  ruler: true,
  blindSpots: true,
  top: () => store.draft.cameras.length > 1,

  hint() {
    if (!sketch()) return null;
    if (sketch().wants_foot) return "Click where it stands on the ground";
    return hasEnough() ? "Click another corner, or press Finish" : sketch().kind === "kerb" ? "Click the ends of the other kerb" : "Click its corners";
  },

  // Returns whether the key was for this step.
  key(key) {
    if (key === "Escape") (cancel(), look({ chosen: null }));
    else if (key === "Enter" && sketch()) hasEnough() && finish();
    else if (key === "Delete" && !sketch() && selected()) remove();
    else return false;
    return true;
  },

  panel(next) {
    if (!fit()) return [h("h2", {}, "Draw the site"), note("warn", "Calibrate first: places are kept in metres on the ground.")];
    const tool = ([kind, text]) => button([swatch(COLOURS[kind]), text], () => sketch()?.kind !== kind && begin(kind), { "aria-pressed": sketch()?.kind === kind });
    const entry = (shape, index) => isOnShow(shape) &&
      h("li", {}, button([swatch(COLOURS[shape.kind]), title(shape)], () => look({ chosen: { index } }), { "aria-pressed": !sketch() && index === chosen().index, disabled: Boolean(sketch()) }));
    return [
      h("h2", {}, "Draw the site"),
      h("div.tools.four", {}, Object.entries(TOOLS).map(tool)),
      work(),
      h("ul.list", {}, store.draft.shapes.map(entry)),
      watchers(),
      primary("Next: watch it work", next),
      findings(({ step, level }) => !sketch() && (step === "draw" || (step === "calibrate" && level === "error"))),
    ];
  },

  tap(pixel, reach) {
    if (sketch()) return tapSketch(pixel, reach);
    const handle = selected() && handleAt(selected(), pixel, reach);
    if (handle) return look({ chosen: { ...chosen(), corner: structuredClone(handle.corner) } });
    const hit = (shape) => isOnShow(shape) && (contains(shape, pixel) || handleAt(shape, pixel, reach));
    const inner = store.draft.shapes.findLastIndex((shape) => shape.kind !== "area" && hit(shape));
    look({ chosen: { index: inner < 0 ? store.draft.shapes.findIndex(hit) : inner } });
  },

  grab(pixel, reach) {
    const handle = !sketch() && selected() && handleAt(selected(), pixel, reach);
    return handle && dragger(selected(), handle);
  },

  overlay: (view) => (sketch() ? drawSketch(view) : selected() && drawHandles(view, selected(), chosen().corner)),
};
