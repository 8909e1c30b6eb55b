"""A page of the book, opened from disk with the network off."""

from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from harness.page import Page, PanelOnPage


class BookPage(Page):
    """`files` collects what the page has loaded."""

    def __init__(self, tab, url):
        self.files = set()
        super().__init__(tab, url)

    def _note_request(self, request):
        if request.url.startswith("file:"):
            self.files.add(Path(url2pathname(urlparse(request.url).path)))
        else:
            super()._note_request(request)

    def megabytes(self):
        return sum(file.stat().st_size for file in self.files) / 1e6

    def play_everything(self):
        """Scroll to each view and move its player, which must change the picture. Returns how many moved."""
        moved = 0
        for view in self.tab.locator(".dynseg-view").all():
            view.scroll_into_view_if_needed()
            drawn = "(view) => view.dataset.ready && !view.scene.painter.pending"
            self.until(lambda view=view, drawn=drawn: view.evaluate(drawn), "a view to be drawn")
            assert view.locator("canvas").count()
            if view.locator(".dynseg-player").is_visible():
                self._move(PanelOnPage(self, view))
                moved += 1
        return moved

    def _move(self, view):
        stage = view.root.locator("> div:last-child")
        before, start = stage.screenshot(), view.frame()
        if view.root.get_by_role("button", name="Play", exact=True).is_visible():
            view.click("Play")
            self.until(lambda: view.frame() != start, "the player to run")
        for share in (0.6, 0.3):
            view.scrub(share)
            self.tab.wait_for_timeout(100)
            if stage.screenshot() != before:
                return
        raise AssertionError("The player moves, and the picture does not.")


@contextmanager
def reading(browser, path, theme="light"):
    """Open a page. Leaving asserts that it had no errors and asked the network for nothing."""
    options = {"offline": True, "color_scheme": theme, "viewport": {"width": 1280, "height": 720}}
    with browser.new_context(**options) as context:
        page = BookPage(context.new_page(), path.resolve().as_uri())
        yield page
        page.assert_no_errors()
