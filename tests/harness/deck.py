"""A lesson's slides in a browser tab, driven as a lecturer would."""

from contextlib import contextmanager

from harness.page import Page
from harness.servers import PROGRAM, free_port, serving

SMALLEST = 0.8
"""A slide that fits only with its text or its figure below this share of the designed size does not fit."""

_FIGURE_IS_DRAWN = """() => {
    const frame = document.getElementById('figures')
    if (!Reveal.getCurrentSlide().querySelector('.figure')) return true
    const cell = frame.contentDocument.querySelector('[data-show=figure], [data-show=output]')
    if (!frame.classList.contains('shown') || !cell?.querySelector('.jp-OutputArea-output')) return false
    const isWidget = cell.querySelector('[data-mime-type*=widget]')
    const views = [...cell.querySelectorAll('.dynseg-view')].filter((view) => view.offsetWidth)
    return (!isWidget || views.length > 0) && !cell.innerText.includes('Loading widget')
        && views.every((view) => view.dataset.ready && !view.scene.painter.pending)
        && [...cell.querySelectorAll('.dynseg-runner')].every((runner) => !runner.offsetWidth)
        && frame.style.height === `${cell.offsetHeight}px` && frame.style.cssText
}"""
_MEASURE = """() => {
    const slide = Reveal.getCurrentSlide(), sheet = slide.querySelector('.sheet')
    const frame = document.querySelector('#figures.shown'), box = frame?.getBoundingClientRect()
    const cell = frame?.contentDocument.querySelector('[data-show=figure], [data-show=output]')
    const spills = (it) => it.scrollWidth > it.clientWidth + 2 || it.scrollHeight > it.clientHeight + 2
    const outside = box && (box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight)
    return {
        spills: spills(sheet) || Boolean(outside)
            || [...cell?.querySelectorAll('.jp-OutputArea-output, .dynseg-panel') ?? []].some(spills),
        text: Number(sheet.style.getPropertyValue('--shrink')),
        figure: frame ? box.width / frame.offsetWidth / Reveal.getScale() : 1,
        fill: frame ? Math.max(box.width / innerWidth, box.height / innerHeight) : 1,
        badMath: Boolean(slide.querySelector('merror, [class*=math-core-error]')),
    }
}"""


class Deck(Page):
    """The slides. `figures` is the Playwright frame in which the lesson runs."""

    @property
    def figures(self):
        return self.tab.locator("#figures").element_handle().content_frame()

    def __len__(self):
        self.tab.wait_for_function("window.Reveal?.isReady()")
        return self.tab.evaluate("Reveal.getTotalSlides()")

    def number(self):
        """The slide on the screen, counted from 1."""
        self.tab.wait_for_function("window.Reveal?.isReady()")
        return self.tab.evaluate("Reveal.getIndices().h") + 1

    def go(self, place):
        """Show the slide of this number or title, with its answer, and wait for its figure."""
        assert len(self)
        if isinstance(place, str):
            titles = self.tab.evaluate("Reveal.getSlides().map((it) => it.querySelector('h2')?.textContent)")
            place = titles.index(place) + 1
        self.tab.evaluate("(number) => Reveal.slide(number - 1, 0, 0)", place)
        self.settle()

    def settle(self):
        seen = [None]

        def steady():
            seen.append(self.tab.evaluate(_FIGURE_IS_DRAWN))
            return seen[-1] is True or (seen[-1] and seen[-5:].count(seen[-1]) == 5)

        self.until(steady, "the figure to be drawn")

    def faults(self):
        """What is wrong with the look of the slide on the screen."""
        it = self.tab.evaluate(_MEASURE)
        checks = {
            "it spills over": it["spills"],
            f"its text is shrunk to {it['text']:.0%}": it["text"] < SMALLEST,
            f"its figure is shrunk to {it['figure']:.0%}": it["figure"] < SMALLEST,
            f"its figure fills only {it['fill']:.0%} of the screen": it["fill"] < 0.6,
            "an equation cannot be read": it["badMath"],
        }
        return [fault for fault, found in checks.items() if found]

    def click(self, selector, share=0.5):
        """Click in the figure, at this share of an element's width. The frame is scaled."""
        script = """([selector, share]) => {
            const frame = document.getElementById('figures'), outer = frame.getBoundingClientRect()
            const parts = [...frame.contentDocument.querySelectorAll(selector)]
            const box = parts.find((part) => part.offsetWidth).getBoundingClientRect()
            const scale = outer.width / frame.offsetWidth
            const [x, y] = [box.left + share * box.width, box.top + box.height / 2]
            return [outer.left + scale * x, outer.top + scale * y]
        }"""
        self.tab.mouse.click(*self.tab.evaluate(script, [selector, share]))

    def errors(self):
        shown = "[data-mime-type$='stderr'], .jupyter-widgets-error-widget, .dynseg-panel [role=alert]"
        return self.problems + self.figures.locator(shown).all_text_contents()


@contextmanager
def presenting(lesson, folder):
    """Run ``dynseg-lab present`` in `folder`. Yields its address and its process."""
    port = free_port()
    command = [PROGRAM, "present", str(lesson), "--no-browser", "--Voila.ip=127.0.0.1", f"--port={port}"]
    with serving(command, port, folder) as server:
        yield f"http://127.0.0.1:{port}/", server
