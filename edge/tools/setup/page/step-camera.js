import { turn, unpin } from "./corners.js";
import { button, checkbox, choice, field, h, note, primary, row, soft } from "./dom.js";
import { findings, watchers } from "./findings.js";
import { camera, edit, look, status, store } from "./store.js";
import { post } from "./sync.js";

const HELD = /another (program|process)|nvargus/;
const MOST_CAMERAS = 8;
const ROTATIONS = { 0: "Upright", 90: "90° right", 180: "Upside down", 270: "90° left" };
const MODELS = {
  "person-vehicle-bike-detection-2001": "The usual network (4 MB download)",
  foreground: "foreground (no download)",
};

// A URL or a login may be a secret, so it is in no draft. It is kept here, for one camera's link, until a reload.
let secret = { text: {}, sent: true };

const source = () => store.server.sources[camera().id] ?? { shown: "" };
const secrets = () => (secret.camera === camera().id && secret.link === camera().link ? secret : (secret = { camera: camera().id, link: camera().link, text: {}, sent: true }));
const typedSource = () => secrets().text.source ?? camera().typed.source;
const isPending = () => !secrets().sent || Boolean(camera().typed.source?.trim());

const typeSecret = (key) => (text) => {
  Object.assign(secrets(), { text: { ...secrets().text, [key]: text }, sent: false });
  store.render();
};

function typeSource(text) {
  const plain = !/[:@]/.test(text);
  secrets().text.source = undefined;
  if (!plain) typeSecret("source")(text);
  edit(() => (plain ? (camera().typed.source = text) : delete camera().typed.source), "source");
}

async function connect() {
  const [own, connected] = [secrets(), camera()];
  const answer = await post("connect", { ...own.text, source: typedSource(), link: connected.link });
  if (!answer) return false;
  store.alert = "";
  Object.assign(own, { link: answer.link, text: { ...own.text, password: "" }, sent: true });
  edit(() => {
    connected.link = answer.link;
    delete connected.typed.source;
  }, "source");
  return true;
}

const settle = () => !isPending() || connect();

async function add() {
  if (!(await settle())) return;
  const id = Math.max(...store.draft.cameras.map((each) => each.id)) + 1;
  const measure = () => ({ clicks: [], first: null, second: null, is_crossing: true, typed: {} });
  edit(({ cameras }) => {
    cameras[0].name ||= "camera-1";
    cameras.push({ id, name: `camera-${id + 1}`, link: null, fps: "", rotation: 0, marks: [], typed: {}, rectangle: measure(), span: measure() });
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

function held() {
  return h("div.card.warn", {},
    h("p", {}, "Only one program can use this camera. If the Kerbwatch service has it, stop the service. The picture then comes by itself."),
    h("pre", {}, "sudo systemctl stop kerbwatch"),
    soft("While the service is stopped, its crossings read as called."));
}

function connection() {
  const { shown, whole, has_login, stand_in } = source();
  const [{ problem, size }, { text }, address] = [status(), secrets(), typedSource() ?? shown];
  const kept = has_login ? "as stored" : "";
  return [
    field("Camera or recording", typedSource() ?? (whole ? shown : ""), typeSource, { list: "sources", inputMode: "url", placeholder: shown || "picamera2, rtsp://…, clip.mp4" }),
    h("datalist", { id: "sources" }, ["picamera2", "jetson", "/dev/video0", "rtsp://"].map((value) => h("option", { value }))),
    h("div.row", { hidden: !/^\s*\w+:\/\//.test(address) },
      field("User", text.username, typeSecret("username"), { placeholder: kept }),
      field("Password", text.password, typeSecret("password"), { type: "password", autocomplete: "new-password", placeholder: kept })),
    h("div", { hidden: !/^\s*(rtsps|https):/i.test(address) }, field("Certificate file, if it is self-signed", text.certificate_file, typeSecret("certificate_file"))),
    h("div", {}, problem ? note("bad", problem) : size && !isPending() && note("good", `${stand_in || shown}: ${size.join(" × ")} pixels`)),
    h("div", {}, HELD.test(problem) && held()),
    row(button("Connect", connect, { disabled: !address })),
  ];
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
    const set = (key) => (value) => edit(() => (camera()[key] = value), key);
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
