// A JupyterLab extension for the moments at which no widget of ours is on the page to act.
// It imports nothing, so it needs no build step.
(() => {
  const RUN_ALL = ["notebook:run-all-cells", "notebook:restart-run-all"];

  const isLesson = (panel) =>
    panel?.content?.widgets?.some((cell) => cell.model?.sharedModel.getSource().includes("dynseg_lab"));

  // Run All goes to the foot of the page. Stay with the reader, and bring the next figure into view.
  function keepPlace(notebook, run) {
    const { top } = notebook.node.getBoundingClientRect();
    const ahead = (cell) => cell.model.type === "code" && cell.node.getBoundingClientRect().bottom > top;
    const cell = notebook.widgets.find(ahead);
    if (!cell) return;
    const following = new AbortController();
    const { signal } = following;
    const show = () => {
      if (cell.isDisposed) return;
      notebook.activeCellIndex = notebook.widgets.indexOf(cell);
      const figure = cell.node.querySelector(".jp-OutputArea-child:last-child");
      (figure ?? cell.node).scrollIntoView({ block: "nearest" });
    };
    // A figure takes a while to come, and then it grows. The reader's first move ends the following.
    const timer = setInterval(show, 200);
    signal.onabort = () => clearInterval(timer);
    for (const type of ["wheel", "pointerdown", "keydown"]) {
      const move = ({ target }) => target.closest?.(".jp-Dialog") || following.abort();
      addEventListener(type, move, { capture: true, passive: true, signal });
    }
    run.finally(() => setTimeout(() => following.abort(), 5000));
    show();
  }

  // A saved lesson refers to widgets in a kernel that has ended since.
  function explainLostFigures(app) {
    const panel = app.shell.currentWidget;
    const outputs = panel?.node.querySelectorAll(".jp-OutputArea-output.jupyter-widgets:not(:has(*))") ?? [];
    for (const output of outputs) {
      if (!output.textContent.includes("model not found") || !isLesson(panel)) continue;
      output.innerHTML = `<p role="status" style="margin: 8px 0">
        This figure is no longer connected to Python. Choose Run ▸ Run All Cells, or press
        <button class="jp-mod-styled jp-mod-accept">Run the lesson</button></p>`;
      output.querySelector("button").onclick = () => app.commands.execute(RUN_ALL[0]);
    }
  }

  // After a reload ipywidgets waits 2 s by the clock for each model, and then gives up without a last look. A slow
  // machine spends that long making the very models that it waits for. So look once more.
  // This rests on the renderer's `manager` setter, and does nothing without it.
  const patient = new WeakSet();
  function lookAgainForModels(panel) {
    const mimeType = "application/vnd.jupyter.widget-view+json";
    const renderer = panel?.content?.rendermime?.getFactory(mimeType)?.createRenderer({ mimeType });
    const prototype = renderer && Object.getPrototypeOf(renderer);
    const setManager = prototype && Object.getOwnPropertyDescriptor(prototype, "manager")?.set;
    renderer?.dispose();
    if (!setManager || patient.has(prototype)) return;
    patient.add(prototype);
    Object.defineProperty(prototype, "manager", {
      set(manager) {
        if (!patient.has(manager)) {
          patient.add(manager);
          const ask = manager.get_model.bind(manager);
          const worthAsking = (id) => manager.has_model(id) || !manager.restoredStatus;
          manager.get_model = (id) => ask(id).catch((error) => (worthAsking(id) ? ask(id) : Promise.reject(error)));
        }
        setManager.call(this, manager);
      },
    });
  }

  function activate(app) {
    app.shell.currentChanged?.connect((_, { newValue }) => lookAgainForModels(newValue));
    app.commands.commandExecuted.connect((_, { id, result }) => {
      const panel = app.shell.currentWidget;
      if (RUN_ALL.includes(id) && isLesson(panel)) keepPlace(panel.content, result);
    });
    setInterval(() => explainLostFigures(app), 300);
  }

  // JupyterLab loads an extension as a module federation container, which is these two functions.
  const plugin = { id: "dynseg-lab:lessons", autoStart: true, activate };
  (window._JUPYTERLAB ??= {})["dynseg-lab"] = {
    init: async () => {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
