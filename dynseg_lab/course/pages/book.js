// Draws the views that widgets/snapshot.py stored, each when the reader comes near it.

const stored = (window.dynsegStored = {});
const folder = new URL(".", document.currentScript.src);
const requests = {};

function fromBase64(text) {
  const letters = atob(text);
  return new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
}

function unpack(text) {
  const stream = new Blob([fromBase64(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

// By a script element, since a page that was opened from disk may not fetch.
function load(name) {
  return (requests[name] ??= new Promise((onload, onerror) => {
    const src = new URL(`${name}.js`, folder);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  }).then(() => unpack(stored[name])));
}

async function loadState(name) {
  const arrivals = [];
  const state = JSON.parse(new TextDecoder().decode(await load(name)), (_, column) => {
    if (!column?.dtype || !column.bytes) return column;
    const { file, inline } = column.bytes;
    const arrival = file ? load(file) : Promise.resolve(fromBase64(inline).buffer);
    arrivals.push(arrival.then((buffer) => (column.bytes = new DataView(buffer))));
    return column;
  });
  await Promise.all(arrivals);
  return state;
}

// As much of a widget's model as a view uses, with nobody at the other end.
function modelOf(state) {
  const listeners = {};
  return {
    get: (key) => state[key],
    set(key, value) {
      state[key] = value;
      listeners[`change:${key}`]?.();
    },
    on: (name, listener) => (listeners[name] = listener),
    save_changes() {},
    send() {},
  };
}

adaptBokeh(Bokeh);
const nearby = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearby.unobserve(target);
    loadState(target.dataset.state).then(
      (state) => mount(modelOf(state), target, Bokeh),
      () => (target.textContent = "This figure could not be loaded. Keep the book's folder together, and reload."),
    );
  }
}, { rootMargin: "1000px" });
for (const view of document.querySelectorAll("[data-state]")) nearby.observe(view);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const view of document.querySelectorAll("[data-ready]")) view.scene.followTheme();
});
