import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import assert_same

import dynseg_lab as dl

RELEASED = Path(__file__).parent / "models"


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


def an_array(path):
    with zipfile.ZipFile(path) as zipped:
        return zipped.namelist()[1]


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
    rewrite(saved, an_array(saved), lambda _: pickled.getvalue())
    with pytest.raises(dl.InputError, match="not a dynseg_lab model"):
        dl.load(saved)
    model.save(saved)
    rewrite(saved, "model.json", lambda text: text.replace(b'"HDS"', b'"Path"'))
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


def test_a_declared_size_is_not_believed(saved):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**14,)})
    rewrite(saved, an_array(saved), lambda _: header.getvalue())
    with pytest.raises(dl.InputError, match="damaged"):
        dl.load(saved)


@pytest.mark.parametrize("base", [dl.HDS, dl.GPHSMM])
def test_a_subclass_opens_as_the_model_that_it_extends(base, tmp_path):
    class Mine(base):
        def __init__(self, lab="ours"):
            super().__init__(3)
            self.lab = lab

    data = np.load(RELEASED / "states.npy")
    mine = Mine().fit(data)
    mine.save(tmp_path / "mine.dynseg")
    loaded = dl.load(tmp_path / "mine.dynseg")
    assert type(loaded) is base and loaded.n_classes == 3
    assert_same(loaded.predict(data), mine.predict(data))


def test_an_older_file_of_a_subclass_opens(tmp_path):
    (path := tmp_path / "mine.dynseg").write_bytes((RELEASED / "2-hds.dynseg").read_bytes())
    rewrite(path, "model.json", lambda text: text.replace(b'"HDS"', b'"Mine"'))
    assert type(dl.load(path)) is dl.HDS
