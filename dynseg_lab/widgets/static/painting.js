// What it takes for BokehJS to paint 60 frames a second inside JupyterLab. All of it rests on internals, so
// pyproject.toml bounds Bokeh's version. Where an internal is missing, BokehJS is left to paint in its own way.

function hasInternals(holder, ...names) {
  const missing = names.filter((name) => typeof holder?.[name] !== "function");
  if (missing.length) console.warn(`[bokeh] This version has no ${missing}: figures may be slower.`);
  return !missing.length;
}

// Replaces a method of a BokehJS class by `replacement(original, ...arguments)`.
function override(Bokeh, module, type, name, replacement) {
  let prototype;
  try {
    prototype = Bokeh.require(module)[type].prototype;
  } catch {} // reported below
  if (!hasInternals(prototype, name)) return;
  const original = prototype[name];
  prototype[name] = function (...values) {
    return replacement.call(this, original, ...values);
  };
}

function adaptBokeh(Bokeh) {
  // Each paint rewrites every renderer's style sheet and then reads styles back, so the browser restyles the
  // page many times a frame. We use no --bk-* variables, and a sheet that has not changed can stay.
  override(Bokeh, "core/visuals/visual", "VisualProperties", "_get_css_value", () => "");
  override(Bokeh, "core/dom", "InlineStyleSheet", "_update", function (update, css) {
    if (css !== this.css) update.call(this, css);
  });
  // An axis that gets new labels keeps the views of the old ones, and removes them again the next time.
  override(Bokeh, "models/axes/axis", "AxisView", "_init_major_labels", function (build) {
    this._major_label_views?.clear();
    return build.call(this);
  });
}

// A task of its own, ahead of the kernel's further messages where the browser can arrange that.
const urgently = () =>
  globalThis.scheduler?.postTask(() => {}, { priority: "user-blocking" }) ?? new Promise((resolve) => setTimeout(resolve));

// Paints plots as soon as their data is set. Left alone they wait for up to two screen refreshes, which
// merges frames. All go in one task, or the browser would draw the page again between two of them.
class Painter {
  constructor(painted) {
    Object.assign(this, { painted, pending: 0, sameLayout: false, turn: null });
  }

  nextTurn() {
    return (this.turn ??= urgently().then(() => (this.turn = null)));
  }

  adopt(view) {
    if (!hasInternals(view, "repaint", "_invalidate_layout_if_needed")) return;
    if (!hasInternals(view.throttled_paint, "stop")) return;
    // Asked for with every label, and each answer restyles the page.
    if (view.base_font_size) Object.defineProperty(view, "base_font_size", { value: view.base_font_size });
    let request = null;
    let removed = false;
    const paint = () => {
      request = null;
      this.pending -= 1;
      if (!removed) view.repaint();
      if (this.pending) return;
      this.sameLayout = false;
      this.painted();
    };
    const schedule = () => {
      this.pending += 1;
      return this.nextTurn().then(paint);
    };
    const measure = view._invalidate_layout_if_needed;
    view._invalidate_layout_if_needed = () => (this.sameLayout && !view._needs_layout) || measure.call(view);
    const { stop } = view.throttled_paint;
    view.throttled_paint = () => (request ??= schedule());
    view.throttled_paint.stop = () => {
      removed = true;
      stop();
    };
  }
}
