import os

import pytest

import dynseg_lab as dl


def unavailable(what):
    """Skip the test for want of `what`, unless every test is required, as it is in CI."""
    if os.environ.get("DYNSEG_LAB_REQUIRE_ALL"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def averaged(recording, block):
    """The mean of each `block` frames, with the label of the middle one."""
    kept = recording[: len(recording) // block * block]
    values = kept.values.reshape(-1, block, kept.n_channels).mean(axis=1)
    return dl.Recording(values, truth=kept[block // 2 :: block].truth)
