// Lays the frame in which Voilà runs the lesson over the current slide, showing that slide's cell alone.
// A frame, because BokehJS measures and points wrongly under a CSS scale, but not inside a scaled frame.

const frame = document.getElementById("figures");
// The widths that panels and still figures are designed for, and how far a tall one may spread.
const WIDTHS = { panel: 1000, still: 840, most: 1240 };
const DECK_KEYS = /^(Arrow.*|Home|End| |[.bfnopsv?])$/;
const widths = new Map();
let scale = 1;
let dragging = false;

function shrinkToFit(slide) {
  const sheet = slide.querySelector(".sheet");
  const overflows = () => sheet.scrollHeight > sheet.clientHeight || sheet.scrollWidth > sheet.clientWidth;
  for (const equation of sheet.querySelectorAll(".equation")) {
    for (let size = 1.4; size > 0.8; size -= 0.05) {
      equation.style.setProperty("--size", `${size}em`);
      if (equation.scrollWidth <= equation.clientWidth) break;
    }
  }
  for (let size = 1; size > 0.4; size -= 0.05) {
    sheet.style.setProperty("--shrink", size);
    if (!overflows()) break;
  }
}

// Voilà stops at a cell that fails, and then the last cell has the error to show.
function cellOf(slide) {
  const page = frame.contentDocument;
  if (!page?.querySelector("#rendered_cells") || page.querySelector("#loading")) return null;
  const cells = [...page.querySelectorAll("[cell-index]")];
  const cell = cells[slide.dataset.cell - 1] ?? cells.at(-1);
  for (const other of cells) other.dataset.show = other === cell ? slide.dataset.show : "";
  return cell;
}

function placeFigure() {
  const slide = Reveal.getCurrentSlide();
  const place = slide.querySelector(".figure");
  const cell = cellOf(slide);
  place?.classList.toggle("shown", Boolean(cell));
  frame.classList.toggle("shown", Boolean(place && cell) && !Reveal.isOverview() && !Reveal.isPaused());
  if (!frame.classList.contains("shown") || dragging) return;

  const room = place.getBoundingClientRect();
  const isPanel = Boolean(cell.querySelector(".dynseg-panel"));
  let width = widths.get(cell) ?? (isPanel ? WIDTHS.panel : WIDTHS.still);
  frame.style.width = `${width}px`;
  const height = Math.max(cell.offsetHeight, 1);
  // Only ever wider: the height depends on the width, and the two could chase each other.
  const spread = Math.min(WIDTHS.most, Math.floor((height * room.width) / room.height));
  if (isPanel && spread > width + 20) widths.set(cell, (width = spread));
  scale = Math.min(room.width / width, room.height / height);
  const left = room.left + (room.width - scale * width) / 2;
  // A panel hangs from the top, so that its controls stay under the pointer when its height changes.
  const top = room.top + (isPanel ? 0 : (room.height - scale * height) / 2);
  Object.assign(frame.style, {
    width: `${width}px`,
    height: `${height}px`,
    transform: `translate(${Math.round(left)}px, ${Math.round(top)}px) scale(${scale})`,
  });
}

function adoptFrame() {
  const page = frame.contentWindow;
  // BokehJS then gives its canvases the pixels that they cover on the screen.
  Object.defineProperty(page, "devicePixelRatio", { get: () => Math.ceil(2 * devicePixelRatio * scale - 0.2) / 2 || 1 });
  page.addEventListener("pointerdown", () => (dragging = true), true);
  for (const type of ["pointerup", "pointercancel", "change", "blur"]) {
    page.addEventListener(type, () => (dragging = false), true);
  }
  // A clicker sends PageUp and PageDown. The other keys are first for the control that has the focus.
  page.addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const typing = target.matches("input[type=text], input[type=number], textarea, select, [contenteditable=true]");
    const stepping = target.matches("input[type=range], .noUi-handle") && /^(Arrow.*|Home|End)$/.test(key);
    const pressing = target.matches("button, input") && key === " ";
    const forDeck = key.startsWith("Page") || (DECK_KEYS.test(key) && !typing && !stepping && !pressing);
    if (!forDeck || ctrlKey || metaKey || altKey) return;
    event.preventDefault();
    event.stopPropagation();
    focus();
    Reveal.triggerKey(event.keyCode);
  }, true);
}

Reveal.initialize({
  width: 1280, height: 720, margin: 0, maxScale: 4, center: false, scrollActivationWidth: null,
  hash: true, controls: false, slideNumber: "c/t", transition: "none",
  hideInactiveCursor: false, plugins: [RevealNotes],
}).then(() => {
  const enter = () => {
    const slide = Reveal.getCurrentSlide();
    shrinkToFit(slide);
    dragging = false;
    if (!Reveal.isSpeakerNotes()) return placeFigure();
    slide.querySelector(".figure")?.replaceChildren("The live figure is on the projector.");
  };
  Reveal.on("slidechanged", enter);
  enter();
  if (Reveal.isSpeakerNotes()) return frame.remove();
  frame.addEventListener("load", adoptFrame);
  frame.src = frame.dataset.source;
  setInterval(placeFigure, 100); // figures arrive late, and change their height
});
