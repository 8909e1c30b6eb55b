"""Markdown as HTML that needs neither a script nor a network: its equations are MathML."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from math_core import LatexToMathML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

PAGES = Path(__file__).parent / "pages"

_RUN_ALL_PARAGRAPH = re.compile(r"^\(Choose \*\*Run ▸ Run All Cells(.+\n?)+", re.MULTILINE)
_EQUATION_NUMBER = re.compile(r"\\tag\{(.*?)\}")
_MATHML = LatexToMathML(continue_on_error=True)


def to_html(
    text: str, folder: Path, relink: Callable[[str], str | None], attachments: dict[str, Any] | None = None
) -> str:
    """Render a cell or a page of the manual, without the paragraph that asks for Run All.

    Args:
        folder: Where its images are. They are embedded, as are the cell's `attachments`.
        relink: Gives the new address of a link to a file, or None to leave only the link's text.
    """
    renderer = _Renderer(escape=False, embed_images=True, path=str(folder), attachments=attachments)
    renderer.relink = relink
    return MarkdownWithMath(renderer=renderer).render(_RUN_ALL_PARAGRAPH.sub("", text))


class _Renderer(IPythonRenderer):
    relink: Callable[[str], str | None]

    def inline_math(self, body: str) -> str:
        return _MATHML.convert_with_local_state(body, displaystyle=False)

    def block_math(self, body: str) -> str:
        numbers = "".join(f"({self.escape_html(number)})" for number in _EQUATION_NUMBER.findall(body))
        formula = _MATHML.convert_with_local_state(_EQUATION_NUMBER.sub("", body), displaystyle=True)
        return f'<span class="equation">{formula}<span>{numbers}</span></span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    # The search for images to embed closes every open tag, which would empty a folded solution.
    def block_html(self, html: str) -> str:
        return super().block_html(html) if "<img" in html else html + "\n"

    def inline_html(self, html: str) -> str:
        return super().inline_html(html) if "<img" in html else html

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        # The anchors that GitHub gives, since the manual's links are written for them.
        anchor = re.sub(r"<.*?>|&\w+;|[^\w\- ]", "", text).lower().replace(" ", "-")
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        address = url if re.match(r"\w+:|#", url) else self.relink(url)
        return text if address is None else super().link(text, address, title)
