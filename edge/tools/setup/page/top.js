// The ground from above, in metres, turned and if need be mirrored to lie as the first camera sees it.

import { between, bounds, distance } from "./camera.js";
import { groundOf, inPixels } from "./corners.js";
import { drawBlindSpots } from "./findings.js";
import { COLOURS, cameraColour, closed, corners, dot, label, path } from "./pen.js";
import { describe, gridLines, markedGround } from "./picture.js";
import { drawShapes, fromAbove } from "./shapes.js";
import { store } from "./store.js";

const MARGIN_M = 1.5;
const APPROACH_M = 5;
const TRAIL_S = 6;
let trails = new Map();

// The matrix from the ground to the view, and the function that applies it.
function turning() {
  const [id, fit] = Object.entries(store.fits)[0];
  const [left, top, right, bottom] = bounds(store.server.draft.cameras.find((each) => each.id === Number(id)).marks.map(({ pixel }) => pixel));
  const [u, v] = between([left, top], [right, bottom]);
  const [here, across, below] = [[u, v], [u + 1, v], [u, v + 1]].map((pixel) => fit.toGround(pixel) ?? pixel);
  const [a, c] = [0, 1].map((axis) => (across[axis] - here[axis]) / distance(across, here));
  const side = Math.sign(-c * (below[0] - here[0]) + a * (below[1] - here[1]));
  const [b, d] = [-c * side, a * side];
  return { matrix: [a, b, c, d], turn: ([x, y]) => [a * x + c * y, b * x + d * y] };
}

export const topView = (step) => ({
  extent() {
    if (!markedGround().length) return [0, 0, 1, 1];
    const shapes = store.draft.shapes.filter((shape) => (step().name === "Test" ? shape.kind === "crossing" : !inPixels(shape)));
    const drawn = shapes.flatMap((shape) => shape.corners.map(groundOf)).filter(Boolean);
    const eyes = store.draft.cameras.length > 1 && step().name !== "Test" ? Object.values(store.fits).map((fit) => fit.position_m) : [];
    const margin = shapes.some(({ kind }) => kind === "area") ? MARGIN_M : APPROACH_M;
    return bounds([...(drawn.length ? drawn : markedGround()), ...eyes].map(turning().turn)).map((value, index) => value + (index < 2 ? -margin : margin));
  },

  draw(view) {
    if (!markedGround().length) return;
    const { matrix, turn } = turning();
    const watch = step().live && store.still.watch;
    drawFields(view, turn);
    for (const layer of (step().layers && watch?.layers) || []) drawLayer(view, layer, matrix, turn);
    for (const { ends, major } of gridLines()) path(view, ends.map(turn), "#ffffff", { width: 1, alpha: major ? 0.16 : 0.06 });
    drawShapes(view, fromAbove(turn), watch);
    drawBlindSpots(view, turn);
    step().onGround?.(view, turn);
    for (const { id, name } of store.draft.cameras.filter((each) => store.fits[each.id])) {
      dot(view, turn(store.fits[id].position_m), cameraColour(id), 4);
      label(view, turn(store.fits[id].position_m), name || "camera", cameraColour(id));
    }
    if (watch) drawPeople(view, watch, turn);
    const bar = [[12, 28], [12 + 5 * view.scale, 28]].map(view.toWorld);
    path(view, bar, COLOURS.area);
    label(view, between(...bar), "5 m", COLOURS.area, 4);
  },
});

// The ground that is in each camera's picture.
function drawFields(view, turn) {
  for (const [id, fit] of Object.entries(store.fits)) {
    const edge = closed(corners([0, 0, ...fit.size]));
    const rim = edge.slice(1).flatMap((end, side) => Array.from({ length: 60 }, (_, step) => between(edge[side], end, step / 60)));
    const field = rim.map((pixel) => fit.toGround(pixel)).filter(Boolean).map(turn);
    path(view, closed(field), cameraColour(id), { fill: 0.1, width: 1, alpha: 0.6 });
  }
}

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
    const [{ colour }, at] = [describe(person, watch), turn([x, y])];
    path(view, (trails.get(person.id) ?? []).map(({ xy_m }) => turn(xy_m)), colour, { alpha: 0.45 });
    path(view, [at, turn([x + vx, y + vy])], colour);
    dot(view, at, colour, 4, person.hidden);
    label(view, at, String(person.id), colour);
  }
}
