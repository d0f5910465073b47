// A canvas to write on with a mouse, finger or stylus. It also shows the ink of a hardware pen.

const SCREEN_PEN = "screen";
const PX_PER_MM = 8;
const MAX_STROKES = 400;
const MARGIN_PX = 32;
const DOT_MM = 5; // a stroke smaller than this may be a late dot, and leaves the old ink in place

export class Pad {
  #canvas;
  #penstream;
  #pen; // whose ink is shown
  #strokes = new Map(); // by the daemon's numbers: { points, isDry }
  #wet = []; // points under the pointer, drawn without waiting for the daemon
  #pointer;
  #highlights = [];
  #frame;

  constructor(canvas, penstream) {
    this.#canvas = canvas;
    this.#penstream = penstream;
    canvas.style.touchAction = "none";
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event, event.getCoalescedEvents?.()));
    canvas.addEventListener("lostpointercapture", (event) => this.#lift(event));
    penstream.on("ink", (message) => this.#take(message));
    penstream.on("final", () => this.#strokes.forEach((stroke) => (stroke.isDry = stroke.isLifted)));
    penstream.on("online", () => this.wipe());
    penstream.on("clear", () => this.wipe());
    new ResizeObserver(() => this.#redraw()).observe(canvas);
  }

  wipe() {
    this.#strokes.clear();
    this.#wet = [];
    this.highlight([]);
  }

  /** Colour parts of the ink: a list of { pen, ranges, colour }. */
  highlight(highlights) {
    this.#highlights = highlights;
    this.#redraw();
  }

  #press(event) {
    event.preventDefault(); // the field keeps the focus
    if (event.button !== 0 || this.#pointer !== undefined) return;
    this.#pointer = event.pointerId;
    this.#canvas.setPointerCapture(event.pointerId);
    this.#showPen(SCREEN_PEN);
    this.#wet.push([]);
    this.#move(event);
  }

  #move(event, coalesced) {
    if (event.pointerId !== this.#pointer) return;
    const { left, top } = this.#canvas.getBoundingClientRect();
    const points = (coalesced?.length ? coalesced : [event]).map((each) => [
      performance.timeOrigin + each.timeStamp,
      (each.clientX - left) / PX_PER_MM,
      (each.clientY - top) / PX_PER_MM,
      each.pressure || 0.5,
    ]);
    this.#wet.at(-1)?.push(...points);
    this.#penstream.send({ op: "ink", points, lift: false });
    this.#redraw();
  }

  #lift(event) {
    if (event.pointerId !== this.#pointer) return;
    this.#pointer = undefined;
    this.#penstream.send({ op: "ink", points: [], lift: true });
  }

  #showPen(pen) {
    if (pen !== this.#pen) this.wipe();
    this.#pen = pen;
  }

  #take({ pen, stroke: number, first, points, lifted }) {
    if (first === 0) {
      this.#showPen(pen);
      this.#strokes.set(number, { points: [] });
    }
    const stroke = pen === this.#pen && this.#strokes.get(number);
    if (!stroke) return;
    stroke.points.push(...points);
    stroke.isLifted = lifted;
    if (lifted && pen === SCREEN_PEN) this.#wet.shift();
    if (lifted) this.#makeRoomFor(stroke);
    this.#redraw();
  }

  /** Writing over finished words wipes them off the pad. */
  #makeRoomFor(stroke) {
    const box = boxOf(stroke.points);
    const dry = [...this.#strokes].filter(([, each]) => each.isDry);
    const isLarge = Math.max(box.right - box.left, box.bottom - box.top) > DOT_MM;
    if (isLarge && dry.some(([, each]) => overlap(box, boxOf(each.points)))) {
      for (const [number] of dry) this.#strokes.delete(number);
    }
    if (this.#strokes.size > MAX_STROKES) this.#strokes.delete(this.#strokes.keys().next().value);
  }

  #redraw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      this.#draw();
    });
  }

  #draw() {
    const canvas = this.#canvas;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const strokes = [...this.#strokes.values()].map((stroke) => stroke.points);
    canvas.classList.toggle("blank", !strokes.length && !this.#wet.length);
    const { scale, x, y } = this.#pen === SCREEN_PEN ? { scale: PX_PER_MM, x: 0, y: 0 } : this.#fit(strokes);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineCap = context.lineJoin = "round";
    const line = (points, colour, width) => {
      context.beginPath();
      for (const [, xMm, yMm] of [...points.slice(0, 1), ...points]) context.lineTo(x + xMm * scale, y + yMm * scale);
      if (points.length) context.lineTo(x + points.at(-1)[1] * scale + 0.01, y + points.at(-1)[2] * scale);
      Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
    };
    for (const points of [...strokes, ...this.#wet]) line(points, getComputedStyle(canvas).color, 4);
    for (const { pen, ranges, colour } of this.#highlights) {
      for (const [number, first, last] of pen === this.#pen ? ranges : []) {
        line(this.#strokes.get(number)?.points.slice(Math.max(first - 1, 0), last + 1) ?? [], colour, 7);
      }
    }
  }

  /** A hardware pen's paper has no place on the screen, so its ink is centred and made to fit. */
  #fit(strokes) {
    const { left, top, right, bottom } = boxOf(strokes.flat());
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const room = (px, mm) => (px - 2 * MARGIN_PX) / Math.max(mm, 1);
    const scale = Math.min(2 * PX_PER_MM, room(width, right - left), room(height, bottom - top));
    return { scale, x: (width - (left + right) * scale) / 2, y: (height - (top + bottom) * scale) / 2 };
  }
}

function boxOf(points) {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [, x, y] of points) {
    [box.left, box.right] = [Math.min(box.left, x), Math.max(box.right, x)];
    [box.top, box.bottom] = [Math.min(box.top, y), Math.max(box.bottom, y)];
  }
  return box;
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
