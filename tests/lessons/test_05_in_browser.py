def tap_class(panel, label):
    nodes = panel.drawn("nodes")
    panel.tap("graph", nodes["x"][label], nodes["y"][label])


def test_hybrid_system(lab):
    with lab.open(5) as page:
        graph = page.panel("duration laws")
        with graph.changing("duration laws", "stays"):
            tap_class(graph, 2)

        duel = page.panel("held-out scores")
        assert len(duel.drawn("held-out scores")["learned"]) == 3
        with duel.changing("replays"):
            duel.scrub(0.3)

        speaker = page.panel("generated curve")
        still = speaker.picture()
        with speaker.changing("generated", "recorded", "active node"):
            speaker.click("Play")
        speaker.click("Pause")
        assert speaker.picture() != still
        with speaker.changing("generated curve"):
            speaker.slide("noise", 0.6)
        with speaker.changing("script"):
            speaker.slide("speed", 0.5)
        tap_class(speaker, 1)
        page.until(lambda: "Your sequence" in speaker.text())
        tap_class(speaker, 3)
        page.until(lambda: page.python("sorted(set(speaker.result.truth.tolist()))") == [1, 3])

        page.until(lambda: 3 in speaker.drawn("script")["label"][-2:])
        before = speaker.drawn("generated curve"), speaker.drawn("generated")
        page.reload()
        speaker = page.panel("generated curve")
        assert (speaker.drawn("generated curve"), speaker.drawn("generated")) == before
