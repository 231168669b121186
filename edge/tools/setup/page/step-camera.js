import { connect, connection, isPending } from "./connection.js";
import { turn, unpin } from "./corners.js";
import { button, checkbox, choice, field, h, primary, row, soft } from "./dom.js";
import { findings, watchers } from "./findings.js";
import { camera, edit, look, store } from "./store.js";

const MOST_CAMERAS = 8;
const ROTATIONS = { 0: "Upright", 90: "90° right", 180: "Upside down", 270: "90° left" };
const MODELS = {
  "person-vehicle-bike-detection-2001": "The usual network (4 MB download)",
  foreground: "foreground (no download)",
};

const settle = () => !isPending() || connect();

async function add() {
  if (!(await settle())) return;
  const id = Math.max(...store.draft.cameras.map((each) => each.id)) + 1;
  const measure = () => ({ clicks: [], first: null, second: null, is_crossing: true, typed: {} });
  edit(({ cameras }) => {
    cameras[0].name ||= "camera-1";
    cameras.push({ id, name: `camera-${id + 1}`, link: null, held: {}, fps: "", rotation: 0, marks: [], typed: {}, rectangle: measure(), span: measure() });
  });
  store.picture = null;
  look({ camera: id, method: null });
}

function remove() {
  const { id } = camera();
  edit((draft) => {
    unpin(draft, id);
    Object.assign(draft, { sketch: null, shapes: draft.shapes.filter((shape) => shape.camera !== id), cameras: draft.cameras.filter((each) => each.id !== id) });
  });
}

function detector() {
  const { models } = store.server;
  const model = store.draft.model ?? models[0];
  const listed = models.includes(model);
  const setModel = (value) => edit((draft) => (draft.model = value), "model");
  return [
    h("h3", {}, "Finding people"),
    choice("Detector", listed ? model : "", { ...Object.fromEntries(models.map((name) => [name, MODELS[name] ?? name])), "": "A model file…" }, setModel),
    h("div", { hidden: listed }, field("Model file", model, setModel)),
    h("div", {}, camera().own_detector && soft("The file gives this camera a detector of its own, which stays.")),
  ];
}

export const cameraStep = {
  name: "Camera",
  top: () => store.draft.cameras.length > 1,
  leave: settle,
  submit: () => isPending() && connect(),

  panel(next) {
    const { length } = store.draft.cameras;
    const set = (key) => (value) => edit(() => (camera()[key] = value), `${camera().id} ${key}`);
    return [
      h("h2", {}, "Choose the camera"),
      h("div", { hidden: length < 2 && !camera().name }, field("Camera's name", camera().name, set("name"))),
      connection(),
      row(
        choice("Rotation", String(camera().rotation), ROTATIONS, (degrees) => edit((draft) => turn(draft, Number(degrees)))),
        field("Frames a second", camera().fps, set("fps"), { placeholder: "automatic", inputMode: "decimal" })),
      checkbox("Thermal: warm is bright", Boolean(camera().thermal), set("thermal")),
      detector(),
      primary("Next: calibrate", next),
      row(button("Add a camera", add, { disabled: length >= MOST_CAMERAS }), length > 1 && button("Remove this one", remove)),
      watchers(),
      findings(({ step }) => step === "camera"),
    ];
  },
};
