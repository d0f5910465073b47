// A page's connection to the pen. `bind` makes the inputs of a form take handwriting.

const RETRY_MS = 500;

/** Dispatches each message as an event of its kind, and also "state" and "clear". */
export class Penstream extends EventTarget {
  #name = crypto.randomUUID(); // by which the daemon knows this page again after a restart
  #socket;
  #focus;
  #pens = new Map();
  #isOnline = false;
  #owesClear = false;
  #idleMs = 60_000;
  #idleTimer;

  constructor() {
    super();
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    if (token) {
      localStorage.setItem("penstream-token", token);
      history.replaceState(null, "", location.pathname + location.search);
    }
    for (const type of ["pointerdown", "keydown", "input"]) addEventListener(type, () => this.#stayAwake());
    addEventListener("focus", () => this.#focus && this.send(this.#focus)); // take the pen from another tab
    this.#connect();
  }

  /** "ready", "no-pen" (a configured pen is absent), "muted", "offline" or "no-token". */
  get state() {
    const pens = [...this.#pens.values()];
    if (!localStorage.getItem("penstream-token")) return "no-token";
    if (!this.#isOnline) return "offline";
    if (pens.some((pen) => pen.muted)) return "muted";
    return pens.some((pen) => pen.state !== "connected") ? "no-pen" : "ready";
  }

  on(kind, listener) {
    this.addEventListener(kind, (event) => listener(event.detail));
  }

  /** What is written from now on belongs to `context`, and is read with these hints. */
  focus(context, hints) {
    this.#focus = { op: "focus", context, ...hints };
    this.send(this.#focus);
  }

  /** Forget the visitor, on the page and in the daemon. */
  clear() {
    clearTimeout(this.#idleTimer);
    this.#owesClear = !this.send({ op: "clear" });
    this.#emit("clear");
  }

  send(message) {
    const isOpen = this.#socket.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(JSON.stringify(message));
    return isOpen;
  }

  #connect() {
    const token = encodeURIComponent(localStorage.getItem("penstream-token"));
    this.#socket = new WebSocket(`ws://${location.host}/penstream/socket?token=${token}&page=${this.#name}`);
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => {
      this.#receive({ kind: "offline" });
      setTimeout(() => this.#connect(), RETRY_MS);
    };
  }

  #receive(message) {
    switch (message.kind) {
      case "hello":
        this.#idleMs = 1000 * message.idle_s;
        break;
      case "online":
        if (this.#owesClear) this.#owesClear = !this.send({ op: "clear" });
        if (this.#focus) this.send(this.#focus);
      // falls through
      case "offline":
        this.#isOnline = message.kind === "online";
        this.#pens.clear();
        this.#emit("state");
        break;
      case "status":
        this.#pens.set(message.pen, message);
        this.#emit("state");
        break;
      case "ink":
        if (!message.lifted) this.#stayAwake();
        break;
      case "error":
        console.error(`penstream: ${message.error}`);
    }
    this.#emit(message.kind, message);
  }

  #stayAwake() {
    clearTimeout(this.#idleTimer);
    if (this.#idleMs) this.#idleTimer = setTimeout(() => this.clear(), this.#idleMs);
  }

  #emit(kind, detail) {
    this.dispatchEvent(new CustomEvent(kind, { detail }));
  }
}

/** The words written under one context, in order, with partials, revisions and choices applied. */
export class Words {
  context = crypto.randomUUID();
  #words = new Map();

  /** Calls `changed` with each message that changes the `Words` that `find` gives for its context. */
  static follow(penstream, find, changed) {
    for (const kind of ["partial", "final", "revision", "cancel"]) {
      penstream.on(kind, (message) => find(message.context)?.take(message) && changed(message));
    }
  }

  get all() {
    return [...this.#words.values()];
  }

  get(message) {
    return this.#words.get(keyOf(message));
  }

  take(message) {
    const known = this.get(message);
    if (known?.isChosen || (message.kind === "revision" && !known)) return false;
    if (message.kind === "cancel") this.#words.delete(keyOf(message));
    else this.#words.set(keyOf(message), message);
    return true;
  }

  /** No later reading replaces the writer's choice. An empty text deletes the word. */
  choose(word, text) {
    const graphemes = text === word.text ? word.graphemes : [];
    this.#words.set(keyOf(word), { ...word, kind: "final", text, graphemes, isChosen: true });
  }
}

function keyOf({ run, pen, segment }) {
  return `${run}/${pen}/${segment}`;
}

/** Inputs with `data-pen` take handwriting while they have the focus. */
export function bind(form, penstream = new Penstream()) {
  const inputs = [...form.querySelectorAll("[data-pen]")];
  const entries = new Map(); // for each input: its words, the value before them, and the value that we gave it
  const inputOf = (context) => inputs.find((input) => entries.get(input)?.words.context === context);

  function focus(input) {
    if (entries.get(input)?.value !== input.value) {
      entries.set(input, { words: new Words(), before: input.value, value: input.value });
      delete input.dataset.penMatch;
    }
    const isPrivate = input.type === "password" || "penPrivate" in input.dataset;
    penstream.focus(entries.get(input).words.context, {
      lang: input.dataset.pen || null,
      lexicon: input.dataset.penLexicon,
      charset: input.dataset.penCharset,
      single: "penSingle" in input.dataset,
      private: isPrivate,
    });
    for (const each of inputs) each.classList.toggle("pen-target", each === input);
  }

  function show({ context }) {
    const input = inputOf(context);
    const entry = entries.get(input);
    if (input.value !== entry.value) return; // it holds someone else's text now
    const words = entry.words.all;
    if (input.dataset.penLexicon) {
      const last = words.at(-1);
      input.value = last?.text ?? "";
      input.dataset.penMatch = !last || last.kind === "partial" ? "" : last.matched ? "yes" : "no";
    } else {
      const isSolid = input.dataset.penCharset?.includes(" ") === false || input.type === "password";
      const pieces = [entry.before.trimEnd(), ...words.map((word) => word.text)];
      input.value = pieces.filter(Boolean).join(isSolid ? "" : " ");
    }
    entry.value = input.value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  for (const input of inputs) {
    input.addEventListener("focus", () => focus(input));
    input.addEventListener("input", () => input.value !== entries.get(input)?.value && focus(input));
  }
  Words.follow(penstream, (context) => entries.get(inputOf(context))?.words, show);
  penstream.on("clear", () => {
    form.reset();
    entries.clear();
    for (const input of inputs) delete input.dataset.penMatch;
    inputs[0].focus();
    focus(inputs[0]);
  });
  focus(inputs.includes(document.activeElement) ? document.activeElement : inputs[0]);
  return penstream;
}
