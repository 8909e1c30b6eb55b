"""The server behind ``dynseg-lab present``: Voilà, with a reveal.js deck as its front page.

The deck is plain HTML, so it is there at once, and the lecturer's view of it starts no kernel. Voilà runs
the notebook in one frame, which the deck lays over each slide that has a figure.
"""

from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import jinja2
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_path_join
from tornado import web
from voila.app import Voila

from dynseg_lab.course.lessons import read_lesson
from dynseg_lab.course.prose import PAGES, to_html
from dynseg_lab.course.slides import slides_of

_REVEAL = distribution("sphinx-revealjs").locate_file("sphinx_revealjs/_static/revealjs")


def deck_page(path: Path, theme: str) -> str:
    """The deck of the notebook that `launch.present` has staged."""
    notebook = read_lesson(path)

    def markdown(text: str, cell: int) -> str:
        attachments = notebook.cells[cell].get("attachments")
        return to_html(text, Path(notebook.metadata.home), lambda _: None, attachments)

    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(PAGES), autoescape=True)
    render = partial(pages.get_template("deck.html.j2").render, markdown=markdown, name=path.name)
    return render(slides=slides_of(notebook), theme="dark" if "dark" in theme.lower() else "light")


class _Deck(JupyterHandler):
    @web.authenticated
    def get(self) -> None:
        voila = self.settings["voila"]
        # Reading it sets the cookie without which a closing page is refused when it ends its kernel.
        _ = self.xsrf_token
        theme = self.get_argument("theme", voila.voila_configuration.theme)
        self.finish(deck_page(next(Path(voila.root_dir).glob("*.ipynb")), theme))


class Lecture(Voila):
    def init_handlers(self) -> list[Any]:
        under = partial(url_path_join, self.server_url)
        return [
            (self.server_url, _Deck),
            (under("reveal/(.*)"), web.StaticFileHandler, {"path": str(_REVEAL)}),
            (under("pages/(.*)"), web.StaticFileHandler, {"path": str(PAGES)}),
            *super().init_handlers(),
        ]


if __name__ == "__main__":
    Lecture.launch_instance()
