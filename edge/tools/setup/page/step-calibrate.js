import { distance, rounded } from "./camera.js";
import { button, checkbox, h, note, numberField, numberInput, primary, row, soft } from "./dom.js";
import { findings } from "./findings.js";
import { COLOURS, closed, corners, dot, label, path } from "./pen.js";
import { drawBox } from "./picture.js";
import { moveGround } from "./shapes.js";
import { edit, imageSize, measured, post, send, store } from "./store.js";

const METHODS = { rectangle: "Rectangle", points: "Points", walkers: "People" };
const CLICKS = { rectangle: 4, length: 2 };

let method = null;
let clicks = []; // of a rectangle or a known length, before it is applied
const form = { first: null, second: null, length: null, crossing: true };

function choose(next) {
  if (method === "walkers" || next === "walkers") {
    if (next === "walkers" && !store.draft.calibration.points.length) takeSize(store.draft);
    send().then(() => post("job", { job: next }));
  }
  [method, clicks] = [next, []];
  store.render();
}

function takeSize(draft) {
  draft.calibration.image_size = imageSize();
}

// New points bring new axes, so what is drawn in metres is moved to stay where it is in the picture.
async function recalibrate(points, then = () => {}) {
  const [before, key] = [store.camera, Symbol()];
  edit((draft) => {
    takeSize(draft);
    draft.calibration.points = points;
    if (draft.calibration.lens === "fit") delete draft.calibration.lens;
  }, key);
  await send();
  const after = store.camera;
  edit((draft) => {
    if (before && after) moveGround(draft, (point) => before.toPixel(point) && after.toGround(before.toPixel(point)));
    then(draft);
  }, key);
  choose("points");
}

function useRectangle() {
  const ground = corners([0, 0, form.first, form.second]);
  recalibrate(clicks.map((pixel, index) => ({ pixel, ground: ground[index] })), (draft) => {
    if (!form.crossing || draft.crossings.length) return;
    const [a, b, c, d] = ground;
    draft.crossings.push(JSON.parse(JSON.stringify({ name: "main", polygon: ground, kerbs: [[a, b], [d, c]] })));
  });
}

const clickedLength = () => {
  const ends = clicks.map((pixel) => store.camera?.toGround(pixel));
  return ends.length === 2 && ends.every(Boolean) ? distance(...ends) : null;
};

function useLength() {
  const scale = form.length / clickedLength();
  const scaled = (point) => point.map((value) => value * scale);
  edit((draft) => {
    for (const point of measured()) point.ground = rounded(scaled(point.ground), 3);
    moveGround(draft, scaled);
  });
  choose("points");
}

const set = (key) => (value) => {
  form[key] = value;
  store.render();
};

const PANELS = {
  rectangle: () => [
    soft("Click the four corners of a rectangle on the ground, going round it. For the crossing, start along a kerb. Zoom in, and drag a corner to adjust it."),
    row(numberField("Side 1–2, metres", form.first, set("first")), numberField("Side 2–3, metres", form.second, set("second"))),
    !store.draft.crossings.length && checkbox("It is the crossing, and 1–2 is a kerb", form.crossing, set("crossing")),
    primary("Use this rectangle", useRectangle, !(clicks.length === 4 && form.first > 0 && form.second > 0)),
  ],
  length: () => [
    soft("Click both ends of something on the ground whose length you know. The longer, the better."),
    numberField("Its length, metres", form.length, set("length")),
    clickedLength() !== null && soft(`By the present calibration it is ${clickedLength().toFixed(2)} m.`),
    primary("Use this length", useLength, !(clickedLength() && form.length > 0)),
  ],
  walkers() {
    const { walkers, ended, job_problem } = store.live;
    return [
      soft("No tape measure: the camera is fitted to the heights and the pace of people who walk by. Let a few dozen pass, across the view and along it."),
      job_problem ? note("bad", job_problem) : walkers?.points
        ? note("good", `From ${walkers.strides} strides, the camera is ${walkers.height_m.toFixed(1)} m high.${ended ? "" : " More people make it surer."}`)
        : note("warn", ended ? "The recording has ended, and " : "Still looking: ", walkers?.advice ?? "loading the detector", "."),
      primary("Use this calibration", () => recalibrate(walkers.points), !walkers?.points),
    ];
  },
  points() {
    const { points, lens } = store.draft.calibration;
    const fitLens = (on) => edit((draft) => (draft.calibration.lens = on ? "fit" : undefined));
    const height = store.camera?.position_m[2].toFixed(1);
    return [
      soft("Click a mark on the ground, and type where it is, in metres from any origin. Four are enough; with six, a wrong one can be named."),
      h("table", { hidden: !points.length }, h("tr", {}, ["", "x, m", "y, m", "Error", ""].map((text) => h("th", {}, text))), points.map(pointRow)),
      measured().length >= 4 && findings((section) => section === "calibration"),
      height && soft(`The camera comes out ${height} m high. Check that the metre grid lies flat, and that the figure under the cursor is as tall as people there.`,
        measured().length === 4 && " Four points always fit, so add more to see errors."),
      (lens ? lens === "fit" : points.length >= 8) && checkbox("Straight kerbs look curved: fit the lens", lens === "fit", fitLens),
      points.length > 0 && row(
        button("Fix the scale", () => choose("length"), { disabled: !store.camera }),
        button("Start again", () => edit(({ calibration }) => Object.assign(calibration, { points: [], image_size: store.live.size, sensor_crop: undefined })))),
    ];
  },
};

function verdict(point) {
  const { errors_cm = [], suspect } = store.server.review;
  const index = measured().indexOf(point);
  // Four points always fit, and so do those that were computed from a fit.
  const error = measured().length > 4 && errors_cm.some(Boolean) && index >= 0 && errors_cm.length === measured().length ? errors_cm[index] : null;
  return { text: error === null ? "" : `${error} cm`, wrong: index >= 0 && index === suspect };
}

function pointRow(point, index) {
  const { text, wrong } = verdict(point);
  const cell = (name, axis) => numberInput(`${name} of point ${index + 1}`, point.ground[axis], (value) => edit(() => (point.ground[axis] = value), `${name}${index}`));
  const remove = button("✕", () => edit((draft) => draft.calibration.points.splice(index, 1)), { className: "quiet", "aria-label": `Remove point ${index + 1}` });
  return h(wrong ? "tr.bad" : "tr", {}, [index + 1, cell("x", 0), cell("y", 1), text, remove].map((content) => h("td", {}, content)));
}

const inPicture = (pixel) => rounded(pixel.map((value, axis) => Math.max(0, Math.min(imageSize()[axis], value))), 1);

export const calibrateStep = {
  name: "Calibrate",
  grid: true,
  ruler: true,
  enter: () => ([method, clicks] = [store.draft.calibration.points.length ? "points" : "rectangle", []]),
  leave: () => method === "walkers" && post("job"),
  hint: () => clicks.length < CLICKS[method] && `Click ${method === "length" ? "end" : "corner"} ${clicks.length + 1} of ${CLICKS[method]}`,

  panel: (next) => [
    h("h2", {}, "Calibrate"),
    h("div.tools", {}, Object.entries(METHODS).map(([key, text]) => button(text, () => choose(key), { "aria-pressed": key === method }))),
    PANELS[method](),
    method === "points" && primary("Next: draw", next, !store.camera),
  ],

  tap(pixel, reach) {
    const { points } = store.draft.calibration;
    if (distance(pixel, inPicture(pixel)) > reach) return;
    if (clicks.length < CLICKS[method]) clicks.push(inPicture(pixel));
    else if (method === "points" && !points.some((point) => distance(point.pixel, pixel) < reach)) {
      edit((draft) => {
        takeSize(draft);
        points.push({ pixel: inPicture(pixel), ground: [null, null] });
      });
    }
    store.render();
  },

  grab(pixel, reach) {
    const index = clicks.findIndex((click) => distance(click, pixel) < reach);
    if (index >= 0) return (to) => (clicks[index] = inPicture(to));
    const point = method === "points" && store.draft.calibration.points.find((each) => distance(each.pixel, pixel) < reach);
    const key = Symbol();
    return point && ((to) => edit(() => (point.pixel = inPicture(to)), key));
  },

  overlay(view) {
    path(view, clicks.length === 4 ? closed(clicks) : clicks, COLOURS.kerb);
    const marks = method === "points" ? store.draft.calibration.points.map((point) => ({ ...point, ...verdict(point) })) : clicks.map((pixel) => ({ pixel }));
    marks.forEach(({ pixel, text, wrong }, index) => {
      const colour = wrong ? COLOURS.fault : COLOURS.kerb;
      dot(view, pixel, colour, 7, true);
      dot(view, pixel, colour, 1);
      label(view, pixel, `${index + 1}${text ? ` · ${text}` : ""}`, colour, 11);
    });
    if (method === "walkers") for (const box of store.live.walkers?.boxes ?? []) drawBox(view, corners(box), COLOURS.person);
  },
};
