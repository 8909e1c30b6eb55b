from harness.page import Page
from harness.servers import PROGRAM, free_port, serving


def test_a_lesson_is_live_under_voila_without_code_or_exercises(browser, tmp_path):
    port = free_port()
    command = [PROGRAM, "present", "2", "--no-browser", "--Voila.ip=127.0.0.1", f"--port={port}"]
    with serving(command, port, tmp_path), browser.new_page() as tab:
        page = Page(tab, f"http://127.0.0.1:{port}/")
        delta = page.panel("eigenvalues")
        with delta.changing("eigenvalues", "rollouts"):
            delta.scrub(0.6)
        with delta.changing("delta curves"):
            delta.slide("components", 0.3)
        text = tab.inner_text("body")
        assert "Why does the best fit explode?" in text
        assert "import numpy" not in text and "Exercises" not in text and "Solution" not in text
        page.assert_no_errors()
