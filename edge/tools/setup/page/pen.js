// Marks of a fixed size on screen, at places in a viewport's own units. A null point breaks a path.

export const COLOURS = {
  area: "#dfe6ec", crossing: "#ffffff", kerb: "#ffe14d", waiting: "#ffe14d", zone: "#5ab8ff", line: "#ff7ac8",
  occluder: "#aa78fa", solid: "#aa78fa", ignore: "#c9a27e",
  person: "#4de3ff", hidden: "#ff9ad5", call: "#ffa51f", walk: "#3ddc84", fault: "#ff5a4d", free: "#2dbe96",
};
const CAMERAS = ["#b8c9d9", "#ffc46b", "#7fe0a8", "#ff9ad5", "#8fb0ff", "#e8ef7a", "#7fe6e6", "#d9a8ff"];
export const cameraColour = (id) => CAMERAS[id % CAMERAS.length];
export const DARK = "#0b1015";

export function path(view, points, colour, { width = 2, fill = 0, dash = [], alpha = 1 } = {}) {
  const { context } = view;
  context.beginPath();
  points.forEach((point, index) => point && context[points[index - 1] ? "lineTo" : "moveTo"](...view.toScreen(point)));
  Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: width, lineJoin: "round", lineCap: "round" });
  context.globalAlpha = fill;
  if (fill && !points.includes(null)) context.fill();
  context.globalAlpha = alpha;
  context.setLineDash(dash);
  if (width) context.stroke();
  context.setLineDash([]);
  context.globalAlpha = 1;
}

export function arrow(view, from, to, colour) {
  if (!from || !to) return;
  const heading = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const barb = (turn) => [to[0] - (9 / view.scale) * Math.cos(heading + turn), to[1] - (9 / view.scale) * Math.sin(heading + turn)];
  for (const [ink, width] of [[DARK, 5], [colour, 2.5]]) path(view, [from, to, null, barb(0.5), to, barb(-0.5)], ink, { width });
}

export function dot(view, point, colour, radius = 5, hollow = false) {
  if (!point) return;
  const { context } = view;
  context.beginPath();
  context.arc(...view.toScreen(point), radius, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: DARK, fillStyle: colour, lineWidth: hollow ? 4 : 2.5 });
  context.stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 });
  context[hollow ? "stroke" : "fill"]();
}

// Centred above the point, kept on the canvas, and stacked on any label that it would cover.
export function label(view, point, text, colour, lift = 8) {
  if (!point || !text) return;
  const { context } = view;
  context.font = "600 11px system-ui, sans-serif";
  const [[x, y], width] = [view.toScreen(point), context.measureText(text).width + 8];
  if (x < -width || x > view.size[0] + width || y > view.size[1]) return;
  const left = Math.max(0, Math.min(view.size[0] - width, x - width / 2));
  const isFree = (top) => !view.labels.some((other) => Math.abs(other.top - top) < 16 && other.left < left + width && left < other.left + other.width);
  const tops = [16, 33, 50].map((rise) => y - lift - rise).map((top) => (y < 0 ? top : Math.max(0, top)));
  const top = tops.find(isFree) ?? tops[0];
  view.labels.push({ left, top, width });
  context.fillStyle = `${colour}e0`;
  context.fillRect(left, top, width, 16);
  context.fillStyle = DARK;
  context.fillText(text, left + 4, top + 12);
}

// A walking figure, in shares of its height to the side of and along the line from feet to head.
export function figure(view, feet, head, colour) {
  const [dx, dy] = [head[0] - feet[0], head[1] - feet[1]];
  const at = ([side, up]) => [feet[0] + up * dx - side * dy, feet[1] + up * dy + side * dx];
  const height = Math.hypot(dx, dy) * view.scale;
  const limbs = [[[-0.09, 0.03], [0, 0.5], [0.09, 0.03]], [[0, 0.5], [0, 0.8]], [[-0.14, 0.5], [0, 0.8], [0.14, 0.5]]];
  for (const [ink, more] of [[DARK, 2.5], [colour, 0]]) {
    for (const limb of limbs) path(view, limb.map(at), ink, { width: height * 0.07 + more });
  }
  dot(view, at([0, 0.925]), colour, height * 0.075);
}

export const closed = (points) => [...points, points[0]];
export const corners = ([left, top, right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];
