"""A lesson in a browser tab, driven as a reader would: with the mouse."""

import ast
import os
import re
import time
from contextlib import contextmanager
from pathlib import Path

TIMEOUT = float(os.environ.get("DYNSEG_LAB_PATIENCE", 90))
_NOTEBOOK = "window.jupyterapp?.shell.currentWidget"
_MODEL = """(root, name) => [...root.querySelectorAll('.dynseg-view')]
    .flatMap((view) => [...(view.scene?.doc?.all_models ?? [])]).find((model) => model.name === name)"""
# Long rows, such as images, come back as a checksum.
_DATA = f"""(root, name) => {{
    const sum = (row) => row.reduce((total, value) => (total * 31 + value) % 1000000007, 0)
    const entry = (row) => typeof row !== 'object' || !row ? row : row.shape?.length > 1 ? sum(row) : [...row]
    const columns = Object.entries(({_MODEL})(root, name).data)
    return Object.fromEntries(columns.map(([key, column]) => [key, Array.from(column, entry)]))
}}"""
_POINT = f"""(root, [name, x, y]) => {{
    const model = ({_MODEL})(root, name), view = model.document.views_manager.find_one(model)
    view.el.scrollIntoView({{block: 'nearest'}})
    const box = view.el.getBoundingClientRect()
    return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
}}"""


class Page:
    """A page of panels, from JupyterLab or Voilà. `tab` is the Playwright page."""

    def __init__(self, tab, url):
        self.tab, self.problems = tab, []
        tab.set_default_timeout(TIMEOUT * 1000)
        tab.on("pageerror", self._note_error)
        tab.on("console", self._note_console)
        tab.on("request", self._note_request)
        tab.goto(url)

    def _note_error(self, error):
        # static/recovery.js makes up for this one.
        if "[anywidget] Failed to initialize model" not in error.message:
            self.problems.append(error.stack or error.message)

    def _note_console(self, message):
        from_bokeh = message.type == "warning" and "[bokeh" in message.text and "ranges" not in message.text
        if from_bokeh or (message.type == "error" and "Failed to load resource" not in message.text):
            self.problems.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith(("http://127.0.0.1", "blob:", "data:")):
            self.problems.append(f"asked the network for {request.url}")

    def until(self, condition, what="the condition"):
        """Poll until ``condition()`` is true, and return its value."""
        deadline = time.monotonic() + TIMEOUT
        while not (value := condition()):
            assert time.monotonic() < deadline, f"Timed out waiting for {what}. {self.errors()}"
            self.tab.wait_for_timeout(50)
        return value

    def settle(self):
        """Wait until every view is drawn and no progress bar shows."""
        script = """() => [...document.querySelectorAll('.jupyter-widgets.dynseg-panel')].length > 0
            && [...document.querySelectorAll('.dynseg-view')]
                .every((view) => view.dataset.ready && !view.scene.painter.pending)
            && [...document.querySelectorAll('.dynseg-runner')].every((r) => r.style.display === 'none')"""
        self.until(lambda: self.tab.evaluate(script), "the panels to be drawn")

    def panels(self):
        return [PanelOnPage(self, root) for root in self.tab.locator(".dynseg-panel").all()]

    def panel(self, name, nth=0):
        """The `nth` panel that holds a Bokeh model called `name`, scrolled into view."""

        def holders():
            has_it = f"(root, name) => Boolean(({_MODEL})(root, name))"
            return [panel for panel in self.panels() if panel.root.evaluate(has_it, name)][nth:]

        return self.until(holders, f"a panel with {name!r}")[0].reveal()

    def errors(self):
        """Console errors, error outputs, and errors shown in place."""
        shown = "[data-mime-type$='stderr'], .jupyter-widgets-error-widget, .dynseg-panel [role=alert]"
        return self.problems + self.tab.locator(shown).all_text_contents()

    def assert_no_errors(self):
        assert not self.errors(), self.errors()


class LabPage(Page):
    """A notebook in JupyterLab."""

    def __init__(self, tab, url):
        super().__init__(tab, url)
        tab.wait_for_function("window.jupyterapp?.restored.then(() => true)", polling=100)

    def open_notebook(self, name):
        self.problems.clear()
        self.command("docmanager:open", path=name, factory="Notebook")
        self.await_kernel()

    def await_kernel(self):
        kernel = f"{_NOTEBOOK}?.sessionContext?.session?.kernel"
        self.tab.wait_for_function(f"{kernel}?.connectionStatus === 'connected'", polling=100)
        self.tab.wait_for_selector("#jupyterlab-splash", state="detached")

    def command(self, name, **arguments):
        self.tab.evaluate("async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments])

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.assert_no_errors()
        self.settle()
        self.tab.keyboard.press("Shift")  # until the reader moves, the page holds the first figure in view

    def python(self, expression):
        """The value of an expression in the notebook's kernel; it must print as a Python literal."""
        script = f"""async (it) => (await {_NOTEBOOK}.sessionContext.session.kernel
            .requestExecute({{code: '', silent: true, user_expressions: {{it}}}}).done)
            .content.user_expressions.it"""
        reply = self.tab.evaluate(script, f"repr({expression})")
        assert reply["status"] == "ok", reply["evalue"]
        return ast.literal_eval(ast.literal_eval(reply["data"]["text/plain"]))

    def reload(self):
        """Save, reload the page, and wait for the widgets to come back from the kernel."""
        self.python("None")  # the kernel has now heard all that the page said
        self.save_and_reload()
        self.await_kernel()
        self.settle()

    def save_and_reload(self):
        self.tab.evaluate(f"() => {_NOTEBOOK}.context.save()")
        self.tab.reload()

    def end_kernel(self):
        """End the kernel on the server, behind the page's back, as Binder does."""
        script = f"""async () => {{
            const {{ baseUrl, token }} = jupyterapp.serviceManager.serverSettings
            const address = `${{baseUrl}}api/kernels/${{{_NOTEBOOK}.sessionContext.session.kernel.id}}`
            await fetch(address, {{ method: 'DELETE', headers: {{ Authorization: `token ${{token}}` }} }})
        }}"""
        self.tab.evaluate(script)

    def theme(self, name):
        """Switch to the ``"Light"`` or ``"Dark"`` theme."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.tab.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {name}']", state="attached")
        self.tab.wait_for_selector("#jupyterlab-splash", state="detached")

    def screenshots(self, stem, themes=("Dark", "Light")):
        """Write the whole 1280×720 window at each panel, as ``<stem>-<number>-<theme>.png``."""
        Path(stem).parent.mkdir(parents=True, exist_ok=True)
        for theme in themes:
            self.theme(theme)
            for number, panel in enumerate(self.panels()):
                panel.reveal()
                self.tab.wait_for_timeout(400)
                self.tab.screenshot(path=f"{stem}-{number}-{theme.lower()}.png")

    def close_notebook(self):
        script = (
            f"async () => {{ const it = {_NOTEBOOK}; await it?.sessionContext?.shutdown(); it?.dispose() }}"
        )
        self.tab.evaluate(script)


class PanelOnPage:
    """One panel. `root` is its Playwright locator."""

    def __init__(self, page, root):
        self.page, self.root, self.mouse = page, root, page.tab.mouse

    def reveal(self):
        # Twice, as cells that were out of sight have only estimated heights until they are drawn.
        for _ in range(2):
            self.root.evaluate("(root) => root.scrollIntoView({block: 'center'})")
            self.page.tab.wait_for_timeout(100)
        return self

    def drawn(self, source):
        """The columns that BokehJS holds for the source of this name."""
        return self.root.evaluate(_DATA, source)

    def property(self, model, path):
        """A property of the named Bokeh model in the page, such as ``"title.text"``."""
        return self.root.evaluate(f"(root, name) => ({_MODEL})(root, name).{path}", model)

    def picture(self):
        """The panel's first view as PNG bytes: what is really painted."""
        self.page.settle()
        return self.root.locator(".dynseg-view > div:last-child").first.screenshot()

    @contextmanager
    def changing(self, *sources):
        """Assert that what happens inside changes what each of these sources draws."""
        before = {source: repr(self.drawn(source)) for source in sources}
        yield
        for source, data in before.items():
            self.page.until(lambda s=source, d=data: repr(self.drawn(s)) != d, f"{source!r} to change")

    def control(self, label):
        """The ipywidgets control with exactly this label."""
        text = self.page.tab.locator("label", has_text=re.compile(rf"^\s*{re.escape(label)}\s*$"))
        return self.root.locator(".widget-inline-hbox").filter(has=text).first

    def slide(self, label, share):
        """Drag a slider to this share of its length."""
        handle = self.control(label).locator(".noUi-handle").first
        handle.hover()
        track = self.control(label).locator(".noUi-base").bounding_box()
        self.mouse.down()
        self.mouse.move(track["x"] + share * track["width"], track["y"] + track["height"] / 2, steps=3)
        self.mouse.up()

    def choose(self, label, option):
        self.control(label).locator("select").select_option(label=option)

    def toggle(self, label):
        self.control(label).locator("input").click()

    def click(self, button):
        """Press a button by its name; the player's are Play, Pause, Step back and Step forward."""
        self.root.get_by_role("button", name=button, exact=True).first.click()

    def upload(self, *paths):
        self.root.locator("input[type=file]").first.set_input_files(paths)

    def scrub(self, share, nth=0):
        """Click the player's slider at this share of its length."""
        slider = self.root.locator(".dynseg-player:not([hidden]) input").nth(nth)
        box = slider.bounding_box()
        slider.click(position={"x": 2 + share * (box["width"] - 4), "y": box["height"] / 2})

    def frame(self, nth=0):
        """The frame that the player shows."""
        return int(self.root.locator(".dynseg-player:not([hidden]) input").nth(nth).input_value())

    def tap(self, figure, x, y, then=None):
        """Click the named figure at data coordinates, and at once at `then` if it is given."""
        for point in [self._point(figure, *place) for place in ((x, y), then) if place]:
            self.mouse.click(*point)

    def drag(self, figure, start, stop):
        """Drag over the named figure, from one point in data coordinates to another."""
        self.mouse.move(*self._point(figure, *start))
        self.mouse.down()
        self.mouse.move(*self.root.evaluate(_POINT, [figure, *stop]), steps=6)
        self.mouse.up()

    def _point(self, figure, x, y):
        """Where this is in the window, once the cells above have stopped changing their height."""
        places = [None]

        def steady():
            places.append(self.root.evaluate(_POINT, [figure, x, y]))
            return places[-1] == places[-2]

        self.page.until(steady, "the page to stand still")
        return places[-1]

    def text(self):
        return self.root.inner_text()
