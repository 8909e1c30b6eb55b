def test_one_system(lab):
    with lab.open(2) as page:
        flow = page.panel("flow eigenvalues")
        with flow.changing("trajectory"):
            flow.drag("plane", (0.86, 0.31), (0.0, 1.2))
        page.until(lambda: "max |λ| = 1.2" in flow.text() and "doubles" in flow.text())
        with flow.changing("state"):
            flow.click("Play")
        flow.click("Pause")

        delta = page.panel("eigenvalues")
        free = delta.picture()
        assert "grows" in delta.text()
        with delta.changing("eigenvalues", "rollouts"):
            delta.scrub(0.6)
        assert "settles" in delta.text() and delta.picture() != free
        page.until(lambda: page.python("stability.result.spectral_radius") < 1)
        with delta.changing("delta curves"):
            delta.choose("Lips", "Synthetic /matsui/")
        page.settle()

        before = delta.drawn("eigenvalues"), delta.drawn("rollouts")
        page.reload()
        delta = page.panel("eigenvalues")
        assert (delta.drawn("eigenvalues"), delta.drawn("rollouts")) == before
