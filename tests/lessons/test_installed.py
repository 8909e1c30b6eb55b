"""The product as a user gets it: installed outside the checkout, with its scripts not on PATH.

Set DYNSEG_LAB_EVERY_LESSON=1 to run all lessons from each installation, not only the tour from one.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest
from harness.servers import Lab, serving
from support import unavailable

pytestmark = pytest.mark.install

ROOT = Path(__file__).resolve().parents[2]
EVERY_LESSON = bool(os.environ.get("DYNSEG_LAB_EVERY_LESSON"))
UNACTIVATED = {"PATH": os.defpath, "PYTHONPATH": ""}


def pip(*arguments):
    done = subprocess.run([sys.executable, "-m", "pip", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode and "No matching distribution found for hatchling" in done.stderr:
        unavailable("a package index, to fetch the build backend")
    assert done.returncode == 0, done.stderr


def install(origin, home):
    """A new environment that has its own dynseg_lab, and borrows every dependency. Returns its program."""
    if os.name != "posix" or (origin == "git" and not ((ROOT / ".git").exists() and shutil.which("git"))):
        unavailable("a git checkout on Linux or macOS")
    requirement = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", home, ROOT)
        (requirement,) = home.glob("*.whl")
    venv.create(home, symlinks=True)
    pip("--python", home / "bin/python", "install", "--no-deps", requirement)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for shared in ("share", "etc"):
        (home / shared).symlink_to(Path(sys.prefix, shared))
    # Numba checks its cache against the source, so the checkout's spares a compilation if it still fits.
    for cached in ROOT.glob("dynseg_lab/**/__pycache__/*.nb[ic]"):
        if (packages / cached.relative_to(ROOT)).parent.is_dir():
            shutil.copy(cached, packages / cached.relative_to(ROOT))
    return home / "bin/dynseg-lab"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_product_segments_and_opens_the_course(origin, browser, tmp_path):
    program, desk = install(origin, tmp_path / "environment"), tmp_path / "desk"
    desk.mkdir()
    walk = np.repeat([[0, 0], [5, 1], [0, 0], [5, 1]], 40, axis=0) + np.random.default_rng(0).normal(
        0, 0.1, (160, 2)
    )
    np.savetxt(desk / "walk.csv", walk, delimiter=",", header="x,y", comments="")
    command = [program, "segment", "walk.csv", "--classes", "2", "--out", "out"]
    subprocess.run(command, cwd=desk, env=os.environ | UNACTIVATED, check=True)
    assert {path.name for path in (desk / "out").iterdir()} >= {"segments.csv", "model.dynseg", "report.html"}

    if origin == "wheel":  # the book takes the manual from the package
        assert list((tmp_path / "environment").glob("lib/*/site-packages/dynseg_lab/docs/lecturers.md"))

    lab = Lab(browser, desk / "dynseg-lab-course")
    with serving([program, *lab.options], lab.port, desk, **UNACTIVATED):
        lessons = sorted(path.name for path in lab.folder.glob("*.ipynb"))
        assert [name[:2] for name in lessons] == [f"{number:02}" for number in range(9)]
        if origin == "wheel":
            page = lab.visit("/")
            page.await_kernel()
            page.run_all()
            assert page.panel("generated").drawn("generated")["image"]
            assert Path(page.python("dl.__file__")).is_relative_to(tmp_path)
            page.assert_no_errors()
            page.tab.context.close()
        for name in lessons if EVERY_LESSON else ():
            with lab.open(name) as page:
                assert page.panels()
