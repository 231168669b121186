// The draft's shapes as they are drawn, in the picture or from above.

import { between, distance } from "./camera.js";
import { groundOf, inPixels, pixelOf } from "./corners.js";
import { COLOURS, arrow, closed, label, path } from "./pen.js";
import { camera, fit, store } from "./store.js";

const ROOMY_PX = 600; // on a narrower canvas, occluders' names would hide the picture

export const isRing = ({ kind }) => kind !== "line" && kind !== "kerb";
export const title = ({ kind, name }) => `${kind[0].toUpperCase()}${kind.slice(1)} ${name}`.trim();
export const isOnShow = (shape) => !inPixels(shape) || shape.camera === camera().id;

export function newShape(kind, corners, more = {}) {
  const taken = (name) => store.draft.shapes.some((shape) => shape.name === name);
  let number = 1;
  while (taken(`${kind}-${number}`)) number += 1;
  const name = kind === "area" ? "" : `${kind}-${number}`;
  return JSON.parse(JSON.stringify({ kind, name, corners, kerbs: [], waiting: [], height: null, typed: {}, ...more }));
}

// Green is kept for the walk signal: a call is only a request.
export function crossingLook(name, watch) {
  const state = watch?.states[`crossing/${name}`];
  if (state?.reason === "fault") return "fault";
  return watch?.phases[name] === "walk" ? "walk" : state?.call ? "call" : "crossing";
}

// Each takes corners to a path in its viewport's units.
export const inView = {
  trace: (corners, z = 0) => (fit() && corners.every(groundOf) ? fit().trace(corners.map(groundOf), z) : corners.map(pixelOf)),
  shows: isOnShow,
  upright: true,
};
export const fromAbove = (turn) => ({
  trace: (corners) => corners.map((corner) => groundOf(corner) && turn(groundOf(corner))),
  shows: (shape) => !inPixels(shape),
});

export function drawShapes(view, { trace, shows, upright }, watch) {
  for (const shape of store.draft.shapes.filter((each) => shows(each) && each.corners.length)) {
    const colour = COLOURS[shape.kind === "crossing" ? crossingLook(shape.name, watch) : shape.kind];
    const corners = isRing(shape) ? closed(shape.corners) : shape.corners;
    const points = inPixels(shape) ? corners.map(pixelOf) : trace(corners);
    path(view, points, colour, shape.kind === "area" ? { dash: [7, 6], width: 1.5 } : isRing(shape) ? { fill: 0.2, width: 1.5 } : { width: 3 });
    for (const kerb of shape.kerbs) path(view, trace(kerb), COLOURS.kerb, { width: 4 });
    for (const area of shape.waiting) path(view, trace(closed(area)), COLOURS.waiting, { dash: [7, 6], width: 1.5, fill: 0.12 });
    if (upright && shape.height && fit()) {
      path(view, trace(corners, shape.height), colour, { width: 1.5 });
      for (const ground of shape.corners.map(groundOf).filter(Boolean)) path(view, [fit().toPixel(ground), fit().toPixel(ground, shape.height)], colour, { width: 1 });
    }
    const seen = points.filter(Boolean);
    if (seen.length < 2) continue;
    if (shape.kind === "line") drawDirection(view, seen, colour);
    const middle = [0, 1].map((axis) => (Math.min(...seen.map((point) => point[axis])) + Math.max(...seen.map((point) => point[axis]))) / 2);
    const isCounted = ["crossing", "zone", "line"].includes(shape.kind);
    if (isCounted || (!watch && view.size[0] > ROOMY_PX)) label(view, shape.kind === "line" ? seen[0] : middle, shape.name, colour, shape.kind === "line" ? 4 : -8);
  }
}

// Both views show the ground from above, so a line's right-hand side is the same on screen.
function drawDirection(view, points, colour) {
  const half = Math.floor(points.length / 2);
  const [from, to] = [points[half - 1], points[half]];
  const right = [from[1] - to[1], to[0] - from[0]].map((value) => (22 * value) / view.scale / (distance(from, to) || 1));
  const at = (share) => between(from, to).map((value, axis) => value + share * right[axis]);
  arrow(view, at(-0.6), at(1), colour);
  if (view.size[1] > ROOMY_PX / 3) label(view, at(1.9), "left to right", colour, -8);
}
