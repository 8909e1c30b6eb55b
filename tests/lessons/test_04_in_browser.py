import re

import pytest


def test_nearest_merge(lab):
    with lab.open(4) as page:
        merges = page.panel("map dots")
        with merges.changing("map dots", "distances", "branches", "systems"):
            merges.click("Play")
        merges.click("Pause")
        merges.scrub(0.85)
        count = len(merges.drawn("map dots")["x"])
        assert f"N = {count}." in merges.text()
        page.until(lambda: page.python("merges.parameters['n_classes']") == count)

        merges.tap("matrix", 0.98, 0.02)
        note = page.until(lambda: "".join(merges.drawn("pointed")["text"]))
        a, b, distance = re.fullmatch(r"Dist\((\d+), (\d+)\) = (.*)", note).groups()
        expected = page.python(f"float(merges._merged[1].distances({count})[{a}, {b}])")
        assert float(distance.replace(",", "")) == pytest.approx(expected, rel=0.01)
        labels = merges.drawn("systems")["label"]
        lit = {labels[row] for row in merges.property("systems", "selected.indices")}
        assert {label for label in lit if label >= 0} == {int(a), int(b)}
        with merges.changing("distances"):
            merges.toggle("weigh by size")
        assert len(merges.drawn("map dots")["x"]) == count

        classes = page.panel("gain curve")
        with classes.changing("chosen count", "chosen class"):
            classes.tap("gains", 6, classes.drawn("gain curve")["y"][5])
        with classes.changing("clips"):
            classes.tap("cuts figure", 38, 7)
        page.until(lambda: classes.frame() > 0, "the clips to play")
        classes.click("Pause")
        assert page.python("count.parameters['n_classes']") == 8
        assert page.python("int(count.segmentations[0].frame_labels[38]) == count.parameters['label']")

        before = classes.drawn("clips"), classes.drawn("chosen class")
        page.reload()
        classes = page.panel("gain curve")
        assert (classes.drawn("clips"), classes.drawn("chosen class")) == before


def test_the_dendrogram_keeps_its_width_on_a_small_screen(lab):
    with lab.open(["import dynseg_lab as dl", "dl.widgets.nearest_merge_player()"]) as page:
        panel, size = page.panel("dendrogram"), page.tab.viewport_size
        page.tab.set_viewport_size({"width": 1024, "height": 768})
        try:
            views = "document.views_manager.roots[0]"
            page.until(lambda: panel.property("dendrogram", f"{views}.bbox.width") < 700)
            page.settle()
            assert panel.property("dendrogram", "inner_width") > 180
        finally:
            page.tab.set_viewport_size(size)
