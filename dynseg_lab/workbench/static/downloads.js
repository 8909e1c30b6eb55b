// Files come from the kernel piece by piece, so this works on any server, and under Voilà.

function render({ model, el }) {
  el.classList.add("bench-downloads");
  const waiting = new Map();
  model.on("msg:custom", ({ ticket, error }, buffers) => {
    const { resolve, reject } = waiting.get(ticket) ?? {};
    waiting.delete(ticket);
    if (error || !buffers[0].byteLength) reject?.(new Error(error ?? "The file has changed. Export again."));
    else resolve?.(buffers[0]);
  });

  async function save({ label, name, key, size }, button) {
    const pieces = [];
    for (let offset = 0; offset < size; offset += pieces.at(-1).byteLength) {
      button.textContent = `${label} ${Math.floor((100 * offset) / size)}%`;
      const ticket = Math.random();
      const piece = new Promise((resolve, reject) => waiting.set(ticket, { resolve, reject }));
      model.send({ ticket, key, offset });
      pieces.push(await piece);
    }
    const href = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  function show() {
    el.replaceChildren(...model.get("files").map((file) => {
      const button = document.createElement("button");
      button.className = "jupyter-widgets jupyter-button";
      const label = (button.textContent = model.get("stale") ? `${file.label} (old)` : file.label);
      button.title = `Download ${file.name} (${Math.ceil(file.size / 1000).toLocaleString()} kB)`;
      button.onclick = async () => {
        button.disabled = true;
        button.textContent = await save(file, button).then(() => label, (error) => error.message);
        button.disabled = false;
      };
      return button;
    }));
  }
  model.on("change:files", show);
  model.on("change:stale", show);
  show();
}
