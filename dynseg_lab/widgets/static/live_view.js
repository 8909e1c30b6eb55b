// The page's half of LiveView. The model holds entries as [revision, value]; "revisions" lists them all.

const ARRAYS = {
  uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array,
  uint32: Uint32Array, int32: Int32Array, float32: Float32Array, float64: Float64Array,
};

function decodeColumn(Bokeh, column) {
  if (Array.isArray(column)) return column.map((row) => (row?.bytes ? decodeColumn(Bokeh, row) : row));
  const { dtype, bytes, shape: [count, ...shape] } = column;
  const copy = (from, size) =>
    new ARRAYS[dtype](bytes.buffer.slice(bytes.byteOffset + from, bytes.byteOffset + from + size));
  if (shape.length === 0) return copy(0, bytes.byteLength);
  if (shape.length === 1) {
    const [whole, width] = [copy(0, bytes.byteLength), shape[0]];
    return Array.from({ length: count }, (_, row) => whole.subarray(row * width, (row + 1) * width));
  }
  const { ndarray } = Bokeh.require("core/util/ndarray");
  const size = bytes.byteLength / count;
  // Each row gets a buffer of its own: BokehJS draws an image's whole buffer.
  return Array.from({ length: count }, (_, row) => ndarray(copy(row * size, size).buffer, { dtype, shape }));
}

// `basis` is the mean image, then one image for each feature, as RGB from 0 to 255.
function toImage(Bokeh, features, [mean, ...basis], shape) {
  const sum = mean.slice();
  for (let k = 0; k < features.length; k++) {
    const [weight, image] = [features[k], basis[k]];
    for (let i = 0; i < sum.length; i++) sum[i] += weight * image[i];
  }
  const pixels = new Uint8ClampedArray((sum.length / 3) * 4).fill(255);
  for (let i = 0, at = 0; i < sum.length; i += 3, at += 4) {
    pixels[at] = sum[i];
    pixels[at + 1] = sum[i + 1];
    pixels[at + 2] = sum[i + 2];
  }
  return Bokeh.require("core/util/ndarray").ndarray(pixels.buffer, { dtype: "uint32", shape });
}

class Scene {
  constructor(model, el, Bokeh) {
    Object.assign(this, { model, el, Bokeh, visible: true, queue: Promise.resolve() });
    this.player = new Player(model, (frame) => this.show(frame), () => this.views && this.visible && !this.painter.pending);
    this.painter = new Painter(() => el.dispatchEvent(new CustomEvent("painted", { detail: this.player.frame })));
    this.stage = document.createElement("div");
    this.stage.addEventListener("pointerdown", (event) => this.startDrag(event), { capture: true });
    el.append(this.player.bar, this.stage);
  }

  entry(key) {
    return this.model.get(key)?.[1];
  }

  column(key) {
    const [revision, column] = this.model.get(key);
    if (this.decoded.get(key)?.[0] !== revision) {
      this.decoded.set(key, [revision, decodeColumn(this.Bokeh, column)]);
    }
    return this.decoded.get(key)[1];
  }

  refresh() {
    return (this.queue = this.queue.then(() => this.catchUp()).catch(console.error));
  }

  async catchUp() {
    const revisions = this.model.get("revisions");
    // After lost messages (see recovery.js), wait for the rest of the state.
    const arrived = ([key, revision]) => revision === (this.model.get(key)?.[0] ?? 0);
    if (revisions === this.applied || !Object.entries(revisions).every(arrived)) return;
    if (this.applied?.document !== revisions.document) this.loadDocument();
    const stale = Object.keys(revisions).filter((key) => revisions[key] !== (this.applied[key] ?? this.unseen));
    this.applied = revisions;
    this.unseen = 0;
    const sources = new Set();
    const properties = new Map();
    for (const key of stale) {
      const [kind, id, name] = key.split(" ");
      if (kind === "source" || kind === "column") sources.add(id);
      if (kind === "property") properties.set(id, { ...properties.get(id), [name]: this.entry(key) });
    }
    const replay = stale.some((key) => key === "animation" || key.startsWith("pool"));
    if (replay) this.loadAnimation();
    this.quietly(() => {
      for (const id of sources) {
        const columns = this.entry(`source ${id}`).map((name) => [name, this.column(`column ${id} ${name}`)]);
        this.setData(id, { ...Object.fromEntries(columns), ...this.animated(id, this.player.frame) });
      }
      for (const [id, values] of properties) this.setProperties(id, values);
    });
    if (replay) this.player.load(this.entry("animation"));
    if (this.views && stale.includes("cue")) this.player.goTo(this.entry("cue"));
    this.painter.sameLayout = false;
    this.entry("listeners").forEach((listener, number) => number >= this.listening && this.listen(listener, number));
    this.listening = this.entry("listeners").length;
    if (!this.views) await this.embed(); // last, so that the first paint is already right
    for (const [id] of this.drags) this.views.find_one_by_id(id)?.el.style.setProperty("touch-action", "none");
    this.el.dataset.ready = "true";
  }

  loadDocument() {
    this.clear();
    this.doc = this.Bokeh.require("document").Document.from_json(JSON.parse(this.entry("document")));
    Object.assign(this, { applied: {}, unseen: -1, listening: 0, decoded: new Map() });
    this.seeking = new Set();
    this.drags = [];
    this.inked = [];
    const ink = this.entry("setup").ink;
    for (const model of this.doc.all_models) {
      for (const property of model) {
        const value = property.attr.endsWith("color") && !property.is_unset ? property.get_value() : null;
        if ((value?.value ?? value) === ink) this.inked.push([model, property.attr]);
      }
    }
    this.ink = null;
    this.followTheme();
  }

  async embed() {
    this.views = await this.Bokeh.embed.add_document_standalone(this.doc, this.stage);
    for (const view of this.views.all_views()) if (view.throttled_paint) this.painter.adopt(view);
  }

  followTheme() {
    const ink = getComputedStyle(this.el).color;
    if (!this.doc || !ink || ink === this.ink) return;
    this.ink = ink;
    for (const [model, name] of this.inked) model.setv({ [name]: ink });
  }

  clear() {
    this.player.load(null);
    this.tracks = [];
    this.views?.clear();
    if (this.doc) this.Bokeh.documents.splice(this.Bokeh.documents.indexOf(this.doc), 1);
    this.doc = this.views = null;
  }

  // What Python or the player changes is not reported back as the reader's doing.
  quietly(action) {
    this.quiet = true;
    try {
      action();
    } finally {
      this.quiet = false;
    }
  }

  setData(id, data) {
    this.doc.get_model_by_id(id)?.setv({ data }, { check_eq: false });
  }

  setProperties(id, values) {
    const model = this.doc.get_model_by_id(id);
    if (!model) return;
    if (Object.values(values).every((value) => value === null || typeof value !== "object")) {
      return model.setv(values);
    }
    const change = ([attr, value]) => ({ kind: "ModelChanged", model: { id }, attr, new: value });
    this.doc.apply_json_patch({ events: Object.entries(values).map(change) });
  }

  loadAnimation() {
    const { tracks = [], properties = [], seekers = [] } = this.entry("animation") ?? {};
    const decode = (column) => column && decodeColumn(this.Bokeh, column);
    this.tracks = tracks.map(({ id, pools, starts, stops, index, basis }) => ({
      basis: basis && { images: this.column(basis.key), shape: basis.shape, last: [] },
      id, starts: decode(starts), stops: decode(stops), index: decode(index),
      pools: Object.entries(pools).map(([name, key]) => [name, this.column(key)]),
    }));
    this.properties = properties.map(([id, name, values]) => [id, name, decode(values)]);
    this.seekers = new Map(seekers.map(([id, places]) => [id, decode(places)]));
    this.shown = null;
    for (const id of this.seekers.keys()) {
      if (!this.seeking.has(id)) this.onTap(id, ({ x }) => this.seek(this.seekers.get(id), x));
      this.seeking.add(id);
    }
  }

  // BokehJS reports a tap within 300 ms of another as a double tap, however far apart they are.
  onTap(id, callback) {
    for (const name of ["tap", "doubletap"]) this.onEvent(id, name, callback);
  }

  seek(places, x) {
    const nearer = (best, place, frame) => (Math.abs(place - x) < Math.abs(places[best] - x) ? frame : best);
    if (places) this.player.stopAt(places.reduce(nearer, 0));
  }

  animated(id, frame) {
    const data = {};
    for (const { starts, stops, index, pools, basis } of this.tracks.filter((track) => track.id === id)) {
      const at = Math.min(frame, starts.length - 1);
      const rows = index?.subarray(starts[at], stops[at]);
      for (const [name, pool] of pools) {
        data[name] = rows ? Array.from(rows, (row) => pool[row]) : pool.slice(starts[at], stops[at]);
        if (basis) data[name] = data[name].map((features, row) => this.image(features, basis, row));
      }
    }
    return data;
  }

  image(features, { images, shape, last }, row) {
    if (!last[row]?.features.every((value, k) => value === features[k])) {
      last[row] = { features, image: toImage(this.Bokeh, features, images, shape) };
    }
    return last[row].image;
  }

  show(frame) {
    const last = this.shown;
    const rows = ({ starts, stops, index }, at) => String(index?.subarray(starts[at], stops[at]) ?? [starts[at], stops[at]]);
    const moved = (track) => last === null || rows(track, frame) !== rows(track, last);
    this.shown = frame;
    // Measuring every axis again is a third of a paint, and data alone moves none.
    if (!this.painter.pending && !this.properties.length) this.painter.sameLayout = true;
    this.quietly(() => {
      for (const id of new Set(this.tracks.filter(moved).map((track) => track.id))) {
        this.setData(id, { ...this.doc.get_model_by_id(id)?.data, ...this.animated(id, frame) });
      }
      for (const [id, name, values] of this.properties) this.setProperties(id, { [name]: values[frame] });
    });
  }

  onEvent(id, name, callback) {
    const model = this.doc.get_model_by_id(id);
    if (!model) return;
    const callbacks = model.js_event_callbacks;
    model.js_event_callbacks = { ...callbacks, [name]: [...(callbacks[name] ?? []), { execute: callback }] };
  }

  // Not BokehJS's pan events: they never come if the reader holds still for a moment before moving.
  startDrag(down) {
    for (const [id, report] of this.views && down.button === 0 ? this.drags : []) {
      const view = this.views.find_one_by_id(id);
      if (!view || !down.composedPath().includes(view.el)) continue;
      const locate = ({ clientX, clientY }) => {
        const { left, top } = view.el.getBoundingClientRect();
        return [view.frame.x_scale.invert(clientX - left), view.frame.y_scale.invert(clientY - top)];
      };
      const [number, start, held] = [Math.random(), locate(down), new AbortController()];
      let moved = false;
      const follow = (event) => {
        const last = event.type !== "pointermove";
        moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
        if (last) held.abort();
        if (moved && event.type !== "pointercancel") report(number, ...locate(event), ...start, last);
      };
      for (const type of ["pointermove", "pointerup", "pointercancel"]) {
        addEventListener(type, follow, { capture: true, signal: held.signal });
      }
    }
  }

  listen([kind, id, name], number) {
    const report = (...values) => {
      this.model.set("_gestures", { ...this.model.get("_gestures"), [number]: { at: Math.random(), values } });
      this.model.save_changes();
    };
    if (kind === "tap") this.onTap(id, ({ x, y }) => this.model.send([number, [x, y]]));
    if (kind === "drag") this.drags.push([id, report]);
    if (kind === "change") {
      const model = this.doc.get_model_by_id(id);
      const listed = (_, value) => (ArrayBuffer.isView(value) ? Array.from(value) : value);
      const copy = () => JSON.parse(JSON.stringify(model[name], listed));
      model?.properties[name].change.connect(() => this.quiet || report(copy()));
    }
  }
}

// Draws the view in `el`, and returns what removes it.
function mount(model, el, Bokeh) {
  el.classList.add("dynseg-view");
  const scene = new Scene(model, el, Bokeh);
  el.scene = scene;
  model.on("change", () => scene.refresh());
  const themes = new MutationObserver(() => scene.followTheme());
  themes.observe(document.body, { attributes: true });
  const watcher = new IntersectionObserver((entries) => {
    scene.visible = entries.at(-1).isIntersecting;
    scene.followTheme();
  });
  watcher.observe(el);
  scene.refresh();
  return () => {
    watcher.disconnect();
    themes.disconnect();
    scene.queue.then(() => scene.clear());
  };
}
