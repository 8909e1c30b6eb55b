"""Checks that the dependencies resolve to wheels alone on every platform that students use."""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
OLDEST = PROJECT["requires-python"].removeprefix(">=")

# uv's name for the platform, the macOS version, and the newest Python that docs/installing.md promises there.
PLATFORMS = {
    "Linux": ("x86_64-manylinux_2_28", 0, "3.15"),
    "Windows": ("x86_64-pc-windows-msvc", 0, "3.15"),
    "Apple Silicon, macOS 14": ("aarch64-apple-darwin", 14, "3.15"),
    "Apple Silicon, macOS 13": ("aarch64-apple-darwin", 13, "3.14"),
    "Intel Mac, macOS 13": ("x86_64-apple-darwin", 13, "3.13"),
}


def requirements(target: str, macos: int, python: str) -> list[str]:
    """The dependencies whose markers hold there. uv would not know the version of the kernel."""
    environment = {
        "python_version": python,
        "sys_platform": "darwin" if macos else "win32" if "windows" in target else "linux",
        "platform_machine": "arm64" if target.startswith("aarch64") else "x86_64",
        "platform_version": f"Darwin Kernel Version {macos + 9}.0.0" if macos else "",
    }
    found = map(Requirement, PROJECT["dependencies"])
    return [str(one).partition(";")[0] for one in found if not one.marker or one.marker.evaluate(environment)]


def problem(platform: str, python: str) -> str:
    """Why that platform and Python cannot install from wheels, or nothing."""
    target, macos, _ = PLATFORMS[platform]
    options = (
        f"--only-binary :all: --prerelease explicit --python-version {python} --python-platform {target}"
    )
    done = subprocess.run(
        [sys.executable, "-m", "uv", "pip", "compile", "-", "--python", sys.executable, *options.split()],
        input="\n".join(requirements(target, macos, python)),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{macos}.0"},
        capture_output=True,
        text=True,
    )
    return f"No wheels for {platform} with Python {python}:\n{done.stderr}" if done.returncode else ""


if __name__ == "__main__":
    cases = [
        (platform, python) for platform, (*_, newest) in PLATFORMS.items() for python in (OLDEST, newest)
    ]
    with ThreadPoolExecutor(4) as pool:
        if problems := "".join(pool.map(lambda case: problem(*case), cases)):
            sys.exit(problems)
    print(f"Wheels resolve for all {len(cases)} pairs of a platform and a Python.")
