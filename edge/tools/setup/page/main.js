import { button, h, patch } from "./dom.js";
import { drawPicture } from "./picture.js";
import { calibrateStep } from "./step-calibrate.js";
import { cameraStep } from "./step-camera.js";
import { drawStep } from "./step-draw.js";
import { saveStep } from "./step-save.js";
import { watchStep } from "./step-watch.js";
import { canRedo, canUndo, imageSize, post, redo, store, undo } from "./store.js";
import { followTrails, topView } from "./top.js";
import { Viewport } from "./viewport.js";

const RETRY_MS = 1000;
const ASPECT_TOLERANCE = 0.01;
const $ = (selector) => document.querySelector(selector);

while (!(await post("state"))) {
  patch($("#alert"), store.alert);
  await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}
store.draft = structuredClone(store.server.draft);
const editing = Boolean(store.server.file); // the demo has no file, and can only be watched
const steps = editing ? [cameraStep, calibrateStep, drawStep, watchStep, saveStep] : [watchStep];
let step = null;
let lost = "";

const picture = new Viewport($("#picture canvas"), {
  extent: () => [0, 0, ...imageSize()],
  draw: (view) => drawPicture(view, step),
  tap: (...where) => store.picture && step.tap?.(...where),
  grab: (...where) => step.grab?.(...where),
});
const top = new Viewport($("#top canvas"), topView);
const stepBack = () => (step.canUndo?.() ? step.undo() : undo());

function go(next) {
  if (next === step) return;
  step?.leave?.();
  step = next;
  store.paused = false;
  step.enter?.();
  document.body.dataset.step = step.name.toLowerCase();
  $("#panel").replaceChildren();
  store.render();
}

function notice() {
  const { problem, size } = store.live;
  if (lost || problem) return lost || `No picture: ${problem}`;
  if (!store.picture) return !editing || store.server.camera.shown ? "Waiting for a picture" : "No camera yet";
  const [width, height] = imageSize();
  if (size && Math.abs((size[0] * height) / (size[1] * width) - 1) > ASPECT_TOLERANCE) {
    return `The picture is ${size.join(" × ")}, but the calibration is for ${width} × ${height}. Under Calibrate, choose Points and Start again.`;
  }
  return step.hint?.() || (store.paused && "Paused");
}

function pause() {
  store.paused = !store.paused;
  store.render();
}

store.render = () => {
  const current = (each) => ({ "aria-label": each.name, "aria-current": each === step ? "step" : undefined });
  patch($("#steps"), editing && steps.map((each, index) => button([h("b", {}, index + 1), each.name], () => go(each), current(each))));
  patch($("#site"), store.draft.site, store.server.unsaved && " · not saved");
  patch($("#panel"), step.panel(() => go(steps[steps.indexOf(step) + 1])));
  patch($("#notice"), notice());
  patch($("#alert"), store.alert);
  patch($("#controls"),
    step.tap && [button("Undo", stepBack, { disabled: !canUndo() && !step.canUndo?.() }), button("Redo", redo, { disabled: !canRedo() })],
    button(store.paused ? "Play" : "Pause", pause),
    button("−", () => picture.zoomBy(1 / 1.6), { "aria-label": "Zoom out" }),
    button("+", () => picture.zoomBy(1.6), { "aria-label": "Zoom in" }));
  $("#top").hidden = !(step.top && store.camera);
  picture.redraw();
  top.redraw();
};

document.onkeydown = (event) => {
  if (event.target.matches("input, select") || !step.tap) return;
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") (event.shiftKey ? redo : stepBack)();
  else if (event.key === "Enter" && step.canUndo?.()) (event.preventDefault(), step.key(event.key));
  else step.key?.(event.key);
};
$("#alert").onclick = () => {
  store.alert = "";
  store.render();
};

const decode = (base64) => createImageBitmap(new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]));
let bitmaps = [];

async function show(live) {
  if (step !== watchStep) delete live.watch;
  const layers = live.watch ? [live.watch.occupancy, live.watch.shadows, ...live.watch.geodesics] : [];
  const images = await Promise.all([live.picture && decode(live.picture), ...layers.map((layer) => decode(layer.png))]);
  layers.forEach((layer, index) => (layer.image = images[index + 1]));
  for (const bitmap of bitmaps) bitmap?.close();
  [store.live, store.picture, bitmaps] = [live, images[0], images];
  followTrails(live.watch);
}

// Asks for a frame only after showing the last, so a slow link gets fewer frames and never old ones.
async function follow() {
  for (let serial = -1; ; ) {
    try {
      const response = await fetch(`api/live?after=${serial}`);
      lost = response.ok ? "" : await response.text();
      const live = response.ok && (await response.json());
      if (live) serial = live.serial;
      if (live && !store.paused) await show(live);
    } catch {
      lost = "Kerbwatch does not answer, so this picture is old.";
    }
    store.render();
    await new Promise((resolve) => (lost ? setTimeout(resolve, RETRY_MS) : requestAnimationFrame(resolve)));
  }
}

if (editing) post("job");
go(steps[0]);
follow();
