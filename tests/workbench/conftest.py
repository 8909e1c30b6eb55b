import pytest

from dynseg_lab.widgets import workbench


@pytest.fixture(scope="session")
def shared_bench(tmp_path_factory):
    """One workbench for many tests, as a reader would use one for many files. Building it takes a second."""
    bench = workbench([[0.0], [1.0]] * 20, folder=tmp_path_factory.mktemp("workbench"))
    bench.wait(120)
    return bench
