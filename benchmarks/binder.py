"""Run the binder/ files in order in a new environment, then walk through the lessons as a student does,
closing none: does anything compile, and how much memory does the visit take?

    python benchmarks/binder.py

It works on the last commit, and needs Linux, git, Chromium and the test extra. It does not use Docker.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from harness.servers import Lab, chromium, serving  # noqa: E402

from dynseg_lab.course.memory import bytes_in_use  # noqa: E402

USE_REAL_CLIPS = "'lips' in globals() and (setattr(lips.switch, 'value', 'grid') or lips.runner.wait())"


def build(home: Path) -> dict[str, str]:
    """Do what repo2docker does, and return the variables that select the new environment."""
    subprocess.run(["git", "clone", "--quiet", ROOT, home / "repository"], check=True)
    subprocess.run([sys.executable, "-m", "venv", home / "environment"], check=True)
    variables = {"PATH": f"{home / 'environment/bin'}{os.pathsep}{os.defpath}", "PYTHONPATH": ""}
    for command in (
        ["python", "-m", "pip", "install", "-qr", "binder/requirements.txt"],
        ["binder/postBuild"],
    ):
        started = time.perf_counter()
        subprocess.run(command, cwd=home / "repository", env=os.environ | variables, check=True)
        print(f"{' '.join(command)}: {time.perf_counter() - started:.0f} s", flush=True)
    return variables


def watch(server: psutil.Process, samples: list[int]) -> None:
    while server.is_running():
        with suppress(psutil.Error):
            samples.append(bytes_in_use(server))
        time.sleep(0.2)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        variables, repository = build(Path(folder)), Path(folder, "repository")
        lab = Lab(browser, repository / "notebooks")
        command = [repository / "binder/start", "jupyter", "lab", *lab.options]
        with serving(command, lab.port, lab.folder, **variables) as server:
            process, samples = psutil.Process(server.pid), list[int]()
            threading.Thread(target=watch, args=(process, samples), daemon=True).start()
            page = lab.visit("/lab")
            print(
                "\n| Lesson | Run All (s) | Compiled | Kernels alive | Peak of the visit (MB) |\n"
                + "|---" * 5
                + "|"
            )
            for path in sorted(lab.folder.glob("*.ipynb")):
                cached, first = set(repository.rglob("*.nbc")), len(samples)
                page.open_notebook(path.name)
                started = time.perf_counter()
                page.command("notebook:run-all-cells")
                seconds = time.perf_counter() - started
                page.python(USE_REAL_CLIPS)
                page.until(lambda: not page.tab.locator(".dynseg-runner:visible").count(), "the fits")
                # JupyterLab logs this when a kernel that it is asking about is ended to free memory.
                errors = [error for error in page.errors() if "restore the debugger state" not in error]
                assert not errors, errors
                compiled = ", ".join(file.name for file in set(repository.rglob("*.nbc")) - cached) or 0
                row = (
                    path.stem,
                    f"{seconds:.0f}",
                    compiled,
                    len(process.children()),
                    max(samples[first:]) // 10**6,
                )
                print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
