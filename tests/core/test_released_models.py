"""Files saved by released versions open whole, and give the answers that were recorded with them."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from support import assert_same

import dynseg_lab as dl

FOLDER = Path(__file__).parent / "models"


def data_of(path):
    if not path.with_suffix(".npz").exists():
        return (
            dl.read_interaction(FOLDER / "game") if "coupled" in path.name else np.load(FOLDER / "states.npy")
        )
    pinned = np.load(path.with_suffix(".npz"))
    if "images" in pinned:
        images = pinned["images"]
        return dl.Recording(
            images.reshape(len(images), -1) / 255, float(pinned["fps"]), image_shape=images.shape[1:]
        )
    return pinned["values"] if "values" in pinned else dl.read_interaction(FOLDER / "longer-game")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.dynseg")), ids=lambda path: path.stem)
def test_a_file_opens_whole_and_can_be_saved_again(path, tmp_path):
    old, data = dl.load(path), data_of(path)
    assert vars(old).keys() == vars(clone(old).fit(data)).keys()
    if old.preset != "paper" or isinstance(old, dl.HDS):  # That preset's answer is a draw.
        assert_same(old.predict(data), old.segmentations_)
    old.save(tmp_path / "again.dynseg")
    assert_same(vars(dl.load(tmp_path / "again.dynseg")), vars(old))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*-*.npz")), ids=lambda path: path.stem)
def test_a_model_answers_as_it_did(path):
    model, data, pinned = dl.load(path.with_suffix(".dynseg")), data_of(path), np.load(path)
    found = model.predict(data)[0]
    for agent, own in enumerate(found.values() if isinstance(found, dict) else [found]):
        np.testing.assert_array_equal(
            [own.stops, own.labels], [pinned[f"stops{agent}"], pinned[f"labels{agent}"]]
        )
    assert model.score(data) == pytest.approx(pinned["score"])
    if "generated" in pinned:
        np.testing.assert_allclose(model.generate(40).values[:, :8], pinned["generated"], atol=1e-6)
    if "rules" in pinned:
        rules = model.rules()
        columns = ["action", "response", "probability", "lag", "count"]
        np.testing.assert_allclose(rules[columns].to_numpy(float), pinned["rules"])
        words = model.class_names_[rules.action[0]].strip("“”")
        np.testing.assert_allclose(model.respond(words).values, pinned["response"], atol=1e-9)
