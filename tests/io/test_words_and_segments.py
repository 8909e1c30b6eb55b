import pandas as pd
import pympi
import pytest
from praatio import textgrid

import dynseg_lab as dl
from dynseg_lab.core.agents import Word

WORDS = [Word(0.5, 1.25, "赤"), Word(1.25, 2, "NA"), Word(3, 3.5, "=1, <b>")]
TABLE = 'start,stop,word\n0.5,1.25,赤\n1.25,2,NA\n2,3,\n3,3.5,"=1, <b>"\n'
FOUND = dl.Segmentation([5, 12, 20], [0, 1, 0], 10, "=walk.csv")
NAMES = ["@rest", '<up> & "上"']
EXPECTED = [(0, 0.5, NAMES[0]), (0.5, 1.2, NAMES[1]), (1.2, 2, NAMES[0])]


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "Transcript\r\nWord;Start;End\r\nNA;1,25;2\r\n赤;0,5;1,25\r\n=1, <b>;3;3,5\r\n",
        "0.5\t1.25\t赤\n1.25\t2\tNA\n3\t3.5\t=1, <b>\n",
        "onset (ms)\toffset (ms)\ttext\n500\t1250\t赤\n1250\t2000\tNA\n3000\t3500\t=1, <b>\n",
    ],
)
def test_word_tables(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode())
    assert dl.io.read_words(tmp_path / "a.csv") == WORDS


@pytest.mark.parametrize(
    ("content", "words"), [("time,word\n1.5,007\n", [Word(1.5, 1.5, "007")]), ("start,stop,word\n", [])]
)
def test_instants_and_silence(tmp_path, content, words):
    (tmp_path / "a.csv").write_text(content)
    assert dl.io.read_words(tmp_path / "a.csv") == words


@pytest.mark.parametrize("layout", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_textgrid_tiers(tmp_path, layout, encoding):
    grid, path = textgrid.Textgrid(), tmp_path / "a.TextGrid"
    grid.addTier(textgrid.PointTier("taps", [(1.5, "tap")], 0, 4))
    grid.addTier(textgrid.IntervalTier("words", [(w.start, w.stop, w.text) for w in WORDS], 0, 4))
    grid.save(str(path), layout, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding)
    assert dl.io.read_words(path) == WORDS
    assert dl.io.read_words(path, "taps") == [Word(1.5, 1.5, "tap")]
    with pytest.raises(dl.InputError, match="'taps', 'words'"):
        dl.io.read_words(path, "phones")


def test_elan_tiers(tmp_path):
    document = pympi.Eaf()
    for tier in ("A", "B"):
        document.add_tier(tier)
        for word in WORDS:
            document.add_annotation(tier, int(word.start * 1000), int(word.stop * 1000), word.text)
    document.to_file(str(tmp_path / "a.eaf"))
    assert dl.io.read_words(tmp_path / "a.eaf", "B") == WORDS
    with pytest.raises(dl.InputError, match="several tiers"):
        dl.io.read_words(tmp_path / "a.eaf")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "start,stop,word\n0,1,a\n3,2,b\n", r"'2' in row 1 \(line 3"),
        ("a.csv", "start,length,word\n0,1,a\n", "needs the columns start, stop and word"),
        ("a.TextGrid", "hello", "not a readable TextGrid"),
        ("a.eaf", "hello", "not a readable ELAN"),
    ],
)
def test_bad_word_files(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(dl.InputError, match=message):
        dl.io.read_words(tmp_path / name)


def test_csv_has_frames_seconds_and_harmless_text(tmp_path):
    dl.io.write_segments(tmp_path / "s.csv", [FOUND], NAMES, start_times=[100.0])
    assert pd.read_csv(tmp_path / "s.csv").iloc[2].to_dict() == {
        "recording": "'=walk.csv",
        "start": 12,
        "stop": 20,
        "label": 0,
        "start_seconds": 1.2,
        "stop_seconds": 2.0,
        "name": "'@rest",
        "source_start_seconds": 101.2,
        "source_stop_seconds": 102.0,
    }


def test_praatio_reads_the_textgrid(tmp_path):
    dl.io.write_segments(tmp_path / "s.TextGrid", [FOUND, FOUND], NAMES)
    grid = textgrid.openTextgrid(str(tmp_path / "s.TextGrid"), includeEmptyIntervals=True)
    assert grid.tierNames == ("=walk.csv", "=walk.csv (2)")
    assert [tuple(entry) for entry in grid.tiers[1].entries] == EXPECTED


def test_pympi_reads_the_elan_file(tmp_path):
    dl.io.write_segments(tmp_path / "s.eaf", {"a": FOUND, "b": FOUND}, dict(enumerate(NAMES)))
    entries = pympi.Eaf(str(tmp_path / "s.eaf")).get_annotation_data_for_tier("=walk.csv b")
    assert sorted((start / 1000, stop / 1000, text) for start, stop, text in entries) == EXPECTED


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    (tmp_path / "s.eaf").write_text("earlier")
    with pytest.raises(dl.InputError, match="milliseconds"):
        dl.io.write_segments(tmp_path / "s.eaf", dl.Segmentation([1, 9], [0, 1], 5000))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
