// The shape that is being drawn. It is part of the draft, so each click can be undone.

import { distance } from "./camera.js";
import { inPixels, pin, pixelOf, same } from "./corners.js";
import { nearest } from "./handles.js";
import { COLOURS, dot, path } from "./pen.js";
import { isRing, newShape } from "./shapes.js";
import { camera, edit, fit, look, store } from "./store.js";

const DOUBLE_CLICK = 0.15; // of a pointer's reach
const USUAL_SOLID_M = 2.4;

export const sketch = () => (store.draft.sketch?.camera === camera().id || !inPixels(store.draft.sketch ?? {}) ? store.draft.sketch : null);
export const hasEnough = () => sketch().corners.length >= (isRing(sketch()) ? 3 : 2);
const fresh = (kind, crossing = null) => ({ kind, camera: camera().id, corners: [], crossing, wants_foot: false });

export function begin(kind, crossing) {
  store.place.bigMap = false; // shapes are drawn in the picture
  edit((draft) => (draft.sketch = fresh(kind, crossing)));
}

export const cancel = () => edit((draft) => (draft.sketch = null));

export function finish(foot = null) {
  const { kind, corners, crossing } = sketch();
  if (kind === "occluder" && !foot) return edit(() => (sketch().wants_foot = true));
  edit((draft) => {
    draft.sketch = null;
    if (crossing !== null) return draft.shapes[crossing][kind === "kerb" ? "kerbs" : "waiting"].push(corners);
    if (kind === "area") draft.shapes = draft.shapes.filter((shape) => shape.kind !== "area");
    const kerbs = kind === "crossing" ? [corners.slice(0, 2), ...(corners.length === 4 ? [corners.slice(2)] : [])] : [];
    draft.shapes.push(newShape(kind, corners, { kerbs, foot, camera: inPixels({ kind }) ? camera().id : null, height: kind === "solid" ? USUAL_SOLID_M : null }));
    if (kerbs.length === 1) draft.sketch = fresh("kerb", draft.shapes.length - 1); // the far side must not be forgotten
  });
  look({ chosen: { index: crossing ?? store.draft.shapes.length - 1 } });
}

// A thin shape's last corner is as near to its first as its short side is long, and does not close it.
function closes(pixel, reach) {
  const drawn = sketch().corners.map(pixelOf);
  if (!hasEnough() || drawn.includes(null)) return false;
  const shortest = Math.min(...drawn.slice(1).map((end, index) => distance(drawn[index], end)));
  const again = distance(drawn.at(-1), pixel) < DOUBLE_CLICK * reach;
  return again || (isRing(sketch()) && distance(drawn[0], pixel) < Math.min(1.5 * reach, shortest / 3));
}

// A kerb or a waiting area takes its crossing's very corner, and so moves with it.
function cornerAt(pixel, reach) {
  const corners = store.draft.shapes[sketch().crossing]?.corners ?? [];
  const snapped = nearest(corners.map((corner) => ({ corner, pixel: pixelOf(corner) })), pixel, 1.5 * reach);
  if (snapped) return structuredClone(snapped.corner);
  return inPixels(sketch()) || fit()?.toGround(pixel) ? pin(pixel) : null;
}

export function tapSketch(pixel, reach) {
  if (sketch().wants_foot) return finish(pin(pixel));
  const corner = cornerAt(pixel, reach);
  if (closes(pixel, reach) || (hasEnough() && same(corner, sketch().corners.at(-1)))) finish();
  else if (corner && !same(corner, sketch().corners.at(-1))) edit(() => sketch().corners.push(corner));
}

export function drawSketch(view) {
  const [colour, points] = [COLOURS[sketch().kind], sketch().corners.map(pixelOf)];
  for (const corner of store.draft.shapes[sketch().crossing]?.corners ?? []) dot(view, pixelOf(corner), COLOURS.crossing, 6, true);
  path(view, [...points, sketch().wants_foot ? points[0] : view.cursor], colour, { fill: isRing(sketch()) ? 0.2 : 0 });
  for (const point of points) dot(view, point, colour);
}
