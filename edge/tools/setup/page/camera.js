// The fitted camera, between the real picture's pixels and metres on the ground. Null stands for "not visible".

const MAX_DEPTH_M = 150;
export const PERSON_M = 1.7;

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const between = (a, b, share = 0.5) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
export const rounded = (point, decimals) => point && point.map((value) => Number(value.toFixed(decimals)));

export function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

function project(matrix, vector, least) {
  const [u, v, w] = matrix.map((row) => row.reduce((sum, value, index) => sum + value * vector[index], 0));
  return w > least ? [u / w, v / w] : null;
}

export class Camera {
  constructor(view) {
    Object.assign(this, view);
  }

  toPixel([x, y], z = 0) {
    return this.warp("distort", project(this.matrix, [x, y, z, 1], 0.2));
  }

  toGround(pixel) {
    const ideal = this.warp("straighten", pixel);
    return ideal && project(this.inverse, [...ideal, 1], 1 / MAX_DEPTH_M);
  }

  // The lens comes as a table of samples for each direction.
  warp(direction, pixel) {
    if (!this.lens || !pixel) return pixel;
    const { margin, [direction]: table } = this.lens;
    const [a, b] = pixel.map((value, axis) => ((value / this.size[axis] + margin) / (1 + 2 * margin)) * (table.length - 1));
    const [i, j] = [Math.floor(a), Math.floor(b)];
    const corners = [table[j]?.[i], table[j]?.[i + 1], table[j + 1]?.[i], table[j + 1]?.[i + 1]];
    if (corners.some((corner) => !corner || corner[0] === null)) return null;
    return between(between(corners[0], corners[1], a - i), between(corners[2], corners[3], a - i), b - j);
  }

  // A path on the ground, cut up so that it bends with the lens and stops at the camera.
  trace(path, z = 0, pieces = 12) {
    const steps = Array.from({ length: pieces }, (_, step) => (step + 1) / pieces);
    const points = path.flatMap((point, index) => (index ? steps.map((step) => between(path[index - 1], point, step)) : [point]));
    return points.map((point) => this.toPixel(point, z));
  }
}
