import subprocess
import sys
import zipfile

import pandas as pd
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

    def step(self, title):
        self.root.locator(".bench-steps button", has_text=title).click()

    def says(self, text):
        """Wait for the status line to hold `text`, and for all work to end."""
        self.page.until(lambda: text in self.root.locator(".bench-status").inner_text(), text)
        self.page.python("bench.wait()")
        self.page.settle()

    def enter(self, box, text):
        box.fill(text)
        box.press("Enter")

    def take_away(self):
        """Export, download and copy: the downloaded segments and the code on the clipboard."""
        self.page.python("bench.wait()")
        self.step("export")
        self.page.until(lambda: "Written to" not in self.panel.text(), "the last export to be marked as old")
        self.panel.click("Export")
        self.page.until(lambda: "Written to" in self.panel.text(), "the export")
        with self.page.tab.expect_download() as download:
            self.panel.click("Download all (zip)")
        self.panel.click("Copy the Python")
        self.root.get_by_role("button", name="Copied").wait_for()
        with zipfile.ZipFile(download.value.path()) as archive:
            segments = pd.read_csv(archive.open("segments.csv"))
        self.step("Data")
        return segments, self.page.tab.evaluate("navigator.clipboard.readText()")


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
        bench.enter(bench.root.locator("input[type=text]:visible").first, "2-3")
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

        panel.click("Record")
        panel.click("Start recording")
        page.until(lambda: bench.root.locator("video").evaluate("v => v.currentTime") > 3)
        panel.click("Stop and use")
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
