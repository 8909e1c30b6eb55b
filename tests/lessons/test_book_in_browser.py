"""A book of one lesson, as a sample. benchmarks/course.py opens every page."""

import bs4
import nbformat
import pytest
from harness.book import reading

from dynseg_lab import InputError, course
from dynseg_lab.course import book


@pytest.fixture
def one_lesson(monkeypatch):
    monkeypatch.setattr(book, "lesson_paths", lambda: course.lesson_paths()[2:3])


def test_the_book_plays_from_disk_with_the_network_off(browser, tmp_path, one_lesson):
    (tmp_path / "CNAME").write_text("mine")
    assert course.write_book(tmp_path, binder="owner/name/main") == tmp_path / "index.html"
    assert (tmp_path / "CNAME").read_text() == "mine"
    pages = {
        path.name: bs4.BeautifulSoup(path.read_bytes(), "html.parser") for path in tmp_path.glob("*.html")
    }
    assert {"README.html", "api.html", "02_one_system.html"} <= set(pages)
    for name, page in pages.items():
        for link in page.select("a[href]:not([href^=http])"):
            file, _, anchor = link["href"].partition("#")
            assert (tmp_path / (file or name)).exists(), (name, link)
            assert not anchor or pages[file or name].find(id=anchor), (name, link)
        assert all(image["src"].startswith(("data:", "http")) for image in page.select("img"))

    with reading(browser, tmp_path / "02_one_system.html", "dark") as page:
        assert page.play_everything() == 2 and page.megabytes() < 5
        assert page.tab.locator(".control input").first.is_disabled()
        text = page.tab.inner_text("main")
        assert "need Python" in text and "open it on Binder" in text and "import numpy" in text
        assert "Run All Cells to bring" not in text and "$" not in text
        assert page.tab.locator("details").count() >= 2 and "np.linalg.solve(np.eye" not in text


def test_a_failing_lesson_or_a_foreign_site_loses_nothing(tmp_path, one_lesson):
    site = tmp_path / "site"
    site.mkdir()
    (site / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not from an earlier book"):
        course.write_book(site)
    (site / "dynseg-assets").mkdir()
    broken = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 / 0")])
    nbformat.write(broken, tmp_path / "02_one_system.ipynb")
    with pytest.raises(InputError, match=r"02_one_system\.ipynb stopped with ZeroDivisionError"):
        course.write_book(site, folder=tmp_path)
    assert (site / "index.html").read_text() == "mine" and len(list(site.iterdir())) == 2
