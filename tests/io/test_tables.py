import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynseg_lab as dl
from dynseg_lab.inputs import as_recordings

VALUES = np.random.default_rng(0).normal(0, 900, (12, 2)).round(3)
ROWS = [f"{i / 50:g},{x},{y}" for i, (x, y) in enumerate(VALUES)]
BODY = "\n".join(ROWS) + "\n"
CLEAN = "time,knee°,hip\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces": CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "quoted decimal commas": "\n".join('"' + line.replace(";", '","') + '"' for line in EUROPEAN.split()),
    "spaces after commas": CLEAN.replace(",", ", "),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CRCRLF": CLEAN.replace("\n", ",\r\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows code page": EUROPEAN.encode("cp1252"),
    "typographic minus": CLEAN.replace("-", "−"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n", 3).replace("\n", "\n,,\n", 1),
    "empty rows at the end": (CLEAN + ",,\n,,\n").replace(",", "\t"),
    "title": "Gait lab, trial 3\n\n" + CLEAN,
    "padded title": "Gait lab;;\n;;\n" + EUROPEAN,
    "settings above": "rate,50\nsubject,7\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "units row": "time,knee°,hip\ns,deg,deg\n" + BODY,
    "commented header": "# " + CLEAN.replace(",", " "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "footer": CLEAN + "Total,1.5,2.5\nExported by the lab\n",
    "repeated header": CLEAN.replace(ROWS[6], "time,knee°,hip\n" + ROWS[6]),
    "pandas index": ",time,knee°,hip\n" + "\n".join(f"{i},{row}" for i, row in enumerate(ROWS)),
    "R row names": "time,knee°,hip\n" + "\n".join(f'"{i + 1}",{row}' for i, row in enumerate(ROWS)),
    "frame and text columns": "Frame #,who,time,knee°,hip\n"
    + "\n".join(f"{i},A,{r}" for i, r in enumerate(ROWS)),
    "milliseconds": "Time (ms),knee°,hip\n"
    + "\n".join(f"{20 * i},{x},{y}" for i, (x, y) in enumerate(VALUES)),
    "clock times": "time,knee°,hip\n"
    + "\n".join(f"9:15:{i / 50:06.3f},{x},{y}" for i, (x, y) in enumerate(VALUES)),
    "thousands": "time\tknee°\thip\n"
    + "\n".join(f"{i / 50}\t{x:,}\t{y:,}" for i, (x, y) in enumerate(VALUES)),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "walk.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return dl.read_recording(path, **options)

    return write_and_read


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_equals_the_clean_one(read, form):
    recording = read(SAME_AS_CLEAN[form])
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.channels, recording.fps, recording.name) == (("knee°", "hip"), 50, "walk.csv")


def test_without_a_header_an_even_first_column_is_the_clock(read):
    recording = read(BODY)
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.channels, recording.fps) == ((), 50)


@given(
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", "."), (" ", ",")]),
    st.sampled_from([True, False, "names"]),
    st.booleans(),
    st.integers(1, 5),
)
def test_whatever_pandas_writes_is_read_back(tmp_path_factory, dialect, header, index, width):
    values = np.random.default_rng(width).normal(size=(15, width))
    path, (separator, decimal) = tmp_path_factory.mktemp("table") / "t.txt", dialect
    names = list("abcde"[:width]) if header == "names" else header and (index or width > 1)
    pd.DataFrame(values).to_csv(path, sep=separator, decimal=decimal, header=names, index=index)
    np.testing.assert_allclose(dl.read_recording(path).values, values, rtol=1e-12)


def test_columns_are_chosen_by_name_or_position_and_shown(read):
    for columns in (["hip"], "HIP", [2], ["time", "hip"]):
        recording = read(CLEAN, columns=columns)
        np.testing.assert_array_equal(recording.values, VALUES[:, 1:])
    assert "Not used: 'knee°'." in recording.notes


def test_labels_become_the_truth_however_they_are_typed(read):
    recording = read("x,Label\n0.5,walk\n1.5,Walk \n2.0,run\n")
    assert (recording.channels, recording.truth.tolist()) == (("x",), [0, 0, 1])


def test_stacked_headers_name_the_columns(read):
    text = "scorer,net,net,net,net\nbodyparts,nose,nose,tail,tail\ncoords,x,y,x,y\n"
    recording = read(text + "\n".join(f"{i},{x},{y},{y},{x}" for i, (x, y) in enumerate(VALUES)))
    assert recording.channels == ("nose x", "nose y", "tail x", "tail y")


@pytest.mark.parametrize("header", ["T,x", "index,thumb", "time of flight,x"])
def test_a_measurement_named_like_a_clock_is_a_channel(read, header):
    assert read(header + "\n20.5,1\n19.5,2\n21,4\n").channels == tuple(header.split(","))


def test_channels_may_be_named_by_numbers(read):
    assert read("time,1,2\n" + BODY).channels == ("1", "2")


@pytest.mark.parametrize("days", [("", ""), ("01/02/2024 ", "02/02/2024 "), ("02/01/2024 ", "02/02/2024 ")])
def test_a_clock_may_pass_midnight(read, days):
    recording = read(f"time,x\n{days[0]}23:59:59.5,1\n{days[1]}00:00:00.0,5\n{days[1]}00:00:00.5,2\n")
    assert (len(recording), recording.fps) == (3, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(str(VALUES[3, 1]), ""), r"row 3 \(line 5 of the file\), column 'hip'.*--max-gap"),
        (CLEAN.replace(str(VALUES[0, 0]), "inf"), r"infinite value in row 0 .*'knee°'"),
        (CLEAN.replace(str(VALUES[3, 0]), "oops"), r"'oops' in row 3 \(line 5"),
        (CLEAN.replace("\n0.04,", "\n#DIV/0!,"), r"'#DIV/0!' in row 2"),
        (CLEAN.replace("\n0.06,", "\n0.01,"), "does not rise at row 3"),
        (CLEAN.replace(ROWS[5], ROWS[5] + ",7"), "Line 7 .* 4 cells"),
        ("x,y\n1.5,\n2.5,\n", "no values in column 'y'"),
        ("x,y\n1,2,3\n4,5,6\n7,9,1\n", "Line 2 .* 3 cells"),
        ('x\n1.5\n""\n2.5\n', "row 1"),
        ("x,y\n1.5 kg,2\n2.5 kg,3\n", "'1.5 kg' in row 0"),
        ("12,5\n13,25\n11,75\n", "two columns or one number"),
        ("x\ty\n1,234\t5\n2,345\t6\n", "decimals or thousands"),
        ("time,label\n0,1\n1,1\n", "no column of measurements"),
        ("time,x\n", "no rows of numbers"),
        ("", "is empty"),
        (bytes(range(256)), "not a text table"),
    ],
)
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(dl.InputError, match=message):
        read(content)


def test_an_unknown_column_lists_the_known(read):
    with pytest.raises(dl.InputError, match=r"no column 'toe'.*'hip'"):
        read(CLEAN, columns=["toe"])


def test_npy_is_read_and_never_unpickled(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, VALUES.astype(">f8").reshape(12, 1, 2))
    recording = dl.read_recording(path, fps=30)
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.fps, recording.channels) == (30, ())
    whole = path.read_bytes()
    np.save(path, np.array([{}], object))
    for content in (path.read_bytes(), whole[:-9], whole.replace(b"}", b"("), b""):
        path.write_bytes(content)
        with pytest.raises(dl.InputError, match="NPY file of numbers"):
            dl.read_recording(path)


def test_several_files_get_one_rate_and_distinct_names(tmp_path):
    paths = [tmp_path / folder / "take.csv" for folder in "abc"]
    for path, fps in zip(paths, (10, 20, 10), strict=True):
        path.parent.mkdir()
        times = np.arange(2 * fps + 1) / fps
        pd.DataFrame({"time": times, "x": times**2}).to_csv(path, index=False)
    first, second, _ = recordings = dl.read_recordings(paths)
    np.testing.assert_allclose(second.values, first.values)
    assert second.fps == 10
    assert "Resampled from 20 to 10 fps." in second.notes
    assert len({recording.name for recording in recordings}) == 3


@pytest.mark.parametrize("classes", [("sit", "walk", "Walk", "run"), ("7", "3", "3", "-1")])
def test_files_share_the_numbers_of_their_labels(classes, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, pair in zip(paths, (classes[:2], classes[2:]), strict=True):
        path.write_text("x,label\n" + "".join(f"{i * i % 7}.5,{pair[i // 4]}\n" for i in range(8)))
    apart, right = [dl.read_recording(path) for path in paths], np.repeat([[0, 1], [1, 2]], 4, axis=1)
    for together in (dl.read_recordings(paths), as_recordings(apart), as_recordings(as_recordings(apart))):
        assert dl.metrics.frame_error([one.truth for one in together], list(right)) == 0
        assert together[0].truth_names[together[0].truth[-1]] == classes[1]
    assert dl.metrics.frame_error(apart, list(right)) == 0


@pytest.mark.parametrize("labels", [("sit", "run"), ("7", "3"), ("-1", "1")])
def test_blank_labels_stay_unlabelled_and_the_others_keep_their_text(read, labels):
    cells = np.repeat([labels[0], "", labels[1]], 4)
    one = read("time,x,label\n" + "".join(f"{i / 10},{i * i % 7},{cell}\n" for i, cell in enumerate(cells)))
    other = dl.Recording(one.values, 10, truth=np.zeros(12, int), truth_names=("hop",))
    for recording in (one, as_recordings([other, one])[1], dl.resample(one, 5)[0], one[::2]):
        assert (recording.truth == -1).mean() == pytest.approx(1 / 3, abs=0.06)
        names = dict.fromkeys(map(recording.truth_name, recording.truth))
        assert list(names) == [labels[0], "unlabelled", labels[1]]
    assert any("-1 counts as a class" in note for note in one.notes) == ("-1" in labels)


def test_a_recording_knows_whether_its_rate_was_stated(read):
    bare = "x,y\n1.5,2\n2.5,1\n0.5,7\n"
    assert not read(bare).has_rate and not read(bare)[::2].has_rate
    assert read(bare, fps=1).has_rate and read(CLEAN).has_rate and dl.resample(read(CLEAN), 1)[0].has_rate
