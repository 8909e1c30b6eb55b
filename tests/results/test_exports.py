"""What the exporter writes, read back by each format's own library."""

import re
from xml.etree import ElementTree

import av
import numpy as np
import pandas as pd
import pympi
import pytest
from made_up import made_up
from praatio import textgrid

import dynseg_lab as dl
from dynseg_lab.plots import paper, report
from dynseg_lab.plots.lettering import text_mask

FOUND = dl.Segmentation([5, 12, 20], [0, 1, 0], 10, "walk.csv")


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(report, "write_report", lambda path, **_: path.touch())


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize(("clock", "zero"), [(0, 0), (100, 100), (1.7e9, 0), (-5, 0), (-50, 0)])
def test_a_piece_after_a_gap_keeps_its_place_on_any_clock(tmp_path, clock, zero):
    rows = "".join(f"{clock + i / 10:.1f},{i % 7}\n" for i in [*range(40), *range(70, 100)])
    (tmp_path / "a.csv").write_text(f"time,x\n{rows}")
    pieces = dl.read_recordings(tmp_path / "a.csv", max_gap=2)
    found = [dl.Segmentation([len(piece)], [0], piece.fps, piece.name) for piece in pieces]
    dl.write_results(tmp_path / "out", made_up(found, pieces), ["textgrid", "elan"])
    (tier,) = textgrid.openTextgrid(str(next(tmp_path.glob("out/*70*.TextGrid"))), False).tiers
    assert tier.entries[0][:2] == pytest.approx((zero + 7, zero + 10), abs=1e-3)
    ((start, _, _),) = pympi.Eaf(str(next(tmp_path.glob("out/*70*.eaf")))).get_annotation_data_for_tier(
        tier.name
    )
    assert start == 1000 * (zero + 7)


def test_frames_are_never_written_as_seconds(tmp_path):
    found = dl.Segmentation([5, 12], [0, 1])
    dl.io.write_segments(tmp_path / "s.csv", found, start_times=[3.0])
    assert list(pd.read_csv(tmp_path / "s.csv")) == ["recording", "start", "stop", "label"]
    with pytest.raises(dl.InputError, match="no frame rate"):
        dl.io.write_segments(tmp_path / "s.TextGrid", found)
    with pytest.raises(dl.InputError, match="no frame rate"):
        dl.write_results(tmp_path / "out", made_up([found]), "elan")


@pytest.mark.usefixtures("no_report")
def test_elan_files_are_well_formed_link_their_video_and_mark_corrections(tmp_path):
    clip = dl.datasets.synthetic_speaker()[:20]
    dl.video.write_movie(video := tmp_path / "my talk.mp4", clip.images, 10)
    found = dl.Segmentation(FOUND.stops, FOUND.labels, 10, "my talk.mp4")
    result = made_up([found], dl.read_recordings(video, box="frame"), files=[video])
    dl.write_results(tmp_path / "out", result.named({0: "a\x0bb\x00"}).move_boundary(0, 12, 14), "elan")
    document = pympi.Eaf(str(tmp_path / "out/my_talk.segments.eaf"))
    (media,) = document.media_descriptors
    assert (media["MEDIA_URL"], media["RELATIVE_MEDIA_URL"]) == (video.as_uri(), "./../my talk.mp4")
    assert sorted(document.get_annotation_data_for_tier("my talk.mp4"))[0] == (0, 500, "a b")
    assert sorted(document.get_annotation_data_for_tier("my talk.mp4 edited")) == [
        (500, 1400, "moved"),
        (1400, 2000, "moved"),
    ]
    assert pd.read_csv(tmp_path / "out/edits.csv")["code"].tolist() == ["result.move_boundary(0, 12, 14)"]
    dl.io.write_segments(tmp_path / "s.eaf", dl.Segmentation([4], [0], 10, "a\x1b.csv"), ["\x01x"])
    assert ElementTree.parse(tmp_path / "s.eaf").findtext(".//ANNOTATION_VALUE") == "x"


@pytest.mark.filterwarnings("error:Glyph")
def test_names_in_a_movie_have_their_own_letters_and_stay_in_the_frame(tmp_path):
    masks = {text_mask(letter, 40, 36, 20).tobytes() for letter in " öäʃʒ開閉く열"}
    assert len(masks) == 9
    clip, found = dl.datasets.synthetic_speaker()[:1], dl.Segmentation([1], [0], 10)
    captions = []
    for name in ("a", "a long name " * 20):
        dl.plots.write_marked_movie(tmp_path / "m.mp4", clip, found, [name])
        captions.append(next(dl.video.iter_frames(tmp_path / "m.mp4")).upright[-48:-18].mean(axis=2))
    changed = np.flatnonzero((np.abs(captions[0] - captions[1]) > 40).any(axis=0))
    assert 250 < changed.max() < captions[0].shape[1] - 65  # the clock is at the right


def test_an_mp4_says_what_its_colours_mean(tmp_path):
    dl.video.write_movie(tmp_path / "m.mp4", np.full((3, 32, 32, 3), (189, 31, 1), np.uint8), 10)
    with av.open(str(tmp_path / "m.mp4")) as movie:
        frame = next(movie.decode(video=0))
        luma = frame.to_ndarray()[0, 0]
        assert (frame.colorspace, frame.color_range) == (1, 1)
    assert luma == pytest.approx(16 + 219 / 255 * (0.2126 * 189 + 0.7152 * 31 + 0.0722), abs=1.5)
    assert np.abs(next(dl.video.iter_frames(tmp_path / "m.mp4")).upright[9, 9] - (189, 31, 1)).max() <= 4


@pytest.mark.parametrize("model", [dl.HDS(4), dl.GPHSMM(5, n_restarts=1)], ids=repr)
def test_the_report_gives_the_longest_segment_of_the_table_and_the_models_notes(model, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "figures_for", lambda _: [])
    motion = dl.datasets.simulate_flag_game(n_commands=8)["performer"].motion
    data = dl.Recording(np.vstack([motion.values, np.tile(motion.values[-1], (300, 1))]), 10)
    model.fit(data).notes_.append("Believe <this>.")
    dl.plots.write_report(tmp_path / "r.html", model, data)
    page, longest = (tmp_path / "r.html").read_text("utf-8"), model.segmentations_[0].lengths.max()
    assert re.search(r"max_length=None .*? has (\d+)", page)[1] == str(longest)
    assert dl.Result.of_fit(model, data).used("max_length") == longest and "Believe &lt;this&gt;." in page


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", paper.FIGURES)
def test_figures_keep_a_name_as_text_and_draw_any_result(name):
    odd = r"$\x$ <開く>"
    lone = dl.Segmentation([9], [0], 10)
    for found in ([FOUND, lone], [lone, lone]):
        svg = ElementTree.fromstring(paper.rendered(made_up(found).named({0: odd}), name, "svg"))
        assert odd in "".join(svg.itertext())


def test_the_ethogram_has_each_bout_at_its_time():
    (bars,) = dl.plots.ethogram(made_up([dl.Segmentation([2, 5, 12], [1, 1, 0], 10)])).axes[0].collections
    boxes = [path.get_extents() for path in bars.get_paths()]
    np.testing.assert_allclose(
        [(box.x0, box.x1, box.y0 + 0.4) for box in boxes], [(0, 0.5, 1), (0.5, 1.2, 0)]
    )
