// A canvas that pans and zooms by mouse, wheel and touch, and tells a tap from a drag.

import { between, distance } from "./camera.js";

const TAP_PX = 6;
const MOST_ZOOM = 24;

export class Viewport {
  // `client` has extent() and draw(viewport), and may have tap(point, reach, byTouch) and grab(point, reach),
  // which gives {from, drag(point)} for whatever lies there.
  constructor(canvas, client) {
    Object.assign(this, { canvas, client, context: canvas.getContext("2d"), cursor: null, pointers: new Map() });
    this.fit();
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.release(event);
    canvas.onpointerleave = (event) => {
      if (event.pointerType === "mouse") this.cursor = null;
      this.redraw();
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.max(-120, Math.min(120, event.deltaY * (event.deltaMode ? 30 : 1))) / 400), this.spot(event));
    }, { passive: false });
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  fit() {
    this.zoom = 1;
    this.centre = [0.5, 0.5]; // as shares of the extent
    this.redraw();
  }

  measure() {
    const [left, top, right, bottom] = this.client.extent();
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.span = [right - left, bottom - top];
    this.scale = this.zoom * Math.min(this.size[0] / this.span[0], this.size[1] / this.span[1]);
    this.origin = [left, top].map((low, axis) => this.size[axis] / 2 - (low + this.centre[axis] * this.span[axis]) * this.scale);
  }

  toScreen = (point) => point && point.map((value, axis) => this.origin[axis] + value * this.scale);
  toWorld = (spot) => spot.map((value, axis) => (value - this.origin[axis]) / this.scale);

  get dragging() {
    return this.pointers.size > 0 && this.gesture.moved;
  }

  spot(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  pan(from, to) {
    const moved = (share, axis) => share - (to[axis] - from[axis]) / this.scale / this.span[axis];
    this.centre = this.zoom === 1 ? [0.5, 0.5] : this.centre.map((share, axis) => Math.max(0, Math.min(1, moved(share, axis))));
    this.measure();
    this.redraw();
  }

  zoomBy(factor, spot = this.size.map((side) => side / 2), from = spot) {
    const held = this.toWorld(from);
    this.zoom = Math.max(1, Math.min(MOST_ZOOM, this.zoom * factor));
    this.measure();
    this.pan(this.toScreen(held), spot);
  }

  press(event) {
    if (event.button) return;
    this.measure();
    this.canvas.setPointerCapture(event.pointerId);
    const spot = this.spot(event);
    this.pointers.set(event.pointerId, spot);
    const alone = this.pointers.size === 1;
    const reach = (event.pointerType === "mouse" ? 10 : 20) / this.scale;
    const held = alone && this.client.grab?.(this.toWorld(spot), reach);
    // What is held moves by as much as the finger does, and does not jump under it.
    const offset = held && this.toWorld(spot).map((value, axis) => held.from[axis] - value);
    this.gesture = { start: spot, moved: !alone, reach, held, offset };
  }

  move(event) {
    const [spot, last] = [this.spot(event), this.pointers.get(event.pointerId)];
    this.measure();
    this.cursor = this.toWorld(spot);
    this.redraw();
    if (!last || !(this.gesture.moved ||= distance(spot, this.gesture.start) > TAP_PX)) return;
    this.pointers.set(event.pointerId, spot);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) this.zoomBy(distance(spot, other) / Math.max(distance(last, other), 1), between(spot, other), between(last, other));
    else if (this.gesture.held) this.gesture.held.drag(this.cursor.map((value, axis) => value + this.gesture.offset[axis]));
    else this.pan(last, spot);
  }

  release(event) {
    if (!this.pointers.delete(event.pointerId) || this.gesture.moved || event.type !== "pointerup") return;
    this.cursor = this.toWorld(this.spot(event));
    this.client.tap?.(this.cursor, this.gesture.reach, event.pointerType !== "mouse");
    this.redraw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.measure();
      if (!this.size[0]) return;
      const { canvas, context } = this;
      const [width, height] = this.size.map((side) => Math.round(side * devicePixelRatio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      context.clearRect(0, 0, ...this.size);
      this.labels = [];
      this.client.draw(this);
    });
  }
}
