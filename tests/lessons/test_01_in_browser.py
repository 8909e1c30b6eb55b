def test_video_to_vectors(lab):
    with lab.open(1) as page:
        crop = page.panel("box")
        x, y, width, height = page.python("tuple(crop.result)")
        with crop.changing("box", "crop"):
            crop.drag("frame", (x + 20, y + 20), (x + 20, y - 40))
        page.until(lambda: abs(page.python("crop.result.y") - (y - 60)) <= 2)
        crop.click("Find the mouth")
        page.until(lambda: crop.drawn("box")["bottom"] == [y + height])
        crop.drag("frame", (x + width, y + height), (x + width + 30, y + height))
        page.until(lambda: abs(page.python("crop.result.width") - (width + 30)) <= 2)

        rebuilding = page.panel("rebuilt")
        with rebuilding.changing("rebuilt"):
            rebuilding.slide("components", 0.5)
        page.until(lambda: page.python("rebuilding.result.values.shape") == (341, 8))

        path = page.panel("tail")
        with path.changing("frame", "tail", "playhead"):
            path.click("Play")
        whole = path.drawn("whole path")
        path.tap("path", whole["x"][27], whole["y"][27])
        page.until(lambda: abs(path.drawn("point")["x"][0] - whole["x"][27]) < 0.2)
        path.tap("curves", 2.0, -1)
        page.until(lambda: abs(path.frame() - 120) <= 1)

        page.reload()
        assert abs(page.panel("tail").frame() - 120) <= 1
        assert "8 of 4,608" in page.panel("rebuilt").text()
