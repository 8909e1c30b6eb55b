// A button that opens a preview of the camera. A finished recording goes to the file input beside it.

const PROBLEMS = {
  NotAllowedError: "The browser was not allowed to use the camera. Allow it in the address bar.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera is in use by another program.",
};

function render({ el }) {
  const button = (label, more = "") => `<button class="jupyter-widgets jupyter-button ${more}">${label}</button>`;
  el.innerHTML = `${button("Record")}<span class="bench-problem"></span>
    <dialog class="bench-camera"><video autoplay muted playsinline></video>
      <p>Face the camera and repeat a few words. No sound is recorded.</p>
      <div>${button("", "mod-primary")}${button("Cancel")}<output></output></div></dialog>`;
  const [open, toggle, cancel] = el.querySelectorAll("button");
  const [problem, dialog, video, clock] = ["span", "dialog", "video", "output"].map((s) => el.querySelector(s));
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
    dialog.showModal();
  };

  function deliver(pieces) {
    const { type } = pieces[0];
    const time = new Date().toTimeString().slice(0, 8).replaceAll(":", ".");
    const chosen = new DataTransfer();
    chosen.items.add(new File(pieces, `camera ${time}.${type.includes("mp4") ? "mp4" : "webm"}`, { type }));
    const input = el.parentElement.querySelector("input[type=file]");
    input.files = chosen.files;
    input.dispatchEvent(new Event("change"));
  }

  toggle.onclick = () => {
    if (recorder) return recorder.stop();
    const pieces = [];
    const started = performance.now();
    recorder = new MediaRecorder(video.srcObject);
    recorder.ondataavailable = ({ data }) => data.size && pieces.push(data);
    recorder.onstop = () => {
      if (dialog.open && pieces.length) deliver(pieces);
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
  cancel.onclick = () => dialog.close();
  dialog.onclose = release;
  dialog.onkeydown = (event) => event.stopPropagation(); // or the notebook takes Escape and Enter
  dialog.dataset.lmSuppressShortcuts = "true";
  return release;
}
