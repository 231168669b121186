// Reshaping what is drawn: a handle on each corner, and one on each side that makes a new corner.

import { between, distance } from "./camera.js";
import { inPixels, pathsOf, pin, pixelOf, same } from "./corners.js";
import { COLOURS, dot, label, path } from "./pen.js";
import { isRing } from "./shapes.js";
import { edit, fit } from "./store.js";

function sides(points, ring) {
  return points.map((point, index) => [point, points[ring ? (index + 1) % points.length : index + 1]]).filter(([, end]) => end);
}

const ringsOf = (shape) => [...(isRing(shape) ? [shape.corners] : []), ...shape.waiting];
const sidesOf = (shape, corners) => sides(corners, ringsOf(shape).includes(corners));
const middleOf = (corners) => (corners.every(pixelOf) ? between(...corners.map(pixelOf)) : null);

function handles(shape) {
  const corners = pathsOf(shape).flat().map((corner) => ({ corner, pixel: pixelOf(corner) }));
  const middles = [shape.corners, ...shape.waiting].flatMap((each) => sidesOf(shape, each)).map((side) => ({ side, pixel: middleOf(side) }));
  return [...corners, ...middles].filter(({ pixel }) => pixel);
}

export function nearest(candidates, pixel, reach) {
  const near = candidates.filter((each) => each.pixel && distance(each.pixel, pixel) < reach);
  return near.sort((a, b) => distance(a.pixel, pixel) - distance(b.pixel, pixel))[0];
}

export const handleAt = (shape, pixel, reach) => nearest(handles(shape), pixel, reach);

// A kerb that shares a corner or a side with its crossing follows it.
export function dragger(shape, { corner, side, pixel: from }) {
  const key = Symbol();
  let moving = side ? null : pathsOf(shape).flat().filter((other) => same(other, corner));
  const drag = (pixel) => {
    if (inPixels(shape) || fit()?.toGround(pixel)) edit(() => (moving ??= split(shape, side)).forEach((each) => Object.assign(each, pin(pixel))), key);
  };
  return { from, drag };
}

function split(shape, [a, b]) {
  return pathsOf(shape).flatMap((corners) => {
    const index = sidesOf(shape, corners).findIndex(([p, q]) => (same(p, a) && same(q, b)) || (same(p, b) && same(q, a)));
    if (index < 0) return [];
    corners.splice(index + 1, 0, { ...a });
    return [corners[index + 1]];
  });
}

const canSpare = (shape, corners, corner) => corners.length > (ringsOf(shape).includes(corners) ? 3 : 2) && corners.some((each) => same(each, corner));
export const canRemove = (shape, corner) => [shape.corners, ...shape.waiting].some((corners) => canSpare(shape, corners, corner));

export function removeCorner(shape, corner) {
  for (const corners of pathsOf(shape).filter((each) => canSpare(shape, each, corner))) corners.splice(corners.findIndex((each) => same(each, corner)), 1);
}

export function drawHandles(view, shape, chosen) {
  const colour = COLOURS[shape.kind];
  for (const { pixel, corner, side } of handles(shape)) {
    if (side) dot(view, pixel, colour, 3, true);
    else dot(view, pixel, same(corner, chosen) ? COLOURS.fault : colour, 6);
  }
  if (shape.foot) {
    path(view, [shape.foot.pixel, shape.corners.map(pixelOf).reduce((a, b) => (a[1] > b[1] ? a : b))], colour, { dash: [3, 4] });
    label(view, shape.foot.pixel, "foot", colour, -26);
  }
  shape.kerbs.forEach((kerb, index) => label(view, middleOf([kerb[0], kerb.at(-1)]), `kerb ${index + 1}`, COLOURS.kerb));
  shape.waiting.forEach((area, index) => label(view, middleOf([area[0], area[2]]), `waiting area ${index + 1}`, COLOURS.waiting, -8));
}

export function contains(shape, [x, y]) {
  const points = shape.corners.map(pixelOf);
  if (!isRing(shape) || points.includes(null)) return false;
  return sides(points, true).filter(([[ax, ay], [bx, by]]) => ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay)).length % 2 === 1;
}
