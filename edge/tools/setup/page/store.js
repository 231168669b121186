// All that the page knows, its history for undo, and its talk with the server.

import { Camera } from "./camera.js";

const UNDO_LIMIT = 200;
const TYPING_MS = 250;

export const store = {
  server: null, // the last answer: file, camera, review
  draft: null,
  camera: null, // the fitted one, once there is one
  live: {}, // the newest report
  picture: null,
  paused: false,
  alert: "",
  pending: 0, // edits that the server has yet to review
  render: () => {},
};

const history = { past: [], future: [], merging: null };
let queue = Promise.resolve();
let timer = null;

export function post(action, body = {}) {
  const text = JSON.stringify(body);
  queue = queue.then(async () => {
    let answer = null;
    try {
      const response = await fetch(`api/${action}`, { method: "POST", body: text });
      if (response.ok) answer = await response.json();
      store.alert = response.ok ? "" : await response.text();
    } catch {
      store.alert = "Kerbwatch does not answer. Is it still running?";
    }
    if (answer?.review) {
      store.server = answer;
      store.camera = answer.review.camera ? new Camera(answer.review.camera, answer.draft.calibration.image_size) : null;
    }
    if (store.draft) store.render();
    return answer;
  });
  return queue;
}

// A point goes to the server once it has both of its ground coordinates.
export const measured = () => store.draft.calibration.points.filter((point) => !point.ground.includes(null));

export async function send() {
  if (timer === null) store.pending += 1;
  clearTimeout(timer);
  timer = null;
  const answer = await post("draft", { ...store.draft, calibration: { ...store.draft.calibration, points: measured() } });
  store.pending -= 1;
  store.render();
  return answer;
}

// Edits in a row with the same `key`, such as the strokes of a drag or of typing, are undone as one.
export function edit(change, key = null) {
  if (key === null || key !== history.merging) {
    history.past = [...history.past.slice(1 - UNDO_LIMIT), structuredClone(store.draft)];
    history.future = [];
  }
  history.merging = key;
  change(store.draft);
  if (timer === null) store.pending += 1;
  clearTimeout(timer);
  timer = setTimeout(send, key === null ? 0 : TYPING_MS);
  store.render();
}

function travel(from, to) {
  if (!from.length) return;
  to.push(store.draft);
  store.draft = from.pop();
  history.merging = null;
  send();
  store.render();
}

export const undo = () => travel(history.past, history.future);
export const redo = () => travel(history.future, history.past);
export const canUndo = () => history.past.length > 0;
export const canRedo = () => history.future.length > 0;

// Once there are points, pixels are those of the picture that they were read from.
export function imageSize() {
  const { points, image_size } = store.draft.calibration;
  return (points.length ? image_size : null) ?? store.live.size ?? image_size ?? [1280, 720];
}
