"""The manual's examples run, its links lead somewhere, and it names the whole public interface."""

import re
from pathlib import Path

import pytest

import dynseg_lab as dl

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", PAGES[name].read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DYNSEG_LAB_DATA", raising=False)
    names = {"__name__": "__main__"}
    for number, code in enumerate(examples(name), 1):
        exec(compile(code, f"{name}, example {number}", "exec"), names)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_the_api_page_names_everything_public():
    text = PAGES["api.md"].read_text("utf-8")
    assert [name for name in dl.__all__ if not re.search(rf"`(dl\.)?{name}\b", text)] == []
