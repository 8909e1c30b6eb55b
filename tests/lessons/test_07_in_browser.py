def flag_heights(panel):
    return [round(sum(outline) / len(outline)) for outline in panel.drawn("stage flags")["y"]]


def test_flag_game(lab):
    with lab.open(7) as page:
        opening = page.panel("stage")
        opening.click("Play")
        page.until(lambda: opening.drawn("stage bubble")["text"][0].endswith("げて"), "a command")
        opening.click("Pause")

        lags = page.panel("probes")
        with lags.changing("probes", "lag counts"):
            lags.scrub(0.35)

        shuffles = page.panel("shuffles")
        with shuffles.changing("shuffled timeline", "evidence"):
            shuffles.scrub(0.5)
        shuffles.choose("pair", "strangers 1")
        page.until(lambda: "reports 0 rules" in shuffles.text())

        play = page.panel("stage", 2)
        red, white = flag_heights(play)
        play.click("red up")
        page.until(lambda: flag_heights(play)[0] > red + 60, "the red flag to rise")
        assert abs(flag_heights(play)[1] - white) < 8 and "✓" in play.text()

        play.choose("rules", "use the other flag")
        page.until(lambda: "Press a command" in play.text())
        page.settle()
        play.root.get_by_placeholder("or type").fill("red up")
        page.tab.keyboard.press("Enter")
        page.until(lambda: flag_heights(play)[1] > white + 60, "the white flag to rise")
        assert abs(flag_heights(play)[0] - red) < 8
        page.until(lambda: not page.python("playground.views[0].playing"))

        before = flag_heights(play), play.drawn("rules")
        page.reload()
        play = page.panel("stage", 2)
        assert (flag_heights(play), play.drawn("rules")) == before

        play.click("Game")
        play.toggle("slowly")
        page.until(lambda: "sweep" in play.drawn("rule texts")["text"][0] and play.drawn("sheet")["left"])
        play.click("Cancel")
        page.until(lambda: "Stopped early" in play.text())
        with play.changing("coupling", "lags"):
            play.click("Coupling")
