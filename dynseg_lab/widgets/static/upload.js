// The page's half of Upload: one piece at a time, each acknowledged, well below the socket's 10 MB limit.

const PIECE = 4_000_000;

function render({ model, el }) {
  el.innerHTML = `<button class="jupyter-widgets jupyter-button"></button><input type="file" multiple hidden>
    <span role="status"></span>`;
  el.style.cssText = "color: var(--jp-ui-font-color1); font-size: var(--jp-ui-font-size1)";
  const [button, input, status] = el.children;
  button.textContent = model.get("label");
  input.accept = model.get("accept");
  button.onclick = () => input.click();

  let acknowledge = null;
  model.on("msg:custom", (reply) => acknowledge?.(reply));

  async function send(files) {
    const total = files.reduce((sum, file) => sum + file.size, 0);
    const gigabytes = (bytes) => `${(bytes / 1e9).toFixed(1)} GB`;
    if (total > model.get("limit")) {
      return `That is ${gigabytes(total)}; the limit is ${gigabytes(model.get("limit"))}. Give a path instead.`;
    }
    let sent = 0;
    for (const [number, file] of files.entries()) {
      for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE) {
        status.textContent = `${Math.floor((100 * sent) / (total || 1))}%`;
        const bytes = await file.slice(offset, offset + PIECE).arrayBuffer();
        const last = number === files.length - 1 && offset + PIECE >= file.size;
        sent += bytes.byteLength;
        const { error } = await new Promise((resolve) => {
          acknowledge = resolve;
          model.send({ name: file.name, file: number, offset, last }, undefined, [bytes]);
        });
        if (error) return error;
      }
    }
    return "";
  }

  input.onchange = async () => {
    button.disabled = true;
    status.textContent = await send([...input.files]).catch((error) => error.message);
    button.disabled = false;
    input.value = "";
  };
}
