import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from harness.bench import table

RUN_EACH = """
import sys
for number, code in enumerate(sys.argv[1:]):
    exec(code, names := {})
    names["segments"].to_csv(str(number))
"""


class Bench:
    """The workbench of lesson 08 under the mouse."""

    def __init__(self, page):
        self.page, self.panel = page, page.panel("timeline")
        self.root = self.panel.root
        # After Run All, JupyterLab keeps scrolling back to the active cell, so this one is made that.
        self.root.locator(".bench-status").click()

    def step(self, title):
        self.root.locator(".bench-steps button", has_text=title).click()
        self.page.python("None")  # the kernel has now turned the page

    def says(self, text):
        """Wait for the status line to hold `text`, and for all work to end."""
        self.page.until(lambda: text in self.root.locator(".bench-status").text_content(), text)
        self.page.python("bench.wait()")
        self.page.settle()

    def enter(self, box, text):
        box.fill(text)
        box.press("Enter")

    def record(self, seconds):
        self.panel.click("Record")
        self.panel.click("Start recording")
        self.page.until(lambda: self.root.locator("video").evaluate("v => v.currentTime") > seconds)
        self.panel.click("Stop and use")

    def download(self, button):
        with self.page.tab.expect_download() as download:
            self.panel.click(button)
        return download.value

    def take_away(self):
        """Export, download and copy: the downloaded segments and the code on the clipboard."""
        self.page.python("bench.wait()")
        self.step("export")
        self.page.until(lambda: "Written to" not in self.panel.text(), "the last export to be marked as old")
        self.panel.click("Export")
        self.page.until(lambda: "Written to" in self.panel.text(), "the export")
        download = self.download("Download all (zip)")
        self.panel.click("Copy the Python")
        self.root.get_by_role("button", name="Copied").wait_for()
        with zipfile.ZipFile(download.path()) as archive:
            segments = pd.read_csv(archive.open("segments.csv"))
        self.step("Data")
        return segments, self.page.tab.evaluate("navigator.clipboard.readText()")


@pytest.fixture(autouse=True)
def no_work_left_behind(lab):
    """Or the next test that opens the lesson would be given it back."""
    yield
    shutil.rmtree(lab.folder / "dynseg-workbench", ignore_errors=True)


def test_from_a_spreadsheet_a_clip_and_the_camera_to_code_that_repeats_them(lab, data_dir, tmp_path):
    sheet = tmp_path / "=<img src=x onerror=alert(1)>.csv"
    rows = table(names=["<script>alert(1)</script>", "$$b$$", "c", "d"]).to_csv(
        index=False, sep=";", decimal=","
    )
    sheet.write_text(f"Versuch 3\n\n{rows}", "utf-8-sig", newline="\r\n")
    taken = []
    with lab.open(8) as page:
        page.tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.tab.on("dialog", lambda dialog: page.problems.append("a file's text was run"))
        bench = Bench(page)
        panel = bench.panel

        panel.upload(sheet)
        bench.says(sheet.name)
        assert "at 10 fps" in panel.text() and "<script>alert(1)</script>" in panel.text()
        bench.step("Tune")
        bench.enter(bench.root.locator(".bench-min_length input"), "0.5 s")
        page.until(lambda: "5 frames = 0.5 s" in panel.text())
        panel.click("Pin as A")
        bench.step("Sweep")
        bench.enter(bench.root.locator(".bench-sweep input").first, "2-3")
        panel.click("Run the sweep")
        page.until(lambda: panel.drawn("classes_used curve")["y"] == [2, 3])
        page.settle()
        panel.tap("classes_used", 1, 2.5)
        bench.says("3 classes")
        bench.step("Compare")
        page.until(lambda: max(panel.drawn("compared")["row"], default=0) == 2)
        bench.step("export")
        bench.enter(bench.root.locator(".bench-card input").first, "=rest")
        taken.append(bench.take_away())
        assert taken[0][0]["name"][0] == "'=rest"

        panel.upload(data_dir / "grid/s1/bbaf2n.mpg")
        bench.says("bbaf2n.mpg")
        (x,), (y,) = panel.drawn("mouth box")["left"], panel.drawn("mouth box")["top"]
        panel.drag("picker", (x + 20, y + 15), (x + 26, y + 20))
        page.until(lambda: page.python("'box=' in bench.code"))
        bench.step("Tune")
        bench.root.locator(".bench-n_classes .noUi-handle").drag_to(
            bench.root.locator(".bench-n_classes input")
        )
        page.until(lambda: page.python("bench.result.settings") == {"n_classes": 30})
        bench.enter(bench.root.locator(".bench-n_classes input"), "3")
        page.until(lambda: set(panel.drawn("segments")["label"]) == {0, 1, 2})
        with panel.changing("picture", "segments playhead"):
            panel.tap("timeline", 1.5, 0)
        taken.append(bench.take_away())

        bench.record(3)
        bench.says("No face was found in camera")
        assert page.python("bench.result.dataset.title") == "bbaf2n.mpg"
        panel.drag("picker", (200, 120), (440, 360))
        bench.says("on camera")
        panel.click("Whole frame")
        page.until(lambda: page.python("\"box='frame'\" in bench.code"))
        taken.append(bench.take_away())

        page.reload()
        bench = Bench(page)
        bench.step("Tune")
        assert len(bench.panel.drawn("curves")["xs"]) == 4 and "on camera" in bench.panel.text()

    # The kernel is gone. One new process, in another folder, runs each script in a namespace of its own.
    subprocess.run([sys.executable, "-c", RUN_EACH, *(code for _, code in taken)], cwd=tmp_path, check=True)
    for number, (segments, _) in enumerate(taken):
        columns = ["start", "stop", "label"]
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / str(number))[columns], segments[columns])


def test_a_project_survives_a_reload_a_restart_and_a_move_and_a_take_survives_the_kernel(
    lab, data_dir, tmp_path
):
    cell = "import dynseg_lab as dl\nbench = dl.widgets.workbench(folder=open('where').read())\nbench"
    (lab.folder / "where").write_text("dynseg-workbench")
    (tmp_path / "empty.csv").touch()

    def work():
        """As the page draws it and the kernel holds it."""
        bench = Bench(page)
        bench.says("1 correction")
        bench.step("Tune")
        page.until(lambda: "öffnen" in bench.panel.drawn("segments")["name"])
        held = "bench.parameters, list(bench.compare.pins), list(bench.data.files.boxes.values())"
        return bench.panel.drawn("segments"), page.python(f"({held})")

    def run_again(folder):
        (lab.folder / "where").write_text(folder)
        page.run_all()
        return Bench(page)

    with lab.open([cell]) as page:
        bench = Bench(page)
        panel = bench.panel
        panel.upload(
            data_dir / "grid/s1/bbaf2n.mpg", data_dir / "grid/s1/bbaf2n.align", tmp_path / "empty.csv"
        )
        bench.says("Left out: empty.csv")
        panel.click("Remove empty.csv")
        page.until(lambda: "empty.csv" not in panel.text())
        (x,), (y,) = panel.drawn("mouth box")["left"], panel.drawn("mouth box")["top"]
        panel.drag("picker", (x + 20, y + 15), (x + 26, y + 20))
        page.until(lambda: page.python("'box=' in bench.code"))
        bench.step("Tune")
        bench.enter(bench.root.locator(".bench-n_classes input"), "3")
        bench.says("3 classes")
        panel.click("Pin as A")
        bench.step("export")
        bench.enter(bench.root.locator(".bench-card input").first, "öffnen")
        bench.step("Correct")
        page.until(lambda: "Drag a boundary" in panel.text())
        boundary = panel.drawn("segments")["right"][0]
        panel.drag("timeline", (boundary, 0), (boundary - 0.08, 0))
        page.until(lambda: panel.drawn("segments")["right"][0] == pytest.approx(boundary - 0.08))
        assert panel.property("timeline", "x_range.start") == 0 and panel.drawn("edited")["left"]
        bench.step("Results")
        assert bench.download("Save PNG").path().read_bytes().startswith(b"\x89PNG")
        bench.step("Data")
        bench.download("Download project").save_as(project := tmp_path / "mine.dynseg-project")
        expected = work()

        # As under Voilà, the reloaded page has no widgets and runs the cell anew.
        page.command("notebook:clear-all-cell-outputs")
        page.save_and_reload()
        page.await_kernel()
        run_again("dynseg-workbench")
        assert work() == expected

        Bench(page).step("Data")
        page.until(lambda: Bench(page).root.get_by_role("button", name="Record").is_visible())
        bench = Bench(page)
        page.tab.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        bench.record(1)
        page.until(lambda: "is not in the project yet" in bench.panel.text())
        page.problems.clear()  # the old page's messages went to a kernel that no longer knows it
        (lab.folder / "dynseg-workbench").rename(tmp_path / "moved")
        run_again(str(tmp_path / "moved"))
        assert work() == expected

        bench = run_again(str(tmp_path / "elsewhere"))
        bench.says("on synthetic")
        bench.panel.click("Use it")
        bench.says("No face was found in camera")
        page.until(lambda: "is not in the project yet" not in bench.panel.text())
        bench.panel.upload(project)
        assert work() == expected
