import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import unavailable

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


# With a data folder named, even an empty one, nothing is downloaded: not by the tests, nor by their children.
_DATA_FOLDER = os.environ.get("DYNSEG_LAB_DATA")
os.environ["DYNSEG_LAB_DATA"] = _DATA_FOLDER or str(Path(__file__).with_name("no data"))


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real recordings."""
    if not _DATA_FOLDER or not Path(_DATA_FOLDER).is_dir():
        unavailable("real recordings: set DYNSEG_LAB_DATA to their folder")
    return Path(_DATA_FOLDER).resolve()


def pytest_collection_modifyitems(items):
    for item in items:
        if "data_dir" in item.fixturenames:
            item.add_marker("real_data")


@pytest.fixture(scope="session")
def grid_clips(data_dir):
    """All 25 clips of one speaker."""
    from dynseg_lab import datasets

    return datasets.load_grid()
