// One row for each recording or refused file. A user's text enters the page only as textContent.

function render({ model, el }) {
  el.classList.add("bench-inputs", "mathjax_ignore", "tex2jax_ignore");
  const make = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

  function row({ name, line, notes, problem, key }) {
    const item = make("div", "", problem ? "refused" : "");
    if (key) {
      const remove = item.appendChild(make("button", "×"));
      remove.title = remove.ariaLabel = `Remove ${name}`;
      remove.onclick = () => model.send({ key });
    }
    item.append(make("b", name), " ", make("span", line), ...notes.map((note) => make("div", note, "soft")));
    if (problem) item.append(make("div", problem, "bench-problem"));
    return item;
  }

  const show = () => el.replaceChildren(...model.get("rows").map(row));
  model.on("change:rows", show);
  show();
}
