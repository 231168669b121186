// Calibrating from marks: their table, and those that another camera already has.

import { rounded } from "./camera.js";
import { holdStill, inPicture, mapPixels } from "./corners.js";
import { button, checkbox, h, soft } from "./dom.js";
import { coordinateInput } from "./lengths.js";
import { COLOURS, dot, label } from "./pen.js";
import { camera, edit, fit, imageSize, look, status, store } from "./store.js";

export const newMark = (pixel, [x, y]) => ({ pixel, x, y, typed: {} });

export function verdict(index) {
  const { errors_cm = {}, suspects = [] } = store.server.review.cameras[camera().id] ?? {};
  const error_cm = errors_cm[index] ?? null;
  const text = error_cm === null ? "" : error_cm < 100 ? `${error_cm} cm` : `${Number((error_cm / 100).toPrecision(2))} m`;
  return { text, wrong: suspects.includes(index) };
}

// A finger cannot hover, so once there is a figure to check, a tap only places that.
export function tapMark(pixel, touch) {
  const { adding } = store.place;
  if (touch && fit() && !adding) return;
  edit(() => {
    camera().image_size = imageSize();
    camera().marks.push(newMark(inPicture(pixel), adding?.ground ?? [null, null]));
  });
  look({ adding: null });
}

function markRow(mark, index) {
  const { text, wrong } = verdict(index);
  const cell = (axis) => coordinateInput(`${axis} of point ${index + 1}`, mark, axis);
  const remove = button("✕", () => edit(() => camera().marks.splice(index, 1)), { className: "quiet", "aria-label": `Remove point ${index + 1}` });
  return h(wrong ? "tr.bad" : "tr", {}, [index + 1, cell("x"), cell("y"), text, remove].map((content) => h("td", {}, content)));
}

// The other cameras' marks that this one has not.
export function borrowable() {
  const seen = new Set(camera().marks.map(({ x, y }) => `${x} ${y}`));
  const isNew = ({ x, y }) => x !== null && y !== null && !seen.has(`${x} ${y}`) && seen.add(`${x} ${y}`);
  return store.draft.cameras.flatMap(({ name, marks }) =>
    marks.flatMap((mark, index) => (isNew(mark) ? [{ title: `${name}, point ${index + 1}`, ground: [mark.x, mark.y] }] : [])));
}

export function drawBorrowable(view, place) {
  for (const { ground } of borrowable()) {
    const colour = String(ground) === String(store.place.adding?.ground) ? COLOURS.call : COLOURS.area;
    dot(view, place(ground), colour, 3);
    label(view, place(ground), ground.join(", "), colour, -22);
  }
}

function startAgain(draft) {
  const [before, size] = [imageSize(), status().size ?? imageSize()];
  holdStill(draft);
  mapPixels(draft, (pixel) => rounded(pixel.map((value, axis) => (value * size[axis]) / before[axis]), 1));
  Object.assign(camera(), { marks: [], image_size: size, sensor_crop: null, lens: camera().lens === "fit" ? null : camera().lens });
}

export function marksPanel(canScale) {
  const { marks, lens } = camera();
  const { adding } = store.place;
  const height = fit()?.position_m[2].toFixed(1);
  const borrow = (mark) => button(mark.ground.join(", "), () => look({ adding: mark }), { "aria-label": `Place ${mark.title}`, "aria-pressed": adding?.title === mark.title });
  return [
    h("section", { hidden: !borrowable().length },
      soft("The other cameras' marks: choose one that you can see, then click it in this picture."), h("div.tools", {}, borrowable().map(borrow))),
    soft("Click a mark on the ground, and type where it is, in metres or as 25 ft. Four are enough; with six, a wrong one can be named."),
    h("table", { hidden: !marks.length }, h("tr", {}, ["", "x", "y", "Error", ""].map((text) => h("th", {}, text))), marks.map(markRow)),
    h("div.tools", { hidden: !marks.length },
      button("Add a point", () => look({ adding: adding ? null : {} }), { "aria-pressed": Boolean(adding && !adding.title) }),
      button("Fix the scale", () => look({ method: "span" }), { disabled: !fit() || !canScale }),
      button("Start again", () => edit(startAgain))),
    h("div", {}, height && soft(`The camera comes out ${height} m high. Check that the metre grid lies flat, and point at the ground: the figure should be as tall as people there.`,
      marks.length === 4 && " Four points always fit, so add more to see errors.")),
    h("div", {}, (lens ? lens === "fit" : marks.length >= 8) && checkbox("Straight kerbs look curved: fit the lens", lens === "fit", (on) => edit(() => (camera().lens = on ? "fit" : null)))),
  ];
}
