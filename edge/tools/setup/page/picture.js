// The camera's picture, and what is drawn over it. Its units are the site file's pixels.

import { PERSON_M, bounds, distance } from "./camera.js";
import { COLOURS, DARK, closed, corners, figure, label, path } from "./pen.js";
import { drawShapes } from "./shapes.js";
import { imageSize, measured, store } from "./store.js";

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
  const { camera } = store;
  if (camera && step.grid) drawGrid(view, camera);
  drawShapes(view, camera && ((points) => camera.trace(points)), (points) => points);
  if (camera && step.ruler && view.cursor) drawFigure(view, camera, view.cursor);
  context.restore();
  step.overlay?.(view);
}

// The ground that is worth a grid: round the calibration's points.
export function gridLines() {
  const [left, near, right, far] = bounds(measured().map((point) => point.ground)).map(Math.round);
  const reach = Math.min(MOST_GRID_LINES / 2, Math.ceil(Math.max(right - left, far - near) / 2) + GRID_MARGIN_M);
  const [x, y] = [Math.round((left + right) / 2), Math.round((near + far) / 2)];
  return Array.from({ length: 2 * reach + 1 }, (_, index) => index - reach).flatMap((step) => [
    { ends: [[x + step, y - reach], [x + step, y + reach]], major: (x + step) % 5 === 0 },
    { ends: [[x - reach, y + step], [x + reach, y + step]], major: (y + step) % 5 === 0 },
  ]);
}

function drawGrid(view, camera) {
  for (const { ends, major } of gridLines()) {
    const line = camera.trace(ends, 0, 40);
    path(view, line, DARK, { width: 2.5, alpha: 0.2 }); // so that it shows on pale paving too
    path(view, line, COLOURS.person, { width: 1, alpha: major ? 1 : 0.55 });
  }
}

function drawFigure(view, camera, feet) {
  const ground = camera.toGround(feet);
  const head = ground && camera.toPixel(ground, PERSON_M);
  if (!head) return;
  const small = distance(feet, head) < camera.smallest_px;
  const colour = small ? COLOURS.fault : "#ffffff";
  figure(view, feet, head, colour);
  label(view, head, `${PERSON_M} m · ${Math.round(distance(feet, head))} px${small ? " · too small" : ""}`, colour);
  label(view, feet, ground.map((value) => value.toFixed(1)).join(", "), colour, -30);
}

export function drawBox(view, box, colour, text, dash = []) {
  path(view, closed(box), colour, { dash });
  label(view, box[0] && box[1] && [(box[0][0] + box[1][0]) / 2, box[0][1]], text, colour, 2);
}

export function drawPeople(view) {
  for (const person of store.live.watch?.people ?? []) {
    if (person.box_ltrb.includes(null)) continue;
    const box = corners(person.box_ltrb).map((corner) => store.camera.warp("distort", corner));
    const { colour, text } = describe(person);
    drawBox(view, box, colour, text, person.hidden ? [4, 4] : []);
  }
}

// Whoever has placed a call keeps it until they cross or leave, whatever the model thinks meanwhile.
export function calls({ id }) {
  return store.live.watch.events.find((event) => event.track === id && event.crossing)?.type === "intent";
}

export function describe(person) {
  const chance = Math.max(0, ...store.live.watch.intents.filter((each) => each.track === person.id).map((each) => each.probability));
  const colour = COLOURS[person.hidden ? "hidden" : calls(person) ? "call" : "person"];
  const remark = person.hidden ? "hidden" : calls(person) ? "calls" : chance >= 0.05 && `${Math.round(100 * chance)}%`;
  return { colour, chance, text: remark ? `${person.id} · ${remark}` : String(person.id) };
}
