// A button that opens a preview of the camera. A finished recording goes to the file input beside it,
// and stays in the browser's own storage until the kernel has it.

const PROBLEMS = {
  NotAllowedError: "The browser was not allowed to use the camera. Allow it in the address bar.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera is in use by another program.",
};

// The result of one request on the takes that no kernel has confirmed, which are keyed by their names.
function unconfirmed(request) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("dynseg-camera");
    opening.onupgradeneeded = () => opening.result.createObjectStore("takes");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("takes", "readwrite");
      const asked = request(transaction.objectStore("takes"));
      transaction.oncomplete = () => resolve(asked.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

function render({ model, el }) {
  const button = (label, more = "") => `<button class="jupyter-widgets jupyter-button ${more}">${label}</button>`;
  el.innerHTML = `${button("Record")}<span class="bench-problem"></span>
    <dialog class="bench-camera"><video autoplay muted playsinline></video>
      <p>Face the camera and repeat a few words. No sound is recorded.</p>
      <div>${button("", "mod-primary")}${button("Cancel")}<output></output></div></dialog><span></span>`;
  const [open, toggle, cancel] = el.querySelectorAll("button");
  const [problem, dialog, video, clock] = ["span", "dialog", "video", "output"].map((s) => el.querySelector(s));
  const rescue = el.lastElementChild;
  let recorder = null;
  let timer = null;

  open.title = "Record a video with this computer's camera";
  open.onclick = async () => {
    problem.textContent = clock.textContent = "";
    if (!navigator.mediaDevices) return void (problem.textContent = "A camera needs HTTPS or localhost.");
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { frameRate: { ideal: 30 } } });
    } catch (error) {
      return void (problem.textContent = PROBLEMS[error.name] ?? error.message);
    }
    toggle.textContent = "Start recording";
    dialog.returnValue = "";
    dialog.showModal();
  };

  function deliver(take) {
    const chosen = new DataTransfer();
    chosen.items.add(take);
    const input = el.parentElement?.querySelector("input[type=file]");
    if (!input) return;
    input.files = chosen.files;
    input.dispatchEvent(new Event("change"));
  }

  async function keep(pieces) {
    const { type } = pieces[0];
    const time = new Date().toTimeString().slice(0, 8).replaceAll(":", ".");
    const take = new File(pieces, `camera ${time}.${type.includes("mp4") ? "mp4" : "webm"}`, { type });
    offer(take);
    await unconfirmed((takes) => takes.put(take, take.name)).catch(() => {}); // it can still be saved from this page
    deliver(take);
  }

  function offer(take) {
    const row = rescue.appendChild(document.createElement("span"));
    row.take = take;
    row.innerHTML = `<b></b> is not in the project yet. ${button("Use it")}${button("Save it")}${button("Discard it")}`;
    const [name, use, save, discard] = row.children;
    name.textContent = take.name;
    use.onclick = () => deliver(take);
    save.onclick = () => Object.assign(document.createElement("a"), { href: URL.createObjectURL(take), download: take.name }).click();
    discard.onclick = () => forget(row);
  }

  function forget(row) {
    row.remove();
    unconfirmed((takes) => takes.delete(row.take.name)).catch(() => {});
  }
  const confirm = () => [...rescue.children].filter((row) => model.get("received").includes(row.take.name)).forEach(forget);
  model.on("change:received", confirm);
  unconfirmed((takes) => takes.getAll()).then((takes) => takes.forEach(offer), () => {}).then(confirm);

  toggle.onclick = () => {
    if (recorder) return recorder.stop();
    const pieces = [];
    const started = performance.now();
    recorder = new MediaRecorder(video.srcObject);
    recorder.ondataavailable = ({ data }) => data.size && pieces.push(data);
    recorder.onstop = () => {
      if (dialog.returnValue !== "cancelled" && pieces.length) keep(pieces);
      dialog.close();
    };
    recorder.start(1000);
    toggle.textContent = "Stop and use";
    timer = setInterval(() => (clock.textContent = `● ${((performance.now() - started) / 1000).toFixed(1)} s`), 100);
  };

  function release() {
    clearInterval(timer);
    video.srcObject?.getTracks().forEach((track) => track.stop());
    video.srcObject = recorder = null;
  }
  cancel.onclick = dialog.oncancel = () => dialog.close("cancelled");
  dialog.onclose = release;
  dialog.onkeydown = (event) => event.stopPropagation(); // or the notebook takes Escape and Enter
  dialog.dataset.lmSuppressShortcuts = "true";
  return release;
}
