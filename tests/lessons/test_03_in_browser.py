def test_forward_merge(lab):
    with lab.open(3) as page:
        merge = page.panel("trellis path")
        assert "< Th_merge, cut" in merge.text()
        assert page.python("player.controls['automatic'].value")
        paused = merge.picture()
        with merge.changing("trellis path", "feature 1", "window lips"):
            merge.click("Play")
        merge.click("Pause")
        assert merge.picture() != paused
        merge.tap("intervals figure", 200, 1)
        page.until(lambda: abs(merge.frame() - 200) <= 1)

        count = page.python("len(player.result.intervals)")
        with merge.changing("thresholds", "likelihoods"):
            merge.drag("likelihood", (170, merge.drawn("thresholds")["y"][0]), (170, -0.3))
        page.until(lambda: page.python("len(player.result.intervals)") > count + 20)
        assert not page.python("player.controls['automatic'].value")
        with merge.changing("thresholds"):
            merge.slide("Th_update", 0.95)
        with merge.changing("trellis"):
            merge.slide("l_max", 0.15)

        page.until(lambda: f"{page.python('len(player.result.intervals)')} intervals" in merge.text())
        page.settle()
        before = merge.drawn("thresholds"), merge.drawn("trellis"), merge.frame()
        page.reload()
        merge = page.panel("trellis path")
        assert (merge.drawn("thresholds"), merge.drawn("trellis"), merge.frame()) == before
