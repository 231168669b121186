// All that the page knows. Work in progress is in the draft and nowhere else, so Undo and a reload cover all of it.

const UNDO_LIMIT = 200;
const KEY = `kerbwatch${location.pathname}`;

export const store = {
  server: null, // its last word: review, sources, whether the file is saved
  draft: null,
  place: { step: null, camera: null, method: null, chosen: null }, // where the user is looking
  fits: {}, // by camera, for those that the server could fit
  live: {}, // the newest status
  still: {}, // the same, but held with the picture while that is paused
  picture: null,
  paused: false,
  offline: false,
  alert: "",
  render: () => {},
  onEdit: () => {},
};

let history = { past: [], future: [] };
let merging = null;

// Edits in a row with the same `key`, such as the strokes of a drag or of typing, are undone as one.
export function edit(change, key = null) {
  const before = structuredClone(store.draft);
  change(store.draft);
  if (JSON.stringify(before) === JSON.stringify(store.draft)) return store.render();
  if (key === null || key !== merging) history = { past: [...history.past.slice(1 - UNDO_LIMIT), before], future: [] };
  merging = key;
  store.onEdit(key !== null);
}

function travel(from, to) {
  if (!from.length) return;
  to.push(store.draft);
  store.draft = from.pop();
  merging = null;
  store.onEdit(false);
}

export const undo = () => travel(history.past, history.future);
export const redo = () => travel(history.future, history.past);
export const canUndo = () => history.past.length > 0;
export const canRedo = () => history.future.length > 0;

// Takes the server's draft. The page's own is one Undo away, unless the file has been read anew.
export function adopt(draft, undoable) {
  history = { past: undoable ? [...history.past, store.draft] : [], future: [] };
  [store.draft, merging] = [structuredClone(draft), null];
}

export function look(changes) {
  Object.assign(store.place, changes);
  store.render();
}

// The tab's own storage outlives a reload. It gets no picture and no login.
export function remember(sync) {
  const { draft, place } = store;
  for (const kept of [history, { past: history.past.slice(-5), future: [] }]) {
    try {
      return sessionStorage.setItem(KEY, JSON.stringify({ draft, place, history: kept, sync }));
    } catch { /* full, or switched off: the server still has the draft */ }
  }
}

export function recall() {
  try {
    const { draft, place, history: kept, sync } = JSON.parse(sessionStorage.getItem(KEY));
    [store.draft, store.place, history] = [draft, place, kept];
    return sync;
  } catch {
    return null;
  }
}

// The camera that is on show, its fit and its status.
export const camera = () => store.draft.cameras.find(({ id }) => id === store.place.camera) ?? store.draft.cameras[0];
export const fit = () => store.fits[camera().id];
export const status = () => store.live.cameras?.[camera().id] ?? {};
export const hasPixels = ({ id, marks, rectangle }) => marks.length > 0 || rectangle.clicks.length > 0 || store.draft.shapes.some((shape) => shape.corners.some((corner) => corner.camera === id));

// Once something has been clicked, pixels are those of the picture that it was clicked in.
export const imageSize = () => (hasPixels(camera()) ? camera().image_size : null) ?? status().size ?? camera().image_size ?? [1280, 720];
