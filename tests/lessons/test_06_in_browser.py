def test_gp_hsmm(lab):
    with lab.open(6) as page:
        process = page.panel("process")
        with process.changing("posterior", "points", "reach"):
            process.tap("process", 9, 1)
        with process.changing("posterior"):
            process.drag("process", (9, 1), (8, -1))
        page.until(lambda: process.drawn("points")["y"][-1] < -0.9)
        with process.changing("kernel"):
            process.slide("width ℓ", 0.1)

        table = page.panel("forward table")
        table.tap("forward table figure", 26, 1)
        page.until(lambda: table.drawn("lit segment")["step"] == [26])
        best = page.python("int(table.result.terms[26, 1].argmax()) + 1")
        assert table.drawn("lit segment")["left"] == [26.5 - best]
        with table.changing("forward table", "lit segment"):
            table.click("Play")
        table.click("Pause")

        draws = page.panel("pile")
        with draws.changing("draw", "pile", "cuts"):
            draws.click("Step forward")

        sweeps = page.panel("class members")
        assert sweeps.frame() == 20
        with sweeps.changing("class members", "sweep timeline"):
            sweeps.scrub(0)
        sweeps.choose("start", "informed")
        page.until(lambda: sweeps.frame() == 20, "the new chain's last sweep")

        before = process.drawn("points"), sweeps.drawn("sweep timeline")
        page.reload()
        after = page.panel("process").drawn("points"), page.panel("class members").drawn("sweep timeline")
        assert after == before
