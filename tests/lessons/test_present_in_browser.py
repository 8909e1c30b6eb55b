"""One deck as a sample. benchmarks/course.py looks at every slide."""

import psutil
from harness.deck import Deck, presenting


def test_a_lecture(browser, tmp_path):
    with presenting(2, tmp_path) as (address, server), browser.new_page() as tab:

        def kernels():
            children = psutil.Process(server.pid).children(recursive=True)
            return {child.pid for child in children if child.ppid() != server.pid}

        tab.set_viewport_size({"width": 1920, "height": 1080})
        deck = Deck(tab, address)
        assert deck.number() == 1 and "Why does the best fit explode?" in tab.inner_text(".present")
        tab.keyboard.press("PageDown")
        assert deck.number() == 2 and not tab.locator(".present .answer").is_visible()
        tab.keyboard.press("PageDown")
        tab.locator(".present .answer").wait_for()
        assert deck.number() == 2

        deck.go("The δ slider")
        number = deck.number()
        assert deck.faults() == []
        panel = deck.figures.locator("[data-show=figure] .dynseg-panel")
        delta = panel.locator(".dynseg-player input")
        deck.click(".dynseg-player input", 0.5)
        middle = int(delta.input_value())
        assert abs(middle - int(delta.get_attribute("max")) / 2) <= 1
        tab.keyboard.press("ArrowRight")
        assert (int(delta.input_value()), deck.number()) == (middle + 1, number)
        status = panel.locator(".widget-html-content").last
        before = status.inner_text()
        deck.click(".noUi-base", 0.3)
        deck.until(lambda: status.inner_text() != before, "Python to fit again")
        tab.keyboard.press("PageDown")  # the slider has the focus
        deck.until(lambda: tab.url.endswith(f"#/slide-{number + 1}"), "the next slide")
        deck.assert_no_errors()

        with tab.expect_popup() as popup:
            tab.keyboard.press("PageUp")
            tab.keyboard.press("s")
        popup.value.get_by_text("Repeat on the real clips").first.wait_for()
        popup.value.close()
        deck.until(lambda: f"#/slide-{number}" in tab.url)

        (first,) = kernels()  # the lecturer's view started none
        with tab.expect_response("**/api/shutdown/*") as shutdown:
            deck.figures.evaluate("dispatchEvent(new Event('beforeunload'))")
        assert shutdown.value.ok
        tab.reload()
        assert deck.number() == number
        deck.until(lambda: not psutil.pid_exists(first), "the first kernel to end")
