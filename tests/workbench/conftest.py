import pytest

from dynseg_lab.plots import paper
from dynseg_lab.widgets import workbench


@pytest.fixture(scope="session")
def shared_bench(tmp_path_factory):
    """One workbench for many tests, as a reader would use one for many files. Building it takes a second."""
    bench = workbench([[0.0], [1.0]] * 20, folder=tmp_path_factory.mktemp("workbench"))
    bench.wait(120)
    return bench


@pytest.fixture
def bench(shared_bench):
    """The shared workbench in a new project on the synthetic speaker, with automatic settings."""
    shared_bench.step.value, shared_bench.data.adding.value = "Tune", False
    shared_bench.new_project()
    shared_bench.wait(120)
    return shared_bench


@pytest.fixture
def no_figures(monkeypatch):
    """The figures take longer than these fits, so tests that are not about them leave them blank."""
    monkeypatch.setattr(paper, "rendered", lambda *_: b"")
