// The camera's picture, and what is drawn over it. Its units are the site file's pixels.

import { PERSON_M, bounds, distance } from "./camera.js";
import { drawBlindSpots } from "./findings.js";
import { COLOURS, DARK, closed, corners, figure, label, path } from "./pen.js";
import { drawShapes, inView } from "./shapes.js";
import { fit, imageSize, store } from "./store.js";

const GRID_MARGIN_M = 12;
const MOST_GRID_LINES = 120;

export function drawPicture(view, step) {
  const { context } = view;
  const frame = [...view.toScreen([0, 0]), ...imageSize().map((side) => side * view.scale)];
  if (store.picture) context.drawImage(store.picture, ...frame);
  context.save();
  context.beginPath();
  context.rect(...frame);
  context.clip();
  if (fit() && step.grid) drawGrid(view);
  if (store.picture) drawShapes(view, inView, step.live && store.still.watch);
  if (fit() && step.blindSpots) drawBlindSpots(view, (xy_m) => fit().toPixel(xy_m));
  if (fit()) step.onGround?.(view, (xy_m) => fit().toPixel(xy_m));
  if (fit() && step.ruler && view.cursor && !view.dragging) drawFigure(view, view.cursor);
  context.restore();
  step.overlay?.(view);
}

// Where the fitted cameras' sound marks are, as the server last had them.
export function markedGround() {
  const { draft, review } = store.server;
  const sound = ({ id, marks }) => (store.fits[id] ? marks.filter((_, index) => !review.cameras[id].suspects.includes(index)) : []);
  return draft.cameras.flatMap(sound).filter(({ x, y }) => x !== null && y !== null).map(({ x, y }) => [x, y]);
}

// The ground that is worth a grid: round the marks.
export function gridLines() {
  const [left, near, right, far] = bounds(markedGround());
  const [x, y] = [Math.round((left + right) / 2), Math.round((near + far) / 2)];
  const reach = Math.min(MOST_GRID_LINES / 2, Math.ceil(Math.max(right - left, far - near) / 2) + GRID_MARGIN_M);
  return Array.from({ length: 2 * reach + 1 }, (_, index) => index - reach).flatMap((step) => [
    { ends: [[x + step, y - reach], [x + step, y + reach]], major: (x + step) % 5 === 0 },
    { ends: [[x - reach, y + step], [x + reach, y + step]], major: (y + step) % 5 === 0 },
  ]);
}

function drawGrid(view) {
  for (const { ends, major } of gridLines()) {
    const line = fit().trace(ends, 0, 40);
    path(view, line, DARK, { width: 2.5, alpha: 0.2 }); // so that it shows on pale paving too
    path(view, line, COLOURS.person, { width: 1, alpha: major ? 1 : 0.55 });
  }
}

function drawFigure(view, feet) {
  const ground = fit().toGround(feet);
  const head = ground && fit().toPixel(ground, PERSON_M);
  if (!head) return;
  const small = distance(feet, head) < fit().smallest_px;
  const colour = small ? COLOURS.fault : "#ffffff";
  figure(view, feet, head, colour);
  label(view, head, `${PERSON_M} m · ${Math.round(distance(feet, head))} px${small ? " · too small" : ""}`, colour);
  label(view, feet, ground.map((value) => Number(value.toFixed(1))).join(", "), colour, -30);
}

export function drawBox(view, box, colour, text, dash = []) {
  path(view, closed(box), colour, { dash });
  label(view, box[0] && box[1] && [(box[0][0] + box[1][0]) / 2, box[0][1]], text, colour, 2);
}

// With several cameras a person has no one box, so they get one of an adult's size.
function boxOf({ box_ltrb, xy_m }) {
  if (store.draft.cameras.length === 1 && !box_ltrb.includes(null)) return corners(box_ltrb).map((corner) => fit().warp("distort", corner));
  const [feet, head] = [fit().toPixel(xy_m), fit().toPixel(xy_m, PERSON_M)];
  const half = feet && head && 0.18 * distance(feet, head);
  return half ? corners([feet[0] - half, head[1], feet[0] + half, feet[1]]) : [null, null];
}

export function drawPeople(view) {
  const { watch } = store.still;
  for (const person of (fit() && store.picture && watch?.people) || []) {
    const { colour, text } = describe(person, watch);
    drawBox(view, boxOf(person), colour, text, person.hidden ? [4, 4] : []);
  }
}

export function describe({ id, hidden }, { intents }) {
  const own = intents.filter(({ track }) => track === id);
  const called = [...new Set(own.filter(({ calling }) => calling).map(({ crossing }) => crossing))];
  const chance = Math.max(0, ...own.map(({ probability }) => probability));
  const remark = called.length ? `calls ${called.join(", ")}` : chance >= 0.05 && `${Math.round(100 * chance)}%`;
  return { colour: COLOURS[called.length ? "call" : hidden ? "hidden" : "person"], text: [id, hidden && "hidden", remark].filter(Boolean).join(" · ") };
}
