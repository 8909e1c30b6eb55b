// What a view needs in JupyterLab or Voilà, where a kernel is behind it.

function loadBokeh(model, { library, version }) {
  const loading = (globalThis.dynsegBokeh ??= {});
  return (loading[version] ??= model.widget_manager.get_model(library).then((carrier) => {
    new Function(new TextDecoder().decode(carrier.get("code"))).call(globalThis);
    adaptBokeh(globalThis.Bokeh[version]);
    return globalThis.Bokeh[version];
  }, (error) => {
    delete loading[version];
    throw error;
  }));
}

// JupyterLab binds the arrow keys on whatever has the focus, unless that very element opts out. It opts out
// of these keys only, so that Shift+Enter still runs the cell.
function keepKeysForControls() {
  if (globalThis.dynsegKeepsKeys) return;
  globalThis.dynsegKeepsKeys = true;
  const ours = (target) => target.closest?.(".dynseg-panel, .dynseg-view");
  addEventListener("keydown", ({ target, key }) => {
    if (ours(target)) target.toggleAttribute("data-lm-suppress-shortcuts", /^(Arrow.*|Home|End| )$/.test(key));
  }, { capture: true });
  // A click on the track of an ipywidgets slider leaves the focus elsewhere.
  addEventListener("click", ({ target }) => {
    const slider = ours(target) && target.closest(".noUi-target");
    if (slider) (target.closest(".noUi-handle") ?? slider.querySelector(".noUi-handle")).focus();
  }, { capture: true });
}

// Binder ends idle kernels, and the controls of a panel would go on moving as if nothing had happened.
function watchKernel(model, el) {
  const first = model.widget_manager.kernel;
  let restarted = false;
  const noteRestart = (_, status) => (restarted ||= status.endsWith("restarting"));
  first?.statusChanged?.connect(noteRestart);
  const notice = Object.assign(document.createElement("div"), { className: "dynseg-notice", role: "status" });
  const remedy = document.body.dataset.voila ? "Reload the page" : "Choose Run ▸ Run All Cells";
  notice.textContent = `Python has stopped, so these controls do nothing. ${remedy} to start it again.`;
  const timer = setInterval(() => {
    const kernel = model.widget_manager.kernel;
    const lost = kernel?.id !== first?.id || kernel?.status === "dead" || kernel?.connectionStatus === "disconnected";
    const panel = el.closest(".dynseg-panel");
    if (!lost && !restarted) notice.remove();
    else if (panel && !panel.querySelector(".dynseg-notice")) panel.prepend(notice);
  }, 1000);
  return () => {
    clearInterval(timer);
    first?.statusChanged?.disconnect(noteRestart);
  };
}

async function render({ model, el }) {
  keepKeysForControls();
  const undo = [mount(model, el, await loadBokeh(model, model.get("setup")[1])), watchKernel(model, el)];
  return () => undo.forEach((step) => step());
}
