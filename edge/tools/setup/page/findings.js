// The server's errors and warnings, with the page's own names for what they are about.

import { h, note } from "./dom.js";
import { shapes, title } from "./shapes.js";
import { measured, store } from "./store.js";

const pointName = (index) => `point ${store.draft.calibration.points.indexOf(measured()[index]) + 1}`;

function subject([section, index, key, number]) {
  if (section === "calibration") return index === "points" && key !== undefined ? `Calibration, ${pointName(key)}` : "Calibration";
  const shape = shapes().find((each) => each.kind === section && (section === "area" || each.index === index));
  if (!shape) return section === "site" ? "Site name" : [section, index].filter((part) => part !== undefined).join(".");
  return title(shape) + (key === "kerbs" ? (number === undefined ? ", kerbs" : `, kerb ${number + 1}`) : "");
}

export function findings(wanted = () => true) {
  const { errors, warnings } = store.server.review;
  const few = measured().length < 4;
  const worded = (kind) => ({ at, message }) => {
    const text = few && at[0] === "calibration" ? "needs four points or more" : message;
    return note(kind, h("b", {}, subject(at)), ": ", text.replace(/points\[(\d+)\]/g, (_, index) => pointName(index)), ".");
  };
  const shown = (list) => list.filter(({ at }, index) => wanted(at[0]) && !(few && index && at[0] === "calibration" && list[index - 1].at[0] === at[0]));
  return [...shown(errors).map(worded("bad")), ...shown(warnings).map(worded("warn"))];
}
