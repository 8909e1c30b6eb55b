// What it takes for BokehJS to paint 60 frames a second inside JupyterLab. All of it rests on internals.

// Each paint rewrites every renderer's style sheet and then reads styles back, so the browser restyles the
// page many times a frame. We use no --bk-* variables, and a sheet that has not changed can stay.
function avoidRestyling(Bokeh) {
  Bokeh.require("core/visuals/visual").VisualProperties.prototype._get_css_value = () => "";
  const sheet = Bokeh.require("core/dom").InlineStyleSheet?.prototype ?? {};
  const update = sheet._update;
  sheet._update = function (css) {
    if (css !== this.css) update.call(this, css);
  };
}

// Paints plots as soon as their data is set. Left alone they wait for up to two screen refreshes, which
// merges frames.
class Painter {
  constructor(painted) {
    Object.assign(this, { painted, pending: 0, sameLayout: false });
  }

  adopt(view) {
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
      return new Promise((resolve) => setTimeout(resolve)).then(paint);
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
