import csv
import threading
import weakref
from fractions import Fraction
from itertools import repeat

import av
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import dynseg_lab as dl
from dynseg_lab import video
from dynseg_lab.video import decode, lips
from dynseg_lab.video.geometry import Pose, Window, cut


@pytest.fixture(scope="module")
def talk():
    return dl.datasets.synthetic_video("a i m", 1, fps=25)


@pytest.fixture(scope="module")
def clean(talk):
    return video.read_video(talk.images)


def difference(recording, other):
    return np.abs(recording.values - other.values).mean()


def encode(path, images, milliseconds, rotation=0, **flips):
    with av.open(str(path), "w") as movie:
        stream = movie.add_stream("h264", 25, {"crf": "12", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.time_base = "yuv444p", Fraction(1, 1000)
        if rotation or flips:
            stream.set_display_rotation(rotation, **flips)
        for image, time in zip(images, milliseconds, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image))
            frame.pts, frame.time_base = int(time), Fraction(1, 1000)
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())
    return path


def test_cut_equals_interpolation_and_block_means():
    image = np.random.default_rng(0).integers(0, 256, (24, 30, 3), np.uint8)
    blocks = image.reshape(8, 3, 10, 3, 3).mean(axis=(1, 3)) / 255
    np.testing.assert_allclose(cut(image, Pose(), Window(0j, 30 + 24j, 8, 10)), blocks, atol=1e-6)
    pose, window = Pose(3 - 2j, 0.9 + 0.4j), Window(-1j, 20 + 30j, 30, 20)
    points = pose.at(window.points) - (0.5 + 0.5j)
    red = ndimage.map_coordinates(image[..., 0] / 255, [points.imag, points.real], order=1, mode="nearest")
    np.testing.assert_allclose(cut(image, pose, window)[..., 0], red, atol=1e-6)


def test_the_mouth_is_found_in_colour_and_in_grey(talk):
    grey = np.repeat(talk.images[:, :, :, 1:2], 3, axis=3)
    for images in (talk.images, talk.images[0], grey):
        np.testing.assert_allclose(dl.locate_mouth(images), talk.box, atol=9)


def test_a_small_face_is_found(talk):
    wide = np.pad(talk.images[:20], ((0, 0), (100, 380), (700, 340), (0, 0)), mode="edge")
    np.testing.assert_allclose(dl.locate_mouth(wide), np.add(talk.box, (700, 100, 0, 0)), atol=9)


def test_lips_stand_out_in_the_maps(talk):
    mouth, cheek = np.s_[168:178, 110:130], np.s_[135:145, 80:90]
    for score in (video.hue_map, video.edge_map, video.lip_map):
        assert score(talk.images[0])[mouth].mean() > 1.1 * score(talk.images[0])[cheek].mean()


def test_head_movement_leaves_the_crops_unchanged(talk, clean):
    def moved(image, t):
        shift = (7.3 * np.sin(t / 4) + 40 * (t > 25), 4.6 * np.sin(t / 3))
        picture = Image.fromarray(image).rotate(5 * np.sin(t / 5), Image.Resampling.BICUBIC, translate=shift)
        return np.asarray(picture)

    images = np.stack([moved(image, t) for t, image in enumerate(talk.images)])
    assert difference(video.read_video(images), clean) < 0.008
    assert difference(*(video.read_video(x, box=talk.box) for x in (images, talk.images))) < 0.008


def test_clips_of_other_size_and_tint_line_up(talk, clean):
    larger = np.stack([Image.fromarray(image).resize((333, 333)) for image in talk.images])
    tinted = (larger[:, 9:, 20:] * [0.96, 1.0, 1.12]).clip(0, 255).astype(np.uint8)
    assert difference(video.read_video(tinted), clean) < 0.015


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_and_odd_sizes(tmp_path, talk, clean, turns):
    stored = np.rot90(talk.images[:, :-1, :-3], -turns, axes=(1, 2))
    path = encode(tmp_path / "a.mp4", stored, 40 * np.arange(len(stored)), 90 * turns)
    assert difference(dl.read_recording(path), clean) < 0.012
    assert video.read_frames(path, 2).shape == (2, 239, 237, 3)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("flip", "axis"), [("hflip", 1), ("vflip", 0)])
def test_a_mirrored_video_is_shown_as_a_player_shows_it(tmp_path, turns, flip, axis):
    stored = np.kron(np.arange(6).reshape(2, 3, 1) * 40, np.ones((16, 16, 3))).astype(np.uint8)
    path = encode(tmp_path / "a.mp4", [stored], [0], 90 * turns, **{flip: True})
    np.testing.assert_allclose(video.read_frames(path)[0], np.flip(np.rot90(stored, turns), axis), atol=6)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_picture_that_starts_after_its_sound_keeps_its_time(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    with av.open(path, "w") as movie:
        picture, sound = movie.add_stream("h264", 25), movie.add_stream("aac", 16_000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24_000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 16_000, 0
        movie.mux([*sound.encode(silence), *sound.encode()])
        for index in range(20):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 10 * index, np.uint8))
            frame.pts, frame.time_base = 15 + index, Fraction(1, 25)
            movie.mux(picture.encode(frame))
        movie.mux(picture.encode())
    clip = dl.read_recording(path, box="frame")
    assert clip.start_time == pytest.approx(0.6, abs=0.07)  # Matroska counts the sound's padding.
    found = dl.Segmentation.from_frame_labels(np.zeros(20, int), 25)
    dl.plots.write_marked_movie(tmp_path / "b.mp4", clip, found, source=path)
    np.testing.assert_allclose(
        video.read_frames(tmp_path / "b.mp4", 20)[:, 9, 9, 0], 10 * np.arange(20), atol=4
    )


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = tmp_path / "tagged.mp4"
    with av.open(path, "w") as movie:
        movie.metadata["title"] = "cafe"
        stream = movie.add_stream("mpeg4", 25)
        movie.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        movie.mux(stream.encode())
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert len(video.read_frames(path)) == 1


def test_a_variable_rate_keeps_true_times(tmp_path):
    kept = np.array([*range(20), *range(20, 41, 4)])
    images = np.broadcast_to((5 * kept).astype(np.uint8)[:, None, None, None], (len(kept), 16, 16, 3))
    recording = dl.read_recording(encode(tmp_path / "a.mkv", images, 40 * kept), box="frame")
    assert recording.fps == 25
    np.testing.assert_allclose(recording.values.mean(axis=1) * 255, 5 * np.arange(41), atol=2)


def test_a_few_faceless_frames_are_bridged_and_reported(talk, clean):
    images = talk.images.copy()
    images[[0, 1, 2, 16, 17]] = 128
    recording = video.read_video(images)
    assert "5 frames (0–2, 16–17)" in recording.notes[-1]
    assert difference(recording, clean) < 0.012


def test_a_long_absence_is_a_gap(tmp_path, talk):
    images = np.concatenate([talk.images, np.zeros_like(talk.images[:30]), talk.images])
    video.write_movie(tmp_path / "a.mp4", images, 25)
    with pytest.raises(dl.InputError, match=r"no face in 30 frames.*max_gap"):
        dl.read_recording(tmp_path / "a.mp4")
    assert [len(piece) for piece in dl.read_recordings(tmp_path / "a.mp4", max_gap=5)] == [
        len(talk.images)
    ] * 2


def test_without_a_face_the_error_offers_a_box_and_the_box_is_exact():
    noise = np.random.default_rng(0).integers(0, 256, (6, 60, 80, 3), np.uint8)
    with pytest.raises(dl.InputError, match=r'box=\(x, y, width, height\).*box="frame"'):
        video.read_video(noise)
    np.testing.assert_array_equal(video.read_video(noise, box=(7, 9, 48, 32)).images, noise[:, 9:41, 7:55])
    for box in [(1, 2, 3), "mouth", (0, 0, -5, 9), (500, 0, 48, 32)]:
        with pytest.raises(dl.InputError, match="box"):
            video.read_video(noise, box=box)


def test_an_image_folder_is_read_in_counting_order(tmp_path):
    for number in range(1, 13):
        Image.new("L", (9, 7), 10 * number).save(tmp_path / f"frame{number}.png")
    (tmp_path / "frame5.png").write_bytes(b"damaged")
    (tmp_path / "notes.txt").write_text("not an image")
    recording = dl.read_recording(tmp_path, box="frame", fps=12)
    assert recording.images[:, 0, 0, 0].tolist() == list(range(10, 130, 10))
    assert (recording.fps, recording.notes) == (
        12,
        ("Damaged or faceless frames were bridged: 1 frame (4).",),
    )


def test_what_is_no_video_or_too_long_is_refused(tmp_path, talk, monkeypatch):
    (tmp_path / "a.mp4").write_bytes(b"not a video")
    with pytest.raises(dl.InputError, match="cannot be read as a video"):
        dl.read_recording(tmp_path / "a.mp4")
    video.write_movie(tmp_path / "a.mp4", talk.images, 25)
    monkeypatch.setattr(decode, "MAX_VIDEO_FRAMES", 10)
    with pytest.raises(dl.InputError, match=f"{len(talk.images)} frames; the limit is 10"):
        dl.read_recording(tmp_path / "a.mp4")


def test_a_file_that_is_cut_short_says_so(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (40, 32, 32, 3), np.uint8)
    path = encode(tmp_path / "a.mkv", noise, 40 * np.arange(40))
    assert dl.read_recording(path, box="frame").notes == ()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "may be damaged" in dl.read_recording(path, box="frame").notes[-1]


def test_frames_are_streamed(tmp_path, monkeypatch):
    path = encode(tmp_path / "a.mp4", [np.zeros((720, 1280, 3), np.uint8)] * 40, 40 * np.arange(40))
    frames, alive, make_frame = weakref.WeakSet(), [], decode.Frame

    def counted(*arguments):
        frames.add(frame := make_frame(*arguments))
        alive.append(len(frames))
        return frame

    monkeypatch.setattr(decode, "Frame", counted)
    assert len(dl.read_recording(path, box="frame")) == 40
    assert max(alive) < 20


def test_reading_reports_progress_and_stops_when_interrupted(tmp_path, monkeypatch):
    def endless(_):
        readers.append(threading.current_thread())
        return repeat(decode.Frame(np.zeros((400, 400, 3), np.uint8), share=0.5), 50_000)

    def interrupt(progress):
        if progress.done == 50:
            raise KeyboardInterrupt

    readers = []
    monkeypatch.setattr(lips, "iter_frames", endless)
    with pytest.raises(KeyboardInterrupt):
        dl.read_recordings(tmp_path / "a.mp4", box="frame", progress=interrupt)
    readers[0].join(10)
    assert not readers[0].is_alive()


@pytest.mark.parametrize(("suffix", "fps"), [("mp4", 29.97), ("gif", 30)])
def test_a_movie_keeps_its_frames_and_speed(tmp_path, clean, suffix, fps):
    noisy = dl.datasets.synthetic_speaker("a", 1)
    video.write_movie(tmp_path / f"a.{suffix}", noisy.images, fps, scale=3)
    again = dl.read_recording(tmp_path / f"a.{suffix}", box="frame")
    assert again.fps == pytest.approx(fps, rel=0.002)
    assert difference(again, noisy) < 0.02


def test_an_interrupted_movie_leaves_the_earlier_one(tmp_path, clean):
    def interrupted():
        yield from clean.images
        raise KeyboardInterrupt

    (tmp_path / "a.mp4").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        video.write_movie(tmp_path / "a.mp4", interrupted(), 25)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("whole", [False, True])
def test_a_marked_movie_shows_each_frames_class(tmp_path, talk, clean, whole):
    found = dl.Segmentation.from_frame_labels(talk.truth, 25)
    dl.plots.write_marked_movie(
        tmp_path / "a.mp4", clean, found, ["rest"], source=talk.images if whole else None
    )
    captions = video.read_frames(tmp_path / "a.mp4", 99)[:, -30, 250]
    colors = [list(bytes.fromhex(color[1:])) for color in dl.plots.theme.class_colors(talk.truth)]
    np.testing.assert_allclose(captions, colors, atol=16)


def test_the_real_mouths_lie_inside_their_boxes(data_dir):
    with (data_dir / "grid" / "mouth_boxes.csv").open() as listing:
        for row in csv.DictReader(listing):
            x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
            frames = video.read_frames(data_dir / "grid" / row["file"], 60)[int(row["frame"]) :]
            small_and_dark = video.Box(*np.multiply(dl.locate_mouth(frames[:, ::2, ::2] // 2), 2))
            for box in (dl.locate_mouth(frames), small_and_dark):
                assert box.x < x < x + width < box.x + box.width, row
                assert box.y < y < y + height < box.y + box.height, row
                assert box.width < 2.1 * width, row


def test_every_real_clip_is_read_and_the_clips_line_up(data_dir):
    clips = dl.read_recordings(sorted((data_dir / "grid" / "s1").glob("*.mpg")))
    values = np.array([clip.values for clip in clips])
    assert values.shape[:2] == (25, 75)
    assert values.mean(axis=1).var(axis=0).mean() < 0.25 * values.var(axis=1).mean()
    assert "12 frames (0–11)" in next(clip for clip in clips if clip.name == "lgbf8n.mpg").notes[-1]


def test_every_container_reads_as_the_same_three_upright_seconds(data_dir):
    original = dl.read_recording(data_dir / "grid" / "s1" / "bbaf2n.mpg")
    paths = sorted((data_dir / "grid" / "containers").iterdir())
    assert len(paths) == 6
    for path in paths:
        clip = dl.read_recording(path)
        assert not any("damaged" in note for note in clip.notes), path
        assert clip.duration == pytest.approx(3, abs=0.1), path
        assert np.abs(clip.values.mean(axis=0) - original.values.mean(axis=0)).mean() < 0.02, path


@pytest.mark.parametrize(("scale", "shape"), [(1, (34, 48)), (2, (66, 94)), (3, (100, 142))])
def test_a_movie_of_odd_sides_keeps_its_colours(tmp_path, scale, shape):
    colour = np.array([200, 60, 90], np.uint8)
    video.write_movie(tmp_path / "a.mp4", np.broadcast_to(colour, (3, 33, 47, 3)), 25, scale=scale)
    frames = video.read_frames(tmp_path / "a.mp4", 9)
    assert frames.shape == (3, *shape, 3) and np.abs(frames - colour.astype(int)).max() <= 4
