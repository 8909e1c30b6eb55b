// anywidget allows a widget 2 s to load. On a busy machine that passes, and from then on it drops every
// message from the kernel, so the figure silently stops following. Notice that, listen again and catch up.
// This rests on internals, so pyproject.toml bounds anywidget's version. Without them it does nothing.
function initialize({ model }) {
  const probe = (inner) =>
    inner?._handle_comm_msg?.({ content: { data: { method: "probe" } } })?.catch?.(() => {
      let base = Object.getPrototypeOf(inner);
      while (base?._handle_comm_msg === inner._handle_comm_msg) base = Object.getPrototypeOf(base);
      if (!base?._handle_comm_msg) return console.error("A widget has lost its kernel. Run its cell again.");
      inner._handle_comm_msg = base._handle_comm_msg;
      inner.comm?.on_msg((message) => inner._handle_comm_msg(message));
      inner.comm?.send({ method: "request_state" });
    });
  // `model` is a facade, but a listener is handed the model behind it.
  model.on("change:_probe", probe);
  model.set("_probe", Math.random());
  model.off("change:_probe", probe);
}
