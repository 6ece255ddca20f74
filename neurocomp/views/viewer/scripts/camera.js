// Which piece of the diagram is in sight: pan, zoom and gliding to a place.

const LEGIBLE_SCALE = 0.85;
const SMALLEST_LEGIBLE_SCALE = 0.7;
const LARGEST_FITTED_SCALE = 1.3;
const LARGEST_SCALE = 6;
const GLIDE_MILLISECONDS = 180;
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

/** The place nearest to `middle` for the middle of a window that is to stay within a stretch. */
function within(middle, start, length, window) {
  return window < length ? clamp(middle, start + window / 2, start + length - window / 2) : start + length / 2;
}

class Camera {
  /** `onSteer` is called when the user moves the camera, and `onTap` with the element under a click that is no drag. */
  constructor(frame, { onSteer, onTap }) {
    this.frame = frame;
    this.svg = frame.querySelector("svg");
    const { width, height } = this.svg.viewBox.baseVal;
    this.whole = { x: 0, y: 0, width, height };
    this.onSteer = onSteer;
    this.view = this.goal = this.framing(this.whole);
    this.listenToPointers(onTap);
    frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    new ResizeObserver(() => this.show()).observe(frame);
  }

  /** A view is the point of the diagram at the middle of the frame, and pixels to a unit. */
  framing(box) {
    const fitting = Math.min(this.frame.clientWidth / box.width, this.frame.clientHeight / box.height);
    const scale = clamp(fitting, 0.001, LARGEST_FITTED_SCALE);
    return { x: box.x + box.width / 2, y: box.y + box.height / 2, scale };
  }

  fit() {
    this.onSteer();
    this.glide(this.framing(this.whole));
  }

  /** Shows the first of the boxes that can be read whole, or else as much of the last as can, around the `foci`. */
  follow(boxes, foci = []) {
    const whole = boxes.map((box) => this.framing(box)).find((view) => view.scale >= SMALLEST_LEGIBLE_SCALE);
    if (whole) return this.glide(whole);
    const band = boxes.at(-1);
    const focus = foci.length && this.focusAmong(foci);
    const along = (start, length, pixels) => {
      const window = pixels / LEGIBLE_SCALE;
      const middle = focus ? focus[start] + focus[length] / 2 : this.goal[start];
      if (band[length] > window) return within(middle, band[start], band[length], window);
      // Spare room goes to the bands before this one, whose latches it reads.
      return within(band[start] + band[length] - window / 2, 0, this.whole[length], window);
    };
    const [x, y] = [along("x", "width", this.frame.clientWidth), along("y", "height", this.frame.clientHeight)];
    this.glide({ x, y, scale: LEGIBLE_SCALE });
  }

  /** All of them if they fit in the frame, and otherwise the one that takes the least travel. */
  focusAmong(foci) {
    const all = around(foci);
    if (this.framing(grown(all, 30)).scale >= LEGIBLE_SCALE) return all;
    const travel = ({ x, y }) => Math.hypot(x - this.goal.x, y - this.goal.y);
    return foci.reduce((nearest, box) => (travel(box) < travel(nearest) ? box : nearest));
  }

  centre(box) {
    this.onSteer();
    const scale = Math.max(this.goal.scale, 1);
    const { x, y } = this.framing(box);
    this.glide({
      x: within(x, 0, this.whole.width, this.frame.clientWidth / scale),
      y: within(y, 0, this.whole.height, this.frame.clientHeight / scale),
      scale,
    });
  }

  pan(dx, dy) {
    const { x, y, scale } = this.view;
    this.steer({ x: x + dx / scale, y: y + dy / scale, scale });
  }

  /** The point at this offset from the middle of the frame stays where it is. */
  zoom(factor, dx = 0, dy = 0) {
    const { x, y, scale } = this.view;
    const next = clamp(scale * factor, this.framing(this.whole).scale / 2, LARGEST_SCALE);
    this.steer({ x: x + dx / scale - dx / next, y: y + dy / scale - dy / next, scale: next });
  }

  steer({ x, y, scale }) {
    this.onSteer();
    this.goal = { x: clamp(x, 0, this.whole.width), y: clamp(y, 0, this.whole.height), scale };
    this.arrive();
  }

  glide(goal) {
    this.goal = goal;
    if (STILL.matches) return this.arrive();
    if (this.isGliding) return;
    this.isGliding = true;
    let before = performance.now();
    const step = (now) => {
      const share = 1 - Math.exp(-Math.max(now - before, 0) / GLIDE_MILLISECONDS);
      const [view, to] = [this.view, this.goal];
      const towards = (key) => view[key] + (to[key] - view[key]) * share;
      before = now;
      this.view = { x: towards("x"), y: towards("y"), scale: towards("scale") };
      this.isGliding = Math.hypot(to.x - view.x, to.y - view.y, 500 * (to.scale - view.scale)) > 1;
      if (!this.isGliding) return this.arrive();
      this.show();
      requestAnimationFrame(step);
    };
    requestAnimationFrame(step);
  }

  arrive() {
    this.view = this.goal;
    this.show();
  }

  show() {
    const { x, y, scale } = this.view;
    const [width, height] = [this.frame.clientWidth / scale, this.frame.clientHeight / scale];
    this.svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  }

  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad comes as small turns of the wheel with Ctrl held.
    this.zoomAt(Math.exp(-clamp(pixels * (event.ctrlKey ? 5 : 1), -200, 200) / 500), event);
  }

  zoomAt(factor, { clientX, clientY }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    this.zoom(factor, clientX - left - width / 2, clientY - top - height / 2);
  }

  listenToPointers(onTap) {
    const pointers = new Map();
    const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    let tapped = null;
    this.frame.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      tapped = pointers.size ? null : event.target;
      pointers.set(event.pointerId, event);
      this.frame.setPointerCapture(event.pointerId);
    });
    this.frame.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before || (tapped && distance(before, event) < 4)) return;
      const other = [...pointers.values()].find((each) => each !== before);
      if (other) this.zoomAt(distance(event, other) / (distance(before, other) || 1), other);
      else this.pan(before.clientX - event.clientX, before.clientY - event.clientY);
      tapped = null;
      pointers.set(event.pointerId, event);
    });
    this.frame.addEventListener("pointerup", (event) => pointers.delete(event.pointerId) && tapped && onTap(tapped));
    this.frame.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  }
}
