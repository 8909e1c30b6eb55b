// Files come from the kernel piece by piece, so this works on any server, and under Voilà.

function render({ model, el }) {
  el.classList.add("bench-downloads");
  const waiting = new Map();
  model.on("msg:custom", (reply, buffers) => {
    const { resolve, reject } = waiting.get(reply.ticket) ?? {};
    waiting.delete(reply.ticket);
    if (reply.error) reject?.(new Error(reply.error));
    else resolve?.({ ...reply, piece: buffers[0] });
  });
  const ask = (request) => new Promise((resolve, reject) => {
    const ticket = Math.random();
    waiting.set(ticket, { resolve, reject });
    model.send({ ticket, ...request });
  });

  async function save(label, button) {
    button.textContent = `${label}…`;
    const { key, name, size } = await ask({ label });
    const pieces = [];
    for (let offset = 0; offset < size; offset += pieces.at(-1).byteLength) {
      button.textContent = `${label} ${Math.floor((100 * offset) / size)}%`;
      pieces.push((await ask({ key, offset })).piece);
      if (!pieces.at(-1)?.byteLength) throw new Error("The file has changed. Try again.");
    }
    const href = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  function show() {
    el.replaceChildren(...model.get("labels").map((label) => {
      const button = document.createElement("button");
      button.className = "jupyter-widgets jupyter-button";
      const text = (button.textContent = model.get("stale") ? `${label} (old)` : label);
      button.onclick = async () => {
        button.disabled = true;
        button.textContent = await save(label, button).then(() => text, (error) => error.message);
        button.disabled = false;
      };
      return button;
    }));
  }
  model.on("change:labels", show);
  model.on("change:stale", show);
  show();
}
