import { distance, rounded } from "./camera.js";
import { axesAreShared, holdStill, inPicture, movePixel, pin } from "./corners.js";
import { button, checkbox, h, note, primary, row, soft } from "./dom.js";
import { findings } from "./findings.js";
import { nearest } from "./handles.js";
import { lengthField } from "./lengths.js";
import { drawBorrowable, marksPanel, newMark, tapMark, verdict } from "./marks.js";
import { COLOURS, closed, corners, dot, label, path } from "./pen.js";
import { drawBox } from "./picture.js";
import { newShape } from "./shapes.js";
import { camera, edit, fit, hasPixels, imageSize, look, store } from "./store.js";

const METHODS = { rectangle: "Rectangle", points: "Points", walkers: "People" };
const CLICKS = { rectangle: 4, span: 2 };

// Only marks can keep to the axes that other cameras have.
const method = () => (axesAreShared() ? "points" : (store.place.method ?? (camera().marks.length ? "points" : "rectangle")));
const measure = () => (method() in CLICKS ? camera()[method()] : null);
const hasCrossing = () => store.draft.shapes.some(({ kind }) => kind === "crossing");

function choose(next) {
  if (next === "walkers" && !hasPixels(camera())) edit(() => (camera().image_size = imageSize()));
  look({ method: next, adding: null });
}

function recalibrate(marks, also = () => {}) {
  edit((draft) => {
    holdStill(draft);
    Object.assign(camera(), { marks, lens: camera().lens === "fit" ? null : camera().lens });
    also(draft);
  });
  look({ method: null }); // which is Points, and after an Undo is Rectangle again
}

const rectangleIsReady = ({ clicks, first, second } = camera().rectangle) => clicks.length === 4 && first > 0 && second > 0;

function useRectangle() {
  const { rectangle } = camera();
  const ground = corners([0, 0, rectangle.first, rectangle.second]);
  recalibrate(rectangle.clicks.map((pixel, index) => newMark(pixel, ground[index])), (draft) => {
    const [a, b, c, d] = rectangle.clicks.map((pixel) => pin(pixel));
    if (rectangle.is_crossing && !hasCrossing()) draft.shapes.push(newShape("crossing", [a, b, c, d], { name: "main", kerbs: [[a, b], [d, c]] }));
    rectangle.used = [rectangle.first, rectangle.second];
  });
}

function spanM() {
  const ends = camera().span.clicks.map((pixel) => fit()?.toGround(pixel));
  return ends.length === 2 && ends.every(Boolean) ? distance(...ends) : null;
}

function useSpan() {
  const scale = camera().span.first / spanM();
  const scaled = (mark) => (mark.x === null || mark.y === null ? mark : { ...mark, ...newMark(mark.pixel, rounded([mark.x * scale, mark.y * scale], 3)) });
  edit((draft) => {
    holdStill(draft);
    camera().marks = camera().marks.map(scaled);
    Object.assign(camera().span, { clicks: [], first: null, typed: {} });
  });
  choose("points");
}

const clickAgain = () => button("Click again", () => edit(() => Object.assign(measure(), { clicks: [], used: null })), { disabled: !measure().clicks.length });

const PANELS = {
  rectangle: ({ rectangle }) => [
    soft("Click the four corners of a rectangle on the ground, going round it. For the crossing, start along a kerb. Zoom in, and drag a corner to adjust it."),
    h("div.row.top", {}, lengthField("Side 1–2, metres", rectangle, "first"), lengthField("Side 2–3, metres", rectangle, "second")),
    h("div", {}, !hasCrossing() && checkbox("It is the crossing, and 1–2 is a kerb", rectangle.is_crossing, (on) => edit(() => (rectangle.is_crossing = on)))),
    primary("Use this rectangle", useRectangle, !rectangleIsReady()),
    row(clickAgain()),
  ],
  span: ({ span }) => [
    soft("Click both ends of something on the ground whose length you know. The longer, the better."),
    lengthField("Its length, metres", span, "first"),
    h("div", {}, spanM() !== null && soft(`By the present calibration it is ${spanM().toFixed(2)} m.`)),
    primary("Use this length", useSpan, !(spanM() && span.first > 0)),
    row(clickAgain()),
  ],
  walkers() {
    const { walkers, ended, job_problem } = store.live;
    const use = () => recalibrate(walkers.points.map(({ pixel, ground }) => newMark(pixel, ground)));
    return [
      soft("No tape measure: the camera is fitted to the heights and the pace of people who walk by. Let a few dozen pass, across the view and along it."),
      job_problem ? note("bad", job_problem) : walkers?.points
        ? note("good", `From ${walkers.strides} strides, the camera is ${walkers.height_m.toFixed(1)} m high. Distances may be about ${Math.round(100 * walkers.doubt)}% out, so fix the scale next if you can.${ended ? "" : " More people make it surer."}`)
        : note("warn", ended ? "The recording has ended, and " : "Still looking: ", walkers?.advice ?? "loading the detector", "."),
      primary("Use this calibration", use, !walkers?.points),
    ];
  },
  points: () => marksPanel(!axesAreShared()),
};

const pixelsOnShow = () => measure()?.clicks ?? (method() === "points" ? camera().marks.map(({ pixel }) => pixel) : []);
const markAt = (pixel, reach) => nearest(pixelsOnShow().map((each) => ({ pixel: each })), pixel, reach);

export const calibrateStep = {
  name: "Calibrate",
  grid: true,
  ruler: true,
  top: axesAreShared,
  job: () => (method() === "walkers" ? "walkers" : null),
  onGround: drawBorrowable,
  submit: () => method() === "rectangle" && rectangleIsReady() && useRectangle(),

  hint() {
    if (method() === "points") return store.place.adding && `Click ${store.place.adding.title ?? "the new point"}`;
    return measure()?.clicks.length < CLICKS[method()] && `Click ${method() === "span" ? "end" : "corner"} ${measure().clicks.length + 1} of ${CLICKS[method()]}`;
  },

  panel: (next) => [
    h("h2", {}, "Calibrate"),
    h("div.tools", { hidden: axesAreShared() }, Object.entries(METHODS).map(([key, text]) => button(text, () => choose(key), { "aria-pressed": key === method() }))),
    PANELS[method()](camera()),
    method() === "points" && primary("Next: draw", next, !fit()),
    findings((each) => method() === "points" && camera().marks.length > 0 && each.step === "calibrate" && (each.camera ?? camera().id) === camera().id),
  ],

  tap(pixel, reach, touch) {
    if (distance(pixel, inPicture(pixel)) > reach || markAt(pixel, reach / 2)) return;
    if (method() === "points") tapMark(pixel, touch);
    else if (measure()?.clicks.length < CLICKS[method()]) {
      edit(() => {
        camera().image_size = imageSize();
        measure().clicks.push(inPicture(pixel));
      });
    }
  },

  grab(pixel, reach) {
    const [from, key] = [markAt(pixel, reach)?.pixel, Symbol()];
    let at = from;
    return from && { from, drag: (to) => edit((draft) => movePixel(draft, at, (at = inPicture(to))), key) };
  },

  overlay(view) {
    const pixels = pixelsOnShow();
    if (measure()) path(view, pixels.length === 4 ? closed(pixels) : pixels, COLOURS.kerb);
    pixels.forEach((pixel, index) => {
      const { text, wrong } = measure() ? {} : verdict(index);
      const colour = wrong ? COLOURS.fault : COLOURS.kerb;
      dot(view, pixel, colour, 7, true);
      dot(view, pixel, colour, 1);
      label(view, pixel, `${index + 1}${text ? ` · ${text}` : ""}`, colour, 11);
    });
    if (method() === "walkers") for (const box of store.still.walkers?.boxes ?? []) drawBox(view, corners(box), COLOURS.person);
  },
};
