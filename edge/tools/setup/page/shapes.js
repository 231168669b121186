// The drawn things of a draft, in one form whatever their kind.

import { rounded } from "./camera.js";
import { COLOURS, closed, label, path } from "./pen.js";
import { store } from "./store.js";

export const NOUNS = { area: "Area", crossings: "Crossing", zones: "Zone", lines: "Line", occluders: "Occluder", ignore: "Ignored" };

// Each has `points`, the very array that the draft holds, in metres unless `inPixels`.
export function shapes(draft = store.draft) {
  return Object.keys(NOUNS).flatMap((kind) => {
    const items = kind === "area" ? (draft.area ? [{ polygon: draft.area }] : []) : draft[kind];
    return items.map((item, index) => ({
      kind, index, item,
      points: item.polygon ?? item.points ?? item.outline ?? item.footprint ?? [],
      inPixels: Boolean(item.outline),
      ring: kind !== "lines",
    }));
  });
}

export const title = ({ kind, index, item }) => (kind === "area" ? NOUNS.area : `${NOUNS[kind]} ${item.name ?? index + 1}`);
export const toPixel = (shape, point) => (shape.inPixels ? point : (store.camera?.toPixel(point) ?? null));
export const fromPixel = (shape, pixel) => (shape.inPixels ? rounded(pixel, 0) : rounded(store.camera?.toGround(pixel), 2));

// Moves everything that is in metres. A point that `move` cannot place stays.
export function moveGround(draft, move) {
  for (const shape of shapes(draft).filter((each) => !each.inPixels)) {
    for (const points of [shape.points, ...(shape.item.kerbs ?? []), ...(shape.item.waiting ?? [])]) {
      points.forEach((point, index) => (points[index] = rounded(move(point), 2) ?? point));
    }
  }
}

function colourOf({ kind, item }) {
  const state = kind === "crossings" && store.live.watch?.states[`crossing/${item.name}`];
  return state?.call ? COLOURS[state.reason === "fault" ? "fault" : "call"] : COLOURS[kind];
}

// `trace` takes a path in metres to the viewport, and `place` one in pixels, or is null where they cannot be shown.
export function drawShapes(view, trace, place) {
  for (const shape of shapes()) {
    const convert = shape.inPixels ? place : trace;
    if (!convert || !shape.points.length) continue;
    const [colour, points] = [colourOf(shape), convert(shape.ring ? closed(shape.points) : shape.points)];
    const style = shape.kind === "area" ? { dash: [7, 6], width: 1.5 } : { fill: shape.ring ? 0.2 : 0, width: shape.ring ? 1.5 : 3 };
    path(view, points, colour, style);
    for (const kerb of shape.item.kerbs ?? []) path(view, trace(kerb), COLOURS.kerb, { width: 4 });
    for (const area of shape.item.waiting ?? []) path(view, trace(closed(area)), COLOURS.kerb, { dash: [7, 6], width: 1.5 });
    if (place && trace && shape.item.height) {
      const { camera } = store;
      path(view, camera.trace(closed(shape.points), shape.item.height), colour, { width: 1.5 });
      for (const corner of shape.points) path(view, [camera.toPixel(corner), camera.toPixel(corner, shape.item.height)], colour, { width: 1 });
    }
    const seen = points.filter(Boolean);
    if (seen.length && !store.live.watch) {
      const middle = [0, 1].map((axis) => seen.reduce((sum, point) => sum + point[axis], 0) / seen.length);
      label(view, middle, shape.item.name, colour, -8);
    }
  }
}
