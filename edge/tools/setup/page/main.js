import { button, h, patch } from "./dom.js";
import { follow } from "./live.js";
import { drawPicture } from "./picture.js";
import { calibrateStep } from "./step-calibrate.js";
import { cameraStep } from "./step-camera.js";
import { drawStep } from "./step-draw.js";
import { saveStep } from "./step-save.js";
import { testStep } from "./step-test.js";
import { watchStep } from "./step-watch.js";
import { camera, canRedo, canUndo, imageSize, look, redo, status, store, undo } from "./store.js";
import { catchUp, inStep, post, start } from "./sync.js";
import { topView } from "./top.js";
import { Viewport } from "./viewport.js";

const ASPECT_TOLERANCE = 0.01;
const $ = (selector) => document.querySelector(selector);

function alertText() {
  if (!store.offline) return store.alert;
  return `Kerbwatch does not answer, so all here is old.${inStep() ? "" : " Your changes are not saved: they are sent when it is back."}`;
}

store.render = () => patch($("#alert"), alertText());
await start();

const editing = Boolean(store.server.file); // the demo has no file, and can only be watched
const steps = editing ? [cameraStep, calibrateStep, drawStep, watchStep, testStep, saveStep] : [watchStep];
const step = () => steps.find(({ name }) => name === store.place.step) ?? steps[0];
let job = null;

const picture = new Viewport($("#picture canvas"), {
  extent: () => [0, 0, ...imageSize()],
  draw: (view) => drawPicture(view, step()),
  tap: (...where) => store.picture && step().tap?.(...where),
  grab: (...where) => step().grab?.(...where),
});
const top = new Viewport($("#top canvas"), topView(step));
const zoomed = () => ($("#picture").hidden ? top : picture);

async function go(place) {
  if (step().leave && !(await step().leave())) return;
  if ("camera" in place) store.picture = null;
  store.paused = false;
  $("#panel").replaceChildren();
  look({ ...place, bigMap: false });
  step().enter?.();
}

function notice() {
  const { problem, size } = status();
  if (problem) return `No picture: ${problem}`;
  if (!store.picture) return !editing || store.server.sources[camera().id]?.shown ? "Waiting for a picture" : "No camera yet";
  const [width, height] = imageSize();
  if (size && Math.abs((size[0] * height) / (size[1] * width) - 1) > ASPECT_TOLERANCE) {
    return `The picture is ${size.join(" × ")}, but the calibration is for ${width} × ${height}. Under Calibrate, choose Points and Start again.`;
  }
  return step().hint?.() || (store.paused && "Paused");
}

function pause() {
  store.paused = !store.paused;
  store.render();
}

function controls(withTop) {
  const { cameras } = store.draft;
  const tab = ({ id, name }) => button(name, () => go({ camera: id, method: null }), { "aria-label": `Show ${name}`, "aria-pressed": id === camera().id });
  return [
    h("div.cameras", {}, cameras.length > 1 && cameras.map(tab)),
    editing && [button("Undo", undo, { disabled: !canUndo() }), button("Redo", redo, { disabled: !canRedo() })],
    withTop && button("Map", () => look({ bigMap: !store.place.bigMap }), { "aria-pressed": Boolean(store.place.bigMap), title: "Fill the view with the map" }),
    button(store.paused ? "Play" : "Pause", pause),
    button("−", () => zoomed().zoomBy(1 / 1.6), { "aria-label": "Zoom out" }),
    button("+", () => zoomed().zoomBy(1.6), { "aria-label": "Zoom in" }),
  ];
}

// The server runs whatever the step on show needs. Asking again for the same changes nothing there.
function orderJob() {
  const wanted = { job: step().job?.() ?? null, camera: camera().id };
  if (!editing || JSON.stringify(wanted) === job) return;
  job = JSON.stringify(wanted);
  post("job", wanted);
}

// Findings float over the foot of the panel, and must not come up over the field that they are about.
function keepFieldInSight() {
  const padding = `${($(".findings")?.offsetHeight ?? 0) + 24}px`;
  if ($("#panel").style.scrollPaddingBottom === padding) return;
  $("#panel").style.scrollPaddingBottom = padding;
  $("#panel input:focus")?.scrollIntoView({ block: "nearest" });
}

store.render = () => {
  const current = (each) => ({ "aria-label": each.name, "aria-current": each === step() ? "step" : undefined });
  const withTop = Boolean(step().top?.()) && Object.keys(store.fits).length > 0;
  Object.assign(document.body.dataset, { step: step().name.toLowerCase(), sent: inStep() });
  patch($("#steps"), editing && steps.map((each, index) => button([h("b", {}, index + 1), each.name], () => go({ step: each.name }), current(each))));
  patch($("#site"), store.draft.site, (store.server.unsaved || !inStep()) && " · not saved");
  patch($("#panel"), step().panel(() => go({ step: steps[steps.indexOf(step()) + 1].name })));
  keepFieldInSight();
  patch($("#notice"), notice());
  patch($("#alert"), alertText());
  patch($("#controls"), controls(withTop));
  $("#top").hidden = !withTop;
  $("#picture").hidden = withTop && Boolean(store.place.bigMap);
  picture.redraw();
  top.redraw();
  orderJob();
};

document.onkeydown = (event) => {
  if (event.target.matches("input, select")) {
    if (event.key === "Enter") step().submit?.();
  } else if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") (event.shiftKey ? redo : undo)();
  else if (step().key?.(event.key)) event.preventDefault();
};
// Meanwhile another tab may have asked for another job, or an editor have changed the file.
window.onfocus = () => {
  job = null;
  if (editing) catchUp();
};
$("#alert").onclick = () => {
  store.alert = "";
  store.render();
};

store.render();
follow();
