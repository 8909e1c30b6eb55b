import io
import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import dynseg_lab as dl

RELEASED = Path(__file__).parent / "models"


def assert_same(a, b):
    assert type(a) is type(b) or np.isscalar(a)
    if is_dataclass(a):
        for field in fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    elif isinstance(a, dict):
        assert_same(list(a.items()), list(b.items()))
    elif isinstance(a, list | tuple):
        for one, other in zip(a, b, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(a, b)


@pytest.fixture(scope="module")
def model():
    return dl.HDS(3, observation="learned").fit(dl.datasets.synthetic_speaker(repeats=1))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "lips.dynseg")
    return tmp_path / "lips.dynseg"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as zipped:
        members = {member: zipped.read(member) for member in zipped.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as zipped:
        for member, content in members.items():
            zipped.writestr(member, content)


def test_a_model_comes_back_whole(model, saved):
    loaded = dl.load(saved)
    assert_same(vars(model), vars(loaded))
    np.testing.assert_array_equal(loaded.generate(20).values, model.generate(20).values)


def test_a_newer_file_is_refused(saved):
    rewrite(saved, "model.json", lambda text: json.dumps(json.loads(text) | {"version": 99}))
    with pytest.raises(dl.InputError, match="version 99"):
        dl.load(saved)


@pytest.mark.parametrize("kept", [0, 0.1, 0.99])
def test_a_truncated_file_is_refused(saved, kept):
    content = saved.read_bytes()
    saved.write_bytes(content[: int(kept * len(content))])
    with pytest.raises(dl.InputError, match="cut short"):
        dl.load(saved)


def test_pickles_and_unknown_classes_are_never_loaded(model, saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    rewrite(saved, "0.npy", lambda _: pickled.getvalue())
    with pytest.raises(dl.InputError, match="not a dynseg_lab model"):
        dl.load(saved)
    model.save(saved)
    rewrite(saved, "model.json", lambda text: text.replace(b'"Chain"', b'"Path"'))
    with pytest.raises(dl.InputError, match="not a dynseg_lab model"):
        dl.load(saved)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_keeps_the_earlier_file(model, saved, monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(type(failure)):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_an_unfitted_model_says_so(tmp_path):
    with pytest.raises(dl.InputError, match="not fitted"):
        dl.HDS().save(tmp_path / "empty.dynseg")


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.dynseg")), ids=lambda path: path.stem)
def test_files_of_every_format_version_open_whole(path):
    old = dl.load(path)
    coupled = isinstance(old, dl.CoupledGPHSMM)
    data = dl.read_interaction(RELEASED / "game") if coupled else np.load(RELEASED / "states.npy")
    assert vars(old).keys() == vars(clone(old).fit(data)).keys()
    assert_same(old.predict(data), old.segmentations_)
