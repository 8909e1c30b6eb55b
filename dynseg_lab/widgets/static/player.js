// The bar that plays, steps and scrubs. It knows frame numbers only; `show` draws one.

const ICONS = {
  play: "M4 2l10 6-10 6z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  back: "M3 3h2v10H3zM13 3v10L6 8z",
  forward: "M11 3h2v10h-2zM3 3v10l7-5z",
};
const icon = (name) => `<svg viewBox="0 0 16 16"><path d="${ICONS[name]}"/></svg>`;
const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

class Player {
  // `ready()` says whether the last frame has been painted and the next could be seen.
  constructor(model, show, ready) {
    Object.assign(this, { model, show, ready, animation: null, frame: model.get("frame"), request: null });
    this.bar = document.createElement("div");
    this.bar.className = "dynseg-player";
    this.bar.hidden = true;
    this.bar.innerHTML = `
      <button class="play" aria-label="Play"></button>
      <button class="back" aria-label="Step back" title="Step back">${icon("back")}</button>
      <button class="forward" aria-label="Step forward" title="Step forward">${icon("forward")}</button>
      <span class="label"></span><input type="range" min="0" step="1"><output></output>
      <select aria-label="Speed" title="Speed">
        ${SPEEDS.map((s) => `<option value="${s}">${s}×</option>`).join("")}
      </select>`;
    const part = (selector) => this.bar.querySelector(selector);
    [this.button, this.label, this.slider, this.caption, this.speed] =
      [".play", ".label", "input", "output", "select"].map(part);
    this.button.onclick = () => this.toggle();
    part(".back").onclick = () => this.stopAt(this.frame - 1);
    part(".forward").onclick = () => this.stopAt(this.frame + 1);
    this.slider.oninput = () => {
      if (this.request !== null) this.stopAt(this.slider.valueAsNumber);
      else this.goTo(this.slider.valueAsNumber);
    };
    this.slider.onchange = () => this.stopAt(this.frame);
    this.speed.value = model.get("speed");
    this.speed.onchange = () => {
      model.set("speed", Number(this.speed.value));
      model.save_changes();
    };
    model.on("change:speed", () => (this.speed.value = model.get("speed")));
    model.on("change:frame", () => this.goTo(model.get("frame")));
    model.on("change:playing", () => this.follow());
  }

  load(animation) {
    this.animation = animation;
    this.bar.hidden = !animation;
    if (animation) {
      this.bar.classList.toggle("still", !animation.fps);
      this.label.textContent = this.slider.ariaLabel = animation.label;
      this.slider.max = animation.length - 1;
      // Room for the longest caption, so that the slider keeps its length under the pointer.
      const captions = animation.captions ?? [this.captionOf(animation.length - 1)];
      this.caption.style.width = `${captions.reduce((most, text) => Math.max(most, text.length), 0)}ch`;
      this.goTo(this.frame, true);
    }
    this.follow();
  }

  captionOf(frame) {
    return this.animation.captions?.[frame] ?? `${frame} / ${this.animation.length - 1}`;
  }

  goTo(frame, again = false) {
    if (!this.animation) return void (this.frame = frame);
    frame = Math.max(0, Math.min(frame, this.animation.length - 1));
    if (frame === this.frame && !again) return;
    this.slider.value = this.frame = frame;
    this.caption.textContent = this.slider.ariaValueText = this.captionOf(frame);
    this.show(frame);
  }

  report(playing) {
    this.model.set("frame", this.frame);
    this.model.set("playing", playing);
    this.model.save_changes();
  }

  stopAt(frame) {
    this.goTo(frame);
    this.report(false);
  }

  toggle() {
    const start = this.request === null;
    if (start && this.frame === this.animation.length - 1) this.goTo(0);
    this.report(start);
  }

  follow() {
    const playing = Boolean(this.model.get("playing") && this.animation?.fps);
    this.button.innerHTML = icon(playing ? "pause" : "play");
    this.button.title = this.button.ariaLabel = playing ? "Pause" : "Play";
    if (!playing) this.stop();
    else if (this.request === null) this.tick(performance.now(), performance.now());
  }

  stop() {
    cancelAnimationFrame(this.request);
    this.request = null;
  }

  // A slow machine plays slower; it does not skip. Only rates beyond a screen's 60 Hz take longer strides.
  tick(now, due) {
    const { fps, length, loop } = this.animation;
    const rate = fps * this.model.get("speed");
    const stride = Math.max(1, Math.round(rate / 60));
    const period = (1000 * stride) / rate;
    if (now >= due - 4 && this.ready()) {
      if (this.frame === length - 1 && !loop) return this.report(false);
      this.goTo(this.frame === length - 1 ? 0 : this.frame + stride);
      due = Math.max(due + period, now);
    }
    this.request = requestAnimationFrame((time) => this.tick(time, due));
  }
}
