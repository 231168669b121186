// The ground from above, in metres, turned and if need be mirrored to lie as the camera sees it.

import { between, bounds, distance } from "./camera.js";
import { COLOURS, closed, corners, dot, label, path } from "./pen.js";
import { describe, gridLines } from "./picture.js";
import { drawShapes, shapes } from "./shapes.js";
import { imageSize, measured, store } from "./store.js";

const MARGIN_M = 1.5;
const APPROACH_M = 7;
const TRAIL_S = 6;
let trails = new Map();

// The matrix from the ground to the view, and the function that applies it.
function turning() {
  const { camera } = store;
  const [left, top, right, bottom] = bounds(store.server.draft.calibration.points.map((point) => point.pixel));
  const [u, v] = between([left, top], [right, bottom]);
  const [here, across, below] = [[u, v], [u + 1, v], [u, v + 1]].map((pixel) => camera.toGround(pixel) ?? pixel);
  const [a, c] = [0, 1].map((axis) => (across[axis] - here[axis]) / distance(across, here));
  const side = Math.sign(-c * (below[0] - here[0]) + a * (below[1] - here[1]));
  const [b, d] = [-c * side, a * side];
  return { matrix: [a, b, c, d], turn: ([x, y]) => [a * x + c * y, b * x + d * y] };
}

export const topView = {
  extent() {
    if (!store.camera || !measured().length) return [0, 0, 1, 1];
    const drawn = shapes().filter((shape) => !shape.inPixels).flatMap((shape) => shape.points);
    const points = (drawn.length ? drawn : measured().map((point) => point.ground)).map(turning().turn);
    const margin = store.draft.area ? MARGIN_M : APPROACH_M;
    return bounds(points).map((value, index) => value + (index < 2 ? -margin : margin));
  },

  draw(view) {
    if (!store.camera || !measured().length) return;
    const { matrix, turn } = turning();
    const trace = (points) => points.map(turn);
    const edge = closed(corners([0, 0, ...imageSize()]));
    const rim = edge.slice(1).flatMap((end, side) => Array.from({ length: 60 }, (_, step) => between(edge[side], end, step / 60)));
    path(view, trace(rim.map((pixel) => store.camera.toGround(pixel)).filter(Boolean)), "#232d37", { fill: 1, width: 0 });
    const { watch } = store.live;
    for (const layer of watch ? [watch.occupancy, watch.shadows, ...watch.geodesics] : []) drawLayer(view, layer, matrix, turn);
    for (const { ends, major } of gridLines()) path(view, trace(ends), "#ffffff", { width: 1, alpha: major ? 0.16 : 0.06 });
    drawShapes(view, trace, null);
    const eye = turn(store.camera.position_m);
    dot(view, eye, COLOURS.area, 4);
    label(view, eye, "camera", COLOURS.area);
    if (watch) drawPeople(view, watch, turn);
    const bar = [[12, 28], [12 + 5 * view.scale, 28]].map(view.toWorld);
    path(view, bar, COLOURS.area);
    label(view, between(...bar), "5 m", COLOURS.area, 4);
  },
};

// A layer's rows run along x, and its columns along y.
function drawLayer(view, { origin_m, cell_m, image }, [a, b, c, d], turn) {
  const { context } = view;
  const size = cell_m * view.scale;
  context.save();
  context.transform(c * size, d * size, a * size, b * size, ...view.toScreen(turn(origin_m)));
  context.drawImage(image, -0.5, -0.5);
  context.restore();
}

export function followTrails(watch) {
  const recent = (id) => (trails.get(id) ?? []).filter(({ t_s }) => t_s < watch.t_s && t_s > watch.t_s - TRAIL_S);
  trails = new Map((watch?.people ?? []).map(({ id, xy_m }) => [id, [...recent(id), { t_s: watch.t_s, xy_m }]]));
}

function drawPeople(view, watch, turn) {
  for (const person of watch.people) {
    const { xy_m: [x, y], velocity_mps: [vx, vy] } = person;
    const [{ colour, text }, at] = [describe(person), turn([x, y])];
    path(view, (trails.get(person.id) ?? []).map(({ xy_m }) => turn(xy_m)), colour, { alpha: 0.45 });
    path(view, [at, turn([x + vx, y + vy])], colour);
    dot(view, at, colour, 4, person.hidden);
    label(view, at, text, colour);
  }
}
