"""JupyterLab or Voilà on loopback, and Chromium. Usable from a script as well:

with chromium() as browser, jupyter_lab(browser) as lab, lab.open(2) as lesson:
    lesson.screenshots("out/lesson-2")
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from support import unavailable

from dynseg_lab.course.launch import JUPYTER_DATA
from dynseg_lab.course.lessons import lesson_path
from harness.page import LabPage

PROGRAM = Path(sysconfig.get_path("scripts"), "dynseg-lab")
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium():
    """A headless browser with a fake camera, which can reach only this machine."""
    program = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if program is None:
        unavailable(f"Chromium: put one of {', '.join(CHROMIUM_NAMES)} on PATH")
    from playwright.sync_api import sync_playwright

    flags = [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        "--disable-gpu",
    ]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, folder, **variables):
    """Run `command` in `folder`, apart from the user's Jupyter settings, until it listens on `port`."""
    with tempfile.TemporaryDirectory() as home:
        settings = Path(home, "lab/user-settings/@jupyterlab/apputils-extension")
        settings.mkdir(parents=True)
        (settings / "notification.jupyterlab-settings").write_text(json.dumps({"fetchNews": "false"}))
        places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        environment = os.environ | dict.fromkeys(places, home) | variables
        log = Path(home, "server.log")
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            server = subprocess.Popen(command, cwd=folder, env=environment, **streams)
        try:
            deadline = time.monotonic() + 120
            while not _listening(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield server
        finally:
            server.terminate()
            try:
                server.wait(30)
            except subprocess.TimeoutExpired:
                server.kill()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Lab:
    """A JupyterLab server, to be started with `options`, and the pages opened on it."""

    def __init__(self, browser, folder):
        self.browser, self.folder = browser, Path(folder)
        self.port, self.token = free_port(), secrets.token_hex(16)
        self.options = [
            "--no-browser",
            "--allow-root",
            "--expose-app-in-browser",
            "--ip=127.0.0.1",
            f"--port={self.port}",
            f"--IdentityProvider.token={self.token}",
            "--ServerApp.port_retries=0",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        self._page = None

    @contextmanager
    def open(self, lesson, *, run=True):
        """Open and run a lesson's number, a file's name or a list of cells. Leaving asserts no errors."""
        name = f"test-{secrets.token_hex(3)}.ipynb"
        if isinstance(lesson, int):
            name = lesson_path(lesson).name
            shutil.copy(lesson_path(lesson), self.folder / name)
        elif isinstance(lesson, str):
            name = lesson
        else:
            cells = [nbformat.v4.new_code_cell(code) for code in lesson]
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
            nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), self.folder / name)
        # One tab serves test after test, as JupyterLab takes longer to load than most lessons to run.
        page, self._page = self._page or self.visit(f"/lab/workspaces/{secrets.token_hex(3)}"), None
        try:
            page.open_notebook(name)
            if run:
                page.run_all()
            yield page
            page.assert_no_errors()
            self._page = page
        finally:
            page.close_notebook()
            if self._page is None:
                page.tab.context.close()

    def visit(self, path):
        """A new tab on JupyterLab."""
        tab = self.browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
        return LabPage(tab, f"http://127.0.0.1:{self.port}{path}?token={self.token}")


@contextmanager
def jupyter_lab(browser):
    """A running `Lab` in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(browser, folder)
        command = [sys.executable, "-m", "jupyterlab", *lab.options]
        with serving(command, lab.port, folder, JUPYTER_PATH=str(JUPYTER_DATA)):
            yield lab
