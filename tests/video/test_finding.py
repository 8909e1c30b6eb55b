"""The mouth finder on awkward faces, with the face model and without it."""

import csv

import numpy as np
import pytest
from faces import SKINS, drawn, middle, warped
from PIL import Image
from skimage import data

import dynseg_lab as dl
from dynseg_lab import video
from dynseg_lab.datasets import download
from dynseg_lab.video import finder

pytest.importorskip("onnxruntime")

FRAMES = np.arange(24)


@pytest.fixture(scope="module")
def people(data_dir):
    """A second of speech by each of six people, and the middle of each mouth as model-labelled."""
    with (data_dir / "grid" / "mouth_boxes.csv").open() as listing:
        rows = list(csv.DictReader(listing))
    clips = [video.read_frames(data_dir / "grid" / row["file"], 59)[35:] for row in rows]
    boxes = [[int(row[key]) for key in ("x", "y", "width", "height")] for row in rows]
    return [(clip, complex(x + w / 2, y + h / 2)) for clip, (x, y, w, h) in zip(clips, boxes, strict=True)]


@pytest.fixture(scope="module")
def plain(people):
    return [video.read_video(clip) for clip, _ in people]


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """A machine that has never been online. Lists what it tries to download."""
    tried = []

    def offline(names, _):
        tried.extend(names)
        raise dl.InputError("offline")

    monkeypatch.setenv("DYNSEG_LAB_DATA", str(tmp_path))
    monkeypatch.setattr(download, "fetch", offline)
    finder._try_download.cache_clear()
    yield tried
    finder._try_download.cache_clear()


@pytest.fixture(params=["model", "offline"])
def either_finder(request):
    request.getfixturevalue("people")
    if request.param == "offline":
        request.getfixturevalue("downloads")


def unlikeness(values, other):
    """Between crops, whatever their brightness. A shift of one pixel in 32 gives about 0.05."""
    return np.abs(values / values.mean() - other / other.mean()).mean()


def covered(clip, mouth, colour):
    clip = clip.copy()
    clip[:, round(mouth.imag) - 22 :, round(mouth.real) - 45 : round(mouth.real) + 45] = colour
    return clip


@pytest.mark.parametrize(
    "move",
    [
        {"degrees": 30},
        {"degrees": -30},
        {"zoom": 2.8, "to": 160 + 250j, "size": (320, 320)},
        {"zoom": 0.45, "to": 500 + 90j, "size": (640, 360)},
    ],
    ids=["tilted left", "tilted right", "filling the frame", "far away"],
)
def test_every_mouth_is_found_however_the_face_lies(people, move):
    for clip, mouth in people:
        box = dl.locate_mouth(warped(clip[:4], mouth, **move))
        assert abs(middle(box) - move.get("to", mouth)) < 7 * move.get("zoom", 1)
        assert 48 < box.width / move.get("zoom", 1) < 75


def test_a_dark_and_noisy_mouth_is_found(people):
    rng = np.random.default_rng(0)
    for clip, mouth in people:
        dark = (
            (0.15 * clip[:7] + 3 * rng.standard_normal(clip[:7].shape, np.float32)).clip(0).astype(np.uint8)
        )
        assert abs(middle(dl.locate_mouth(dark)) - mouth) < 10  # a quarter of its width


def test_crops_hold_still_while_the_head_rocks(people, plain):
    for (clip, mouth), still in list(zip(people, plain, strict=True))[::2]:
        moves = {"degrees": 30 * np.sin(FRAMES / 6), "to": mouth + 25 * np.sin(FRAMES / 3) - 20j}
        rocking = video.read_video(warped(clip, mouth, **moves))
        assert unlikeness(rocking.values, still.values) < 0.08
        assert np.abs(np.diff(rocking.values - still.values, axis=0)).mean() < 0.008
        assert not any("bridged" in note for note in rocking.notes)


def test_a_face_that_is_partly_hidden_is_not_bridged(people, plain):
    for (clip, mouth), whole in zip(people, plain, strict=True):
        x, y, hidden = round(mouth.real), round(mouth.imag), clip.copy()
        hidden[8:18, y - 75 : y - 40, x - 10 :] = (200, 150, 130)
        read = video.read_video(hidden)
        assert not any("bridged" in note for note in read.notes)
        assert unlikeness(read.values, whole.values) < 0.08


def test_of_two_faces_the_one_that_talks_is_taken_and_the_other_can_be_picked(people):
    for index, (clip, mouth) in enumerate(people):
        other, other_mouth = people[index - 1]
        listener = warped(other[[0] * 24], other_mouth, degrees=6 * np.sin(FRAMES / 4), zoom=1.2)
        side = index % 2
        both = np.concatenate([clip, listener][:: 1 - 2 * side], axis=2)
        assert abs(middle(dl.locate_mouth(both)) - mouth - 360 * side) < 7
    assert "2 faces. This is face 2 from the left, whose lips move most" in video.read_video(both).notes[1]
    assert video.locate_mouths(both) == [dl.locate_mouth(both, face=face) for face in (1, 2)]
    assert video.read_video(both, face=1).values.std(axis=0).mean() < 0.005
    with pytest.raises(dl.InputError, match="Face 3 was asked for, but the images shows 2 faces"):
        video.read_video(both, face=3)


def test_a_hidden_speaker_is_not_swapped_for_the_neighbour(people):
    (clip, _), (other, _) = people[:2]
    both = np.concatenate([clip, other], axis=2)
    both[10:15, 110:250, 100:220] = both[0, 5, 5]
    assert "bridged: 5 frames (10–14)" in video.read_video(both, face=1).notes[-1]


def test_each_shot_is_cropped_as_if_it_were_alone(people, plain):
    shots = [clip for clip, _ in people]
    shots.insert(3, np.array([data.coffee()[:288, :360]] * 4))
    read = video.read_video(np.concatenate(shots))
    faces = np.delete(read.values, np.s_[72:76], axis=0)
    np.testing.assert_allclose(faces, np.concatenate([one.values for one in plain]), atol=1e-6)
    assert "(24, 48, 76, 100, 124)" in read.notes[1] and "bridged: 4 frames (72–75)" in read.notes[-1]


def test_a_box_follows_the_head_wherever_on_the_face_it_lies(people):
    clip, mouth = people[4]
    moving = warped(clip, mouth, degrees=25 + FRAMES / 2, to=mouth + 2 * FRAMES)
    for up in (0, 35):
        box = (mouth.real - 30, mouth.imag - 20 - up, 60, 40)
        read, still = (video.read_video(x, box=box) for x in (moving, warped(clip, mouth, degrees=25)))
        assert unlikeness(read.values, still.values) < 0.03
        assert "follows the face" in read.notes[0]


def test_what_is_not_a_mouth_is_refused(people, either_finder):
    pictures = [data.chelsea()[::2, ::2], data.coffee()[::2, ::2]]
    for index, (clip, mouth) in enumerate(people):
        pictures.append(covered(clip[:1], mouth, [(140, 180, 220), (220, 220, 220), (20, 20, 20)][index % 3]))
    pictures.append(people[1][0][:1, :205])
    for picture in pictures:
        with pytest.raises(dl.InputError, match=r"No (face|mouth) was found.*box=\(x, y"):
            dl.locate_mouth(picture)


def test_photographs(data_dir):
    assert abs(middle(dl.locate_mouth(data.astronaut())) - (224 + 145j)) < 7
    profile = np.asarray(Image.fromarray(data.camera()).convert("RGB"))
    assert abs(middle(dl.locate_mouth(profile)) - (228 + 180j)) < 12


@pytest.mark.parametrize("moustache", [False, True])
def test_drawn_faces_of_every_skin_tone(either_finder, moustache):
    for skin in SKINS:
        talk = drawn(skin, moustache)
        np.testing.assert_allclose(dl.locate_mouth(talk.images), talk.box, atol=9)


def test_a_drawn_face_is_no_reason_to_download(downloads, tmp_path):
    talk = dl.datasets.synthetic_video("a m", 1)
    video.write_movie(tmp_path / "a.mp4", talk.images, talk.fps)
    assert len(dl.read_recording(tmp_path / "a.mp4").notes) == 1
    assert not downloads


def test_offline_the_download_is_tried_once_and_hue_and_edges_take_over(people, plain, downloads):
    for (clip, mouth), online in list(zip(people, plain, strict=True))[:2]:
        read = video.read_video(clip)
        assert "face model could not be fetched" in read.notes[1]
        assert unlikeness(read.values, online.values) < 0.06
        assert abs(middle(dl.locate_mouth(warped(clip[:4], mouth, degrees=30))) - mouth) < 7
    assert downloads == ["yunet/yunet_n_dynamic.onnx"]
