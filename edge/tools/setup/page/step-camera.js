import { button, choice, field, h, note, numberField, primary, row, soft } from "./dom.js";
import { findings } from "./findings.js";
import { edit, post, store } from "./store.js";

const HELD = /another (program|process)|nvargus/;
const ROTATIONS = { 0: "Upright", 90: "90° right", 180: "Upside down", 270: "90° left" };
const MODELS = {
  "person-vehicle-bike-detection-2001": "person-vehicle-bike-detection-2001 (4 MB download)",
  foreground: "foreground (no download)",
};

let typed = {}; // the server never sends a source or a login back, so only what was typed here is known

async function connect(changes = typed) {
  if (await post("camera", changes)) typed = {};
  store.render();
}

function type(key) {
  return (value) => {
    if (value || key === "fps") typed[key] = value;
    else delete typed[key];
    store.render();
  };
}

function held() {
  return h("div.card.warn", {},
    h("p", {}, "Only one program can use this camera. If the Kerbwatch service has it, stop the service. The picture then comes by itself."),
    h("pre", {}, "sudo systemctl stop kerbwatch"),
    soft("While the service is stopped, its crossings read as called."));
}

export const cameraStep = {
  name: "Camera",
  panel(next) {
    const { camera, models } = store.server;
    const { problem, size } = store.live;
    const model = store.draft.detector.model ?? models[0];
    const setModel = (value) => edit((draft) => (draft.detector.model = value || undefined), "model");
    const listed = models.includes(model);
    return [
      h("h2", {}, "Choose the camera"),
      field("Camera or recording", typed.source, type("source"), { list: "sources", placeholder: camera.shown ?? "picamera2, rtsp://…, clip.mp4" }),
      h("datalist", { id: "sources" }, ["picamera2", "jetson", "/dev/video0", "rtsp://"].map((value) => h("option", { value }))),
      h("div.row", { hidden: !/^\w+:\/\//.test(typed.source ?? camera.shown ?? "") },
        field("User", typed.username, type("username")),
        field("Password", typed.password, type("password"), { type: "password", autocomplete: "new-password" })),
      row(
        choice("Rotation", String(camera.rotation), ROTATIONS, (rotation) => post("camera", { rotation })),
        numberField("Frames a second", "fps" in typed ? typed.fps : camera.fps, type("fps"), { placeholder: "automatic" })),
      row(button("Connect", () => connect(), { disabled: !typed.source && !camera.shown })),
      h("div", {}, problem ? note("bad", problem) : size && note("good", `${camera.stand_in ?? camera.shown}: ${size.join(" × ")} pixels`)),
      h("div", {}, HELD.test(problem) && held()),
      h("h3", {}, "Finding people"),
      choice("Detector", listed ? model : "", { ...Object.fromEntries(models.map((name) => [name, MODELS[name] ?? name])), "": "A model file…" },
        (value) => setModel(value || "model.onnx")),
      h("div", { hidden: listed }, field("Model file", model, setModel)),
      findings((section) => section === "detector"),
      primary("Next: calibrate", next),
    ];
  },
};
