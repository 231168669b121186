// Reshaping what is drawn: a handle on each corner, and one on each side that makes a new corner.

import { between, distance, rounded } from "./camera.js";
import { COLOURS, dot, label, path } from "./pen.js";
import { fromPixel, toPixel } from "./shapes.js";
import { edit, store } from "./store.js";

const same = (a, b) => a && b && a[0] === b[0] && a[1] === b[1];
const paths = (shape) => [shape.points, ...(shape.item.kerbs ?? [])];

function sides(points, ring) {
  return points.map((point, index) => [point, points[ring ? (index + 1) % points.length : index + 1]]).filter(([, end]) => end);
}

function handles(shape) {
  const corners = paths(shape).flat().map((point) => ({ point }));
  const middles = sides(shape.points, shape.ring).map((side) => ({ side, point: between(...side) }));
  const foot = shape.item.foot ? [{ point: shape.item.foot, foot: true }] : [];
  return [...corners, ...foot, ...middles].map((handle) => ({ ...handle, pixel: toPixel(shape, handle.point) })).filter(({ pixel }) => pixel);
}

export function handleAt(shape, pixel, reach) {
  const near = handles(shape).filter((handle) => distance(handle.pixel, pixel) < reach);
  return near.sort((a, b) => distance(a.pixel, pixel) - distance(b.pixel, pixel))[0];
}

// A kerb that shares a corner or a side with its crossing follows it.
export function dragger(shape, { point, side, foot }) {
  const key = Symbol();
  let moving = side ? null : foot ? [point] : paths(shape).flat().filter((other) => same(other, point));
  return (pixel) => {
    const to = fromPixel(shape, pixel);
    if (to) edit(() => (moving ??= split(shape, side)).forEach((each) => each.splice(0, 2, ...to)), key);
  };
}

function split(shape, [a, b]) {
  return paths(shape).flatMap((points) => {
    const all = sides(points, shape.ring && points === shape.points);
    const index = all.findIndex(([p, q]) => (same(p, a) && same(q, b)) || (same(p, b) && same(q, a)));
    if (index < 0) return [];
    points.splice(index + 1, 0, rounded(between(a, b), 2));
    return [points[index + 1]];
  });
}

export const canRemove = (shape, corner) => shape.points.length > (shape.ring ? 3 : 2) && shape.points.some((point) => same(point, corner));

export function removeCorner(shape, corner) {
  for (const points of paths(shape)) {
    const index = points.findIndex((point) => same(point, corner));
    if (index >= 0 && points.length > 2) points.splice(index, 1);
  }
}

export function drawHandles(view, shape, corner) {
  for (const { pixel, point, side, foot } of handles(shape)) {
    if (side) dot(view, pixel, COLOURS[shape.kind], 3, true);
    else dot(view, pixel, same(point, corner) ? COLOURS.fault : COLOURS[shape.kind], 6);
    if (foot) {
      path(view, [pixel, shape.points.reduce((a, b) => (a[1] > b[1] ? a : b))], COLOURS.occluders, { dash: [3, 4] });
      label(view, pixel, "foot", COLOURS.occluders, -26);
    }
  }
  shape.item.kerbs?.forEach((kerb, index) => label(view, store.camera?.toPixel(between(kerb[0], kerb.at(-1))), `kerb ${index + 1}`, COLOURS.kerb));
}

export function contains(shape, pixel) {
  const points = shape.points.map((point) => toPixel(shape, point));
  if (!shape.ring || points.includes(null)) return false;
  const [x, y] = pixel;
  return sides(points, true).filter(([[ax, ay], [bx, by]]) => ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay)).length % 2 === 1;
}
