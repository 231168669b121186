import { distance } from "./camera.js";
import { button, checkbox, field, h, note, numberField, primary, row, soft, swatch } from "./dom.js";
import { findings } from "./findings.js";
import { canRemove, contains, dragger, drawHandles, handleAt, removeCorner } from "./handles.js";
import { COLOURS, dot, path } from "./pen.js";
import { fromPixel, shapes, title, toPixel } from "./shapes.js";
import { edit, store } from "./store.js";

const copy = (points) => points.map((point) => [...point]);
const kerbsOf = (points) => [points.slice(0, 2), ...(points.length === 4 ? [points.slice(2)] : [])].map(copy);

const TOOLS = {
  crossing: {
    text: "Crossing", kind: "crossings", make: (polygon) => ({ polygon, kerbs: kerbsOf(polygon) }),
    help: "Click the corners of the roadway that people cross, starting along a kerb. With four corners, the opposite side is a kerb too.",
  },
  area: { text: "Area", kind: "area", help: "Click round the ground on which people are tracked. Take in the pavements: the longer someone is seen, the earlier the call." },
  zone: { text: "Zone", kind: "zones", make: (polygon) => ({ polygon }), help: "Click round a place in which people are counted, such as a bus stop." },
  line: { text: "Line", kind: "lines", open: true, make: (points) => ({ points }), help: "Click along a line over which people are counted." },
  occluder: {
    text: "Occluder", kind: "occluders", inPixels: true, make: (outline, foot) => ({ outline, foot }),
    help: "Click round a sign or a post that people pass behind. Then click where it stands on the ground.",
  },
  solid: {
    text: "Solid", kind: "occluders", make: (footprint) => ({ footprint, height: 2.4 }),
    help: "Click round the base of a shelter or a cabinet that nobody walks through. Then give its height.",
  },
  ignore: { text: "Ignore", kind: "ignore", inPixels: true, make: (outline) => ({ outline }), help: "Click round the whole of a poster or a mannequin that looks like a person." },
  kerb: { kind: "kerb", open: true, help: "Click along the edge of the crossing at which people wait." },
};

let sketch = null; // {name, tool, points, wantsFoot}
let chosen = null; // {kind, index, corner}

const selected = () => shapes().find(({ kind, index }) => kind === chosen?.kind && index === chosen.index);
const enough = () => sketch.points.length >= (sketch.tool.open ? 2 : 3);

function show(nextSketch, nextChosen) {
  [sketch, chosen] = [nextSketch, nextChosen];
  store.render();
}

const begin = (name) => show({ name, tool: TOOLS[name], points: [] }, name === "kerb" ? chosen : null);

function finish(foot) {
  const { name, tool, points } = sketch;
  if (name === "occluder" && !foot) return show({ ...sketch, wantsFoot: true }, null);
  if (name === "kerb") edit(() => selected()?.item.kerbs.push(points));
  else if (name === "area") edit((draft) => (draft.area = points));
  else {
    const list = store.draft[tool.kind];
    let number = 1;
    while (list.some((item) => item.name === `${name}-${number}`)) number += 1;
    edit(() => list.push({ name: `${name}-${number}`, ...tool.make(points, foot) }));
  }
  show(null, name === "kerb" ? chosen : { kind: tool.kind, index: name === "area" ? 0 : store.draft[tool.kind].length - 1 });
}

function remove({ kind, index }) {
  edit((draft) => (kind === "area" ? delete draft.area : draft[kind].splice(index, 1)));
  show(null, null);
}

function details(shape) {
  const { kind, index, item } = shape;
  const set = (key) => (value) => edit(() => (item[key] = value || undefined), `${kind}${index}${key}`);
  return h("div.card", {},
    kind !== "area" && row(field("Name", item.name, set("name")), item.footprint && numberField("Height, metres", item.height, set("height"))),
    kind === "zones" && checkbox("People stand here without wanting to cross", Boolean(item.linger), set("linger")),
    kind === "crossings" && h("div.tools", {},
      (item.kerbs ??= []).map((_, number) => button(`Kerb ${number + 1} ✕`, () => edit(() => item.kerbs.splice(number, 1)), { "aria-label": `Remove kerb ${number + 1}` })),
      button("Add a kerb", () => begin("kerb"))),
    soft("Drag a corner to move it, or a ring between two to add one."),
    row(
      button("Remove corner", () => edit(() => removeCorner(shape, chosen.corner)), { disabled: !canRemove(shape, chosen.corner) }),
      button("Delete", () => remove(shape))));
}

export const drawStep = {
  name: "Draw",
  ruler: true,
  enter: () => ([sketch, chosen] = [null, null]),
  hint: () => sketch && (sketch.wantsFoot ? "Click where it stands on the ground" : enough() ? "Click on, or press Finish" : "Click its corners"),
  canUndo: () => sketch?.points.length > 0,
  undo: () => show({ ...sketch, points: sketch.points.slice(0, sketch.wantsFoot ? undefined : -1), wantsFoot: false }, chosen),

  key(key) {
    if (key === "Escape") show(null, null);
    if (key === "Enter" && sketch && enough()) finish();
    if (key === "Delete" && !sketch && selected()) remove(selected());
  },

  panel(next) {
    if (!store.camera) return [h("h2", {}, "Draw the site"), note("warn", "Calibrate first: places are kept in metres on the ground.")];
    const tools = Object.entries(TOOLS).filter(([, tool]) => tool.text);
    const isChosen = ({ kind, index }) => kind === chosen?.kind && index === chosen.index;
    return [
      h("h2", {}, "Draw the site"),
      h("div.tools", {}, tools.map(([name, tool]) => button([swatch(COLOURS[tool.kind]), tool.text], () => begin(name), { "aria-pressed": sketch?.name === name }))),
      sketch
        ? h("div.card", {}, h("p", {}, sketch.tool.help), row(primary("Finish", () => finish(), !enough() || sketch.wantsFoot), button("Cancel", () => show(null, null))))
        : selected() ? details(selected()) : h("div", {}, soft("Choose what to add, or click a shape to change it.")),
      findings((section) => !["site", "detector", "mqtt"].includes(section)),
      !store.draft.crossings.length && note("warn", "There is no crossing yet, so no call would ever be placed."),
      h("ul.list", {}, shapes().map((shape) => h("li", {},
        button([swatch(COLOURS[shape.kind]), title(shape)], () => show(null, { kind: shape.kind, index: shape.index }), { "aria-pressed": isChosen(shape) })))),
      primary("Next: watch it work", next),
    ];
  },

  tap(pixel, reach) {
    if (sketch) {
      const [point, drawn] = [fromPixel(sketch.tool, pixel), sketch.points.map((each) => toPixel(sketch.tool, each))];
      const near = (other) => other && distance(other, pixel) < reach / 2;
      if (sketch.wantsFoot) finish(point);
      else if (enough() && (near(drawn[0]) || near(drawn.at(-1)))) finish();
      else if (point) show({ ...sketch, points: [...sketch.points, point] }, chosen);
      return;
    }
    const handle = selected() && handleAt(selected(), pixel, reach);
    if (handle) return show(null, { ...chosen, corner: [...handle.point] });
    const shape = shapes().findLast((each) => contains(each, pixel) || handleAt(each, pixel, reach));
    show(null, shape ? { kind: shape.kind, index: shape.index } : null);
  },

  grab(pixel, reach) {
    const handle = !sketch && selected() && handleAt(selected(), pixel, reach);
    return handle && dragger(selected(), handle);
  },

  overlay(view) {
    if (!sketch) return selected() && drawHandles(view, selected(), chosen.corner);
    const [colour, points] = [COLOURS[sketch.tool.kind], sketch.points.map((point) => toPixel(sketch.tool, point))];
    path(view, [...points, sketch.wantsFoot ? points[0] : view.cursor], colour, { fill: sketch.tool.open ? 0 : 0.2 });
    for (const point of points) dot(view, point, colour);
  },
};
