import os

import pytest


def unavailable(what):
    """Skip the test for want of `what`, unless every test is required, as it is in CI."""
    if os.environ.get("DYNSEG_LAB_REQUIRE_ALL"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")
