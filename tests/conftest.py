import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import unavailable

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real recordings."""
    folder = os.environ.get("DYNSEG_LAB_DATA")
    if not folder or not Path(folder).is_dir():
        unavailable("real recordings: set DYNSEG_LAB_DATA to their folder")
    return Path(folder).resolve()


def pytest_collection_modifyitems(items):
    for item in items:
        if "data_dir" in item.fixturenames:
            item.add_marker("real_data")


@pytest.fixture(scope="session")
def grid_clips(data_dir):
    """All 25 clips of one speaker."""
    from dynseg_lab import datasets

    return datasets.load_grid()
