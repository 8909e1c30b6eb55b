"""Run the binder/ files in order in a new environment, then every lesson: does anything compile, and how
large does a kernel grow?

    python benchmarks/binder.py

It works on the last commit, and needs Linux, git, Chromium and the test extra. It does not use Docker.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from harness.servers import Lab, chromium, serving  # noqa: E402

PEAK_MEGABYTES = "__import__('resource').getrusage(0).ru_maxrss // 1024"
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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        variables, repository = build(Path(folder)), Path(folder, "repository")
        lab = Lab(browser, repository / "notebooks")
        command = [repository / "binder/start", "jupyter", "lab", *lab.options]
        with serving(command, lab.port, lab.folder, **variables):
            print("\n| Lesson | Run All (s) | Kernels compiled | Peak memory (MB) |\n|---|---|---|---|")
            for path in sorted(lab.folder.glob("*.ipynb")):
                cached = set(repository.rglob("*.nbc"))
                with lab.open(path.name, run=False) as page:
                    started = time.perf_counter()
                    page.run_all()
                    seconds = time.perf_counter() - started
                    page.python(USE_REAL_CLIPS)
                    page.settle()
                    peak = page.python(PEAK_MEGABYTES)
                compiled = [file.name for file in set(repository.rglob("*.nbc")) - cached]
                print(f"| {path.stem} | {seconds:.0f} | {', '.join(compiled) or 0} | {peak} |", flush=True)


if __name__ == "__main__":
    main()
