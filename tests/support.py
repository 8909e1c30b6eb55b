import os
from dataclasses import fields, is_dataclass

import numpy as np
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


def assert_same(a, b):
    assert type(a) is type(b) or np.isscalar(a)
    if is_dataclass(a):
        for field in fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    elif isinstance(a, dict):
        assert a.keys() == b.keys()
        assert_same([a[key] for key in a], [b[key] for key in a])
    elif isinstance(a, list | tuple):
        for one, other in zip(a, b, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(a, b)
