// A corner is measured, {ground}, or pinned to a camera's pixel, {pixel, camera}. All that is clicked is pinned,
// so it stays on its spot in the picture however the calibration is corrected.

import { rounded } from "./camera.js";
import { camera, fit, imageSize, store } from "./store.js";

const samePair = (a, b) => Boolean(a && b) && a[0] === b[0] && a[1] === b[1];
export const same = (a, b) => Boolean(a && b) && (samePair(a.ground, b.ground) || (a.camera === b.camera && samePair(a.pixel, b.pixel)));
export const pin = (pixel, id = camera().id) => ({ ground: null, pixel: rounded(pixel, 1), camera: id });
const measured = (ground) => ({ ground: rounded(ground, 2), pixel: null, camera: null });

export const groundOf = (corner) => corner.ground ?? store.fits[corner.camera]?.toGround(corner.pixel) ?? null;
export const inPicture = (pixel) => rounded(pixel.map((value, axis) => Math.max(0, Math.min(imageSize()[axis], value))), 1);
export const inPixels = ({ kind }) => kind === "occluder" || kind === "ignore";
export const pathsOf = (shape) => [shape.corners, ...(shape.kerbs ?? []), ...(shape.waiting ?? []), shape.foot ? [shape.foot] : []];

// In the picture on show.
export function pixelOf(corner) {
  if (corner.camera === camera().id) return corner.pixel;
  const ground = groundOf(corner);
  return (ground && fit()?.toPixel(ground)) ?? null;
}

const cornersOf = (draft, wanted = () => true) => [...draft.shapes, ...(draft.sketch ? [draft.sketch] : [])].filter(wanted).flatMap(pathsOf).flat();
const groundCorners = (draft) => cornersOf(draft, (shape) => !inPixels(shape));

// Whether other cameras hold the ground's axes, so that this one must keep to them.
export const axesAreShared = () => store.draft.cameras.some(({ id }) => id !== camera().id && store.fits[id]);

export function unpin(draft, id) {
  for (const corner of groundCorners(draft)) {
    if (corner.camera === id && groundOf(corner)) Object.assign(corner, measured(groundOf(corner)));
  }
}

// Before a calibration is replaced: what is drawn holds on to whatever will still be true afterwards.
export function holdStill(draft) {
  if (axesAreShared()) return unpin(draft, camera().id);
  for (const corner of groundCorners(draft)) {
    if (corner.ground && pixelOf(corner)) Object.assign(corner, pin(pixelOf(corner)));
  }
}

// Changes every pixel of the camera on show.
export function mapPixels(draft, move) {
  const { id, marks, rectangle, span } = camera();
  for (const each of [...marks, ...cornersOf(draft).filter((corner) => corner.camera === id)]) each.pixel = move(each.pixel);
  for (const measure of [rectangle, span]) measure.clicks = measure.clicks.map(move);
}

// A mark takes along whatever shares its pixel.
export const movePixel = (draft, from, to) => mapPixels(draft, (pixel) => (samePair(pixel, from) ? to : pixel));

export function turn(draft, rotation) {
  const turned = camera();
  turned.image_size = imageSize();
  for (let degrees = turned.rotation; (degrees - rotation) % 360; degrees += 90) {
    const [width, height] = turned.image_size;
    mapPixels(draft, ([u, v]) => rounded([height - v, u], 1));
    Object.assign(turned, { image_size: [height, width], pixel_aspect: turned.pixel_aspect && 1 / turned.pixel_aspect });
  }
  turned.rotation = rotation;
}
