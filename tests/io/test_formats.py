"""Workbooks, motion capture's formats and files of arrays."""

import pickle
import sys
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

import dynseg_lab as dl

N = 30
VALUES = np.random.default_rng(0).normal(100, 9, (N, 6)).round(2)
TIMES, LABELS = np.arange(N) / 50, np.arange(N) // 10
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def write_xlsx(path, sheets):
    def cell(value):
        return (
            f'<c t="inlineStr"><is><t>{value}</t></is></c>'
            if isinstance(value, str)
            else f"<c><v>{value}</v></c>"
        )

    def relations(kind, targets):
        items = (
            f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{t}"/>' for n, t in enumerate(targets)
        )
        return f"<Relationships>{''.join(items)}</Relationships>"

    with zipfile.ZipFile(path, "w") as book:
        listing = "".join(
            f'<sheet name="{title}" sheetId="{n + 1}" r:id="r{n}"/>' for n, title in enumerate(sheets)
        )
        book.writestr("_rels/.rels", relations("officeDocument", ["xl/workbook.xml"]))
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{RELATIONS}"><sheets>{listing}</sheets></workbook>'
        )
        files = [f"worksheets/{n}.xml" for n in range(len(sheets))]
        book.writestr("xl/_rels/workbook.xml.rels", relations("worksheet", files))
        for file, rows in zip(files, sheets.values(), strict=True):
            cells = (
                rows
                if isinstance(rows, str)
                else "".join(f"<row>{''.join(map(cell, r))}</row>" for r in rows)
            )
            book.writestr(
                f"xl/{file}", f'<worksheet xmlns="{MAIN}"><sheetData>{cells}</sheetData></worksheet>'
            )
    return path


def test_a_workbook_gives_its_one_large_sheet(tmp_path):
    rows = [["Trial 3"], [], ["time", *"abcde", 6], *np.column_stack([TIMES, VALUES]).tolist()]
    walk = dl.read_recording(write_xlsx(tmp_path / "a.xlsx", {"About": [["subject", 7]], "Walk": rows}))
    np.testing.assert_array_equal(walk.values, VALUES)
    assert (walk.channels, walk.fps) == (tuple("abcde6"), 50)
    path = write_xlsx(tmp_path / "a.xlsx", {"Walk": rows, "Run": rows[:20]})
    with pytest.raises(dl.InputError, match=r"several sheets: 'Walk', 'Run'.*part="):
        dl.read_recording(path)
    assert len(dl.read_recording(path, part="Run")) == 17


def test_words_in_a_workbook(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", {"Words": [["start", "stop", "word"], [0.5, 1, "red"]]})
    assert dl.io.read_words(path) == [dl.Word(0.5, 1, "red")]


def test_c3d_gives_markers_and_on_request_angles_or_analog_channels(tmp_path):
    ezc3d = pytest.importorskip("ezc3d")
    content, points = ezc3d.c3d(), np.ones((4, 4, N))
    points[:3, :2], points[:3, 2] = VALUES.reshape(N, 2, 3).T, np.nan
    content["parameters"]["POINT"]["RATE"]["value"] = [59.94]
    content["parameters"]["POINT"]["LABELS"]["value"] = ["hip", "knee", "*2", "KneeAngles"]
    content.add_parameter("POINT", "ANGLES", ["KneeAngles"])
    content["parameters"]["ANALOG"]["RATE"]["value"] = [119.88]
    content["parameters"]["ANALOG"]["LABELS"]["value"] = ["EMG"]
    content["data"]["points"], content["data"]["analogs"] = points, np.sin(np.arange(2 * N)).reshape(1, 1, -1)
    content.write(str(path := tmp_path / "a.c3d"))
    markers = dl.read_recording(path)
    np.testing.assert_allclose(markers.values, VALUES, rtol=1e-6)
    assert (markers.channels[3], markers.fps) == ("knee X", 59.94)
    assert dl.read_recording(path, part="angles").channels[0] == "KneeAngles X"
    analog = dl.read_recording(path, part="analog")
    assert (analog.channels, len(analog), analog.fps) == (("EMG",), 2 * N, 119.88)
    path.write_bytes(path.read_bytes()[:-700])
    assert any("of its 30 frames" in note for note in dl.read_recording(path).notes)


def test_without_ezc3d_the_refusal_says_so(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ezc3d", None)
    (tmp_path / "a.c3d").touch()
    with pytest.raises(dl.InputError, match=r"needs the package ezc3d.*as CSV"):
        dl.read_recording(tmp_path / "a.c3d")


def test_bvh_with_positions_on_any_joint(tmp_path):
    hierarchy = (
        "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 3 Zrotation Xrotation Yrotation\nJOINT Left Leg {\n"
        "OFFSET 0 1 0\nCHANNELS 3 Xposition Yposition Zposition\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\n}\n"
    )
    np.savetxt(
        tmp_path / "a.bvh",
        VALUES,
        header=f"{hierarchy}MOTION\nFrames: {N}\nFrame Time: .0333333",
        comments="",
    )
    recording = dl.read_recording(tmp_path / "a.bvh")
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.channels[2:4], recording.fps) == (("Hips Yrotation", "Left Leg Xposition"), 30)


def write_arrays(path, arrays):
    if path.suffix == ".npz":
        np.savez(path, **arrays)
    elif path.suffix == ".mat":
        savemat(path, arrays)
    else:
        with pytest.importorskip("h5py").File(path, "w") as file:
            file.update(arrays)
    return path


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.h5"])
def test_the_obvious_array_comes_with_its_times_rate_and_labels(tmp_path, name):
    path = tmp_path / name
    timed = dl.read_recording(write_arrays(path, {"X": VALUES.T, "t": TIMES, "y": LABELS}), labels="y")
    rated = dl.read_recording(write_arrays(path, {"X": VALUES, "fps": 50, "labels": LABELS}))
    for recording in (timed, rated):
        np.testing.assert_array_equal(recording.values, VALUES)
        np.testing.assert_array_equal(recording.truth, LABELS)
        assert recording.fps == 50
    write_arrays(path, {"acc": VALUES[:, :3], "gyro": VALUES[:, 3:]})
    with pytest.raises(dl.InputError, match=r"several arrays: 'acc', 'gyro'.*part="):
        dl.read_recording(path)
    np.testing.assert_array_equal(dl.read_recording(path, part="gyro").values, VALUES[:, 3:])


def test_a_matlab_struct_with_channels_in_rows(tmp_path):
    trial = {"angles": VALUES.T, "Fs": 120, "names": np.array(list("abcdef"), object), "who": "Ann"}
    recording = dl.read_recording(write_arrays(tmp_path / "a.mat", {"trial": trial}))
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.channels, recording.fps) == (tuple("abcdef"), 120)


@pytest.mark.parametrize("transposed", [True, False])
def test_sleap_analysis_files(tmp_path, transposed):
    tracks = np.stack([VALUES, VALUES + 500]).reshape(2, N, 3, 2).transpose(0, 3, 2, 1)
    scores = np.full((2, 3, N), 0.9)
    arrays = {"tracks": tracks, "point_scores": scores}
    arrays = {key: array if transposed else array.T for key, array in arrays.items()}
    arrays |= {"node_names": np.array([b"head", b"neck", b"tail"]), "track_names": np.array([b"f", b"m"])}
    recording = dl.read_recording(write_arrays(tmp_path / "a.h5", arrays))
    np.testing.assert_array_equal(recording.values, np.hstack([VALUES, VALUES + 500]))
    assert (recording.bodies, recording.channels[7]) == (("f", "m"), "m head y")


def write_pandas_table(path, titles):
    rows = np.zeros(N, [("index", "i8"), ("values_block_0", "f8", 9)])
    rows["index"] = 100 + np.arange(N)
    rows["values_block_0"] = np.insert(VALUES, [2, 4, 6], 0.9, axis=1)
    with pytest.importorskip("h5py").File(path, "w") as file:
        file["df_with_missing/table"] = rows
        file["df_with_missing"].attrs["pandas_type"] = np.bytes_("frame_table")
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(titles, 0))
    return path


def test_deeplabcut_files(tmp_path):
    titles = [("net", part, axis) for part in "abc" for axis in ("x", "y", "likelihood")]
    recording = dl.read_recording(write_pandas_table(tmp_path / "a.h5", titles))
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.channels[:3], recording.start_time) == (("a x", "a y", "b x"), 100)


def test_no_pickle_in_a_file_runs_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(tmp_path / "a.npz", X=np.array([[Touch()] * 2] * 2, object))
    for path in (write_pandas_table(tmp_path / "a.h5", [Touch()]), tmp_path / "a.npz"):
        with pytest.raises(dl.InputError):
            dl.read_recording(path)
    assert not (tmp_path / "ran").exists()


def test_a_small_file_that_declares_a_huge_array_is_refused(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("X", (10**9, 50), "f8", chunks=True)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("X.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 4)}
        )
    for name in ("a.h5", "a.npz"):
        with pytest.raises(dl.InputError, match="the limit is"):
            dl.read_recording(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((f"a.{end}", "is not a readable") for end in ("xlsx", "bvh", "npz", "mat")),
        ("a.h5", "HDF5 file"),
        ("a.c3d", "C3D file"),
        ("a.slp", "SLEAP project.*Export Analysis"),
        ("a.tak", "Motive take.*CSV or C3D"),
        ("a.csv.gz", "Unpack it"),
        ("a.srt", "holds words or labels"),
        ("a.log", "text of an unknown kind.*rename"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, name, message):
    (tmp_path / name).write_text("one\ntwo\nthree\n")
    with pytest.raises(dl.InputError, match=message):
        dl.read_recording(tmp_path / name)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.c3d", "a.mat", "a.h5"])
def test_a_missing_file_is_said_to_be_missing(tmp_path, name):
    with pytest.raises(dl.InputError, match="does not exist"):
        dl.read_recording(tmp_path / name)
