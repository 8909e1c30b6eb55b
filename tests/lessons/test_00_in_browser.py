def test_tour(lab):
    with lab.open(0) as page:
        play = page.tab.get_by_role("button", name="Play", exact=True).first
        page.until(lambda: 80 < play.bounding_box()["y"] < 680, "Run All to leave the player in view")
        tour = page.panel("generated")
        assert set(tour.drawn("timeline")["label"]) == set(range(5))
        with tour.changing("recorded", "generated", "classes", "timeline playhead"):
            tour.click("Play")
        tour.tap("pieces", 2.0, 0)
        page.until(lambda: abs(tour.frame() - 120) <= 1)
        with tour.changing("timeline"):
            tour.slide("classes", 0)
        page.until(lambda: page.python("overview.result.n_classes_") == 2)

        repeats = page.panel("repeats")
        with repeats.changing("repeats", "spelling"):
            repeats.choose("classes by", "k-means on pose")
        spelling = repeats.drawn("spelling")

        page.reload()
        assert page.panel("repeats").drawn("spelling") == spelling
        tour = page.panel("generated")
        assert set(tour.drawn("timeline")["label"]) == {0, 1} and abs(tour.frame() - 120) <= 1
