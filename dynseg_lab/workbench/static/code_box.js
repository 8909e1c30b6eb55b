function render({ model, el }) {
  el.classList.add("bench-code");
  el.innerHTML = `<pre class="mathjax_ignore tex2jax_ignore" tabindex="0"></pre>
    <button class="jupyter-widgets jupyter-button"></button>`;
  const [text, button] = el.children;
  const show = () => {
    text.textContent = model.get("code");
    button.textContent = "Copy the Python";
  };
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(model.get("code"));
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text); // plain HTTP has no clipboard
      button.textContent = "Press Ctrl+C";
    }
  };
  model.on("change:code", show);
  show();
}
