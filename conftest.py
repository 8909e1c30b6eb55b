import pytest


@pytest.fixture(autouse=True)
def _docstring_examples(request):
    """They may use `np` and `dl`, and run in a folder of their own."""
    if isinstance(request.node, pytest.DoctestItem):
        import numpy as np

        import dynseg_lab as dl

        request.getfixturevalue("doctest_namespace").update(np=np, dl=dl)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
