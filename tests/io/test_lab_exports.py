"""Tables in the layouts that trackers, motion capture and sensors export, each written here from scratch."""

import numpy as np
import pandas as pd
import pytest

import dynseg_lab as dl
from dynseg_lab.inputs import as_recordings

N = 24
FRAMES = np.arange(N)
VALUES = (200 + np.random.default_rng(0).normal(0, 9, (N, 6))).round(3)
X1, Y1, Z1, X2, Y2, Z2 = COLUMNS = list(VALUES.T)
SURE = np.linspace(0.8, 1, N).round(3)
MARKERS = [f"{marker} {axis}" for marker in ("hip", "knee") for axis in "XYZ"]
SENSORS = [f"{sensor}_{axis}" for sensor in ("Acc", "Gyr") for axis in "XYZ"]


def table(heading, *columns, sep=","):
    """`heading`, written with commas, over the columns. A single value fills its column."""
    body = pd.DataFrame(dict(enumerate(columns))).to_csv(header=False, index=False, sep=sep)
    return heading.replace(",", sep) + "\n" + body


def vicon(section, rate, heading, *columns):
    return table(f"{section}\n{rate}\n{heading}", *columns) + "\n"


QTM = "NO_OF_FRAMES,24\nNO_OF_MARKERS,2\nFREQUENCY,150\nANALOG_FREQUENCY,1200\n"
QTM += "TIME_STAMP,2021-03-04 09:10,5.2\n"
TRC = "PathFileType,4,(X/Y/Z),a.trc\nDataRate,CameraRate,NumFrames,NumMarkers,Units,OrigDataRate\n"
TRC += "120,60,24,2,mm,60\n"
TRC_TITLES = "Frame#,Time,hip,,,knee,,,\n,,X1,Y1,Z1,X2,Y2,Z2\n"
TRAJECTORIES = vicon("Trajectories", 100, ",,hip,,,knee,,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm",
                     FRAMES + 1, 0, *COLUMNS)  # fmt: skip
DEVICES = vicon("Devices", 1000, ",,Plate - Force,,,Plate - Moment,,\nFrame,Sub Frame,Fx,Fy,Fz,Mx,My,Mz\n"
                ",,N,N,N,N.mm,N.mm,N.mm", FRAMES // 10 + 1, FRAMES % 10, *COLUMNS)  # fmt: skip
MOTIVE = "Format Version,1.25,Take Notes,,Capture Frame Rate,240.000000,Export Frame Rate,120.000000\n\n"
POSITIONS = [name.replace(" ", " Position ") for name in MARKERS]

# The file's name and text, then its channels and rate.
EXPORTS = {
    "DeepLabCut, from frame 100": (
        "a.csv",
        table(
            "scorer" + ",net" * 9 + "\nbodyparts,a,a,a,b,b,b,c,c,c\ncoords" + ",x,y,likelihood" * 3,
            FRAMES + 100,
            X1,
            Y1,
            SURE,
            Z1,
            X2,
            SURE,
            Y2,
            Z2,
            SURE,
        ),
        ["a x", "a y", "b x", "b y", "c x", "c y"],
        None,
    ),
    "DeepLabCut, three animals": (
        "a.csv",
        table(
            "scorer"
            + ",net" * 9
            + "\nindividuals,1,1,1,2,2,2,3,3,3\nbodyparts"
            + ",nose" * 9
            + "\ncoords"
            + ",x,y,likelihood" * 3,
            FRAMES,
            X1,
            Y1,
            SURE,
            Z1,
            X2,
            SURE,
            Y2,
            Z2,
            SURE,
        ),
        [f"{animal} nose {axis}" for animal in "123" for axis in "xy"],
        None,
    ),
    "SLEAP, untracked": (
        "a.csv",
        table(
            "track,frame_idx,instance.score,a.x,a.y,a.score,b.x,b.y,b.score,c.x,c.y,c.score",
            "",
            FRAMES,
            0.1,
            X1,
            Y1,
            0.3,
            Z1,
            X2,
            SURE,
            Y2,
            Z2,
            SURE,
        ),
        ["a.x", "a.y", "b.x", "b.y", "c.x", "c.y"],
        None,
    ),
    "Anipose": (
        "a.csv",
        table(
            "a_x,a_y,a_z,a_error,a_ncams,a_score,b_x,b_y,b_z,b_error,fnum",
            X1,
            Y1,
            Z1,
            SURE,
            3,
            SURE,
            X2,
            Y2,
            Z2,
            SURE,
            FRAMES,
        ),
        ["a_x", "a_y", "a_z", "b_x", "b_y", "b_z"],
        None,
    ),
    "OpenFace 2": (
        "a.csv",
        table(
            "frame, face_id, timestamp, confidence, success, gaze_0_x, gaze_0_y, pose_Tx, p_0, x_0, y_0",
            FRAMES + 1,
            0,
            (FRAMES / 30).round(3),
            SURE,
            1,
            *COLUMNS,
        ),
        ["gaze_0_x", "gaze_0_y", "pose_Tx", "p_0", "x_0", "y_0"],
        30,
    ),
    "MediaPipe, numbered, in bare milliseconds": (
        "a.csv",
        table("time,x1,y1,z1,v1,x2,y2,z2,v2", (FRAMES * 1000 / 30).round(), X1, Y1, Z1, SURE, X2, Y2, Z2, 0),
        ["x1", "y1", "z1", "x2", "y2", "z2"],
        30,
    ),
    "a row for each keypoint": (
        "a.csv",
        table(
            "frame,timestamp,keypoint,X,Y,Z,visibility",
            FRAMES.repeat(2),
            "",
            ["hip", "knee"] * N,
            *VALUES.reshape(-1, 3).T,
            0.9,
        ),
        MARKERS,
        None,
    ),
    "TRC with rounded times": (
        "a.trc",
        table(TRC + TRC_TITLES, FRAMES + 1, (FRAMES / 120).round(2), *COLUMNS, "", sep="\t"),
        MARKERS,
        120,
    ),
    "TRC with spaces": (
        "a.trc",
        table(TRC + "Frame#,Time,hip,knee\nx1,y1,z1,x2,y2,z2", FRAMES + 1, FRAMES / 120, *COLUMNS, sep=" "),
        MARKERS,
        120,
    ),
    "Qualisys analog": (
        "a.tsv",
        table(QTM + "CHANNEL_NAMES,a,b,c,d,e,f\nCHANNEL_GAIN,1,1,1,1,1,1", *COLUMNS, sep="\t"),
        list("abcdef"),
        150,
    ),
    "a clock that stands still": ("a.csv", table("timestamp,a,b,c,d,e,f", 0, *COLUMNS), list("abcdef"), None),
    "STO": (
        "a.sto",
        table(
            "Results\nversion=1\nnRows=24\n\nUnits are S.I. units (second meters ...)\nendheader\n"
            "time,a,b,c,d,e,f",
            *(np.char.mod("%16.8f", c) for c in (FRAMES / 50, *COLUMNS)),
            sep="\t",
        ),
        list("abcdef"),
        50,
    ),
    "Vicon": ("a.csv", "\ufeff" + TRAJECTORIES, MARKERS, 100),
    "Vicon devices": ("a.csv", DEVICES, ["Fx", "Fy", "Fz", "Mx", "My", "Mz"], 1000),
    "Vicon, three sections": (
        "a.csv",
        "Events\n100\nSubject,Context,Name,Time (s)\nP,Left,Foot Off,1.5\n\n" + TRAJECTORIES + DEVICES,
        MARKERS,
        100,
    ),
    "Motive": (
        "a.csv",
        table(
            MOTIVE
            + ",Type,"
            + ",Marker" * 10
            + "\n,Name,,hip,hip,hip,hip,knee,knee,knee,U 9,U 9,U 9\n,ID,"
            + ",9F:1" * 10
            + "\n,Parent,"
            + "," * 10
            + "\n,,"
            + ",Position" * 3
            + ",Marker Quality"
            + ",Position" * 6
            + "\nFrame,Time (Seconds),TimeCode,X,Y,Z,,X,Y,Z,X,Y,Z",
            FRAMES,
            (FRAMES / 120).round(6),
            "15:26:46:12.02",
            X1,
            Y1,
            Z1,
            SURE,
            X2,
            Y2,
            Z2,
            *[np.where(FRAMES == 5, 1.5, np.nan)] * 3,
        ),
        POSITIONS,
        120,
    ),
    "older Motive": (
        "a.csv",
        table(
            MOTIVE
            + ","
            + ",Marker" * 6
            + "\n,,hip,hip,hip,knee,knee,knee\n,,1,1,1,2,2,2\n,"
            + ",Position" * 6
            + "\nFrame,Time,X,Y,Z,X,Y,Z",
            FRAMES,
            (FRAMES / 120).round(6),
            *COLUMNS,
        ),
        POSITIONS,
        120,
    ),
    "Qualisys": (
        "a.tsv",
        table(QTM + "EVENT,go,3,0.02\nMARKER_NAMES,hip,knee", *COLUMNS, sep="\t"),
        MARKERS,
        150,
    ),
    "Qualisys with times": (
        "a.tsv",
        table(
            QTM + "MARKER_NAMES,hip,knee\nTRAJECTORY_TYPES,Measured,Mixed",
            FRAMES + 1,
            (FRAMES / 150).round(5),
            *COLUMNS,
            sep="\t",
        ),
        MARKERS,
        150,
    ),
    "Qualisys with titles": (
        "a.tsv",
        table(
            QTM + f"MARKER_NAMES,hip,knee\nFrame,Time,{','.join(MARKERS)},",
            FRAMES + 1,
            (FRAMES / 150).round(5),
            *COLUMNS,
            sep="\t",
        ),
        MARKERS,
        150,
    ),
    "Qualisys 6D": (
        "a.tsv",
        table(
            QTM + "BODY_NAMES,a,b\n\na X,Y,Z,Residual,,b X,Y,Z,Residual,",
            X1,
            Y1,
            Z1,
            SURE,
            "",
            X2,
            Y2,
            Z2,
            SURE,
            sep="\t",
        ),
        ["a X", "Y", "Z", "b X", "Y (2)", "Z (2)"],
        150,
    ),
    "Xsens with a counter that wraps": (
        "a.txt",
        table(
            "// Start Time: Unknown\n// Update Rate: 100.0Hz\n// Filter Profile: human (46.1)\n"
            f"PacketCounter,SampleTimeFine,Year,Second,UTC_Nano,UTC_Valid,{','.join(SENSORS)},StatusWord",
            (FRAMES + 65530) % 65536,
            "",
            "",
            "",
            "",
            "",
            *COLUMNS,
            2,
            sep="\t",
        ),
        SENSORS,
        100,
    ),
    "Xsens without a stated rate": (
        "a.txt",
        table(
            f"// General information:\nPacketCounter,SampleTimeFine,{','.join(SENSORS)}",
            FRAMES + 7,
            81234 + 250 * FRAMES,
            *COLUMNS,
            sep="\t",
        ),
        SENSORS,
        40,
    ),
    "Xsens DOT": (
        "a.csv",
        table(
            f"sep=,\nDeviceTag:,left\nOutputRate:,60Hz\n\nPacketCounter,SampleTimeFine,{','.join(SENSORS)},Status",
            FRAMES,
            1_234_567_890 + 16667 * FRAMES,
            *COLUMNS,
            0,
        ),
        SENSORS,
        60,
    ),
    "ROS": (
        "a.csv",
        table(
            "%time,field.header.seq,field.header.stamp,field.header.frame_id,a,b,c,d,e,f,field.covariance0",
            16 * 10**17 + 50_000_000 * FRAMES,
            FRAMES + 700,
            0,
            "map",
            *COLUMNS,
            SURE,
        ),
        list("abcdef"),
        20,
    ),
    "ActiGraph counts": (
        "a.csv",
        table(
            "--- ActiGraph ---\nStart Time 08:30:00\nEpoch Period (hh:mm:ss) 00:00:10\n---",
            *COLUMNS,
        ),
        [],
        0.1,
    ),
    "ActiGraph raw": (
        "a.csv",
        table(
            "--- M/d/yyyy at 30 Hz  Filter Normal ---\nEpoch Period (hh:mm:ss) 00:00:00\na,b,c,d,e,f",
            *COLUMNS,
        ),
        list("abcdef"),
        30,
    ),
    "an index that starts at 100": (
        "a.csv",
        table("n,a,b,c,d,e,f", FRAMES + 100, *COLUMNS),
        list("abcdef"),
        None,
    ),
    "a filter's frequency is no rate": (
        "a.csv",
        table("Cutoff frequency,6\nFiltered at 6 Hz\na,b,c,d,e,f", *COLUMNS),
        list("abcdef"),
        None,
    ),
    "minutes since 1970 in seconds": (
        "a.csv",
        table("time,a,b,c,d,e,f", 1_700_000_000 + 60 * FRAMES, *COLUMNS),
        list("abcdef"),
        1 / 60,
    ),
    "one frame a second": ("a.csv", table("time (s),a,b,c,d,e,f", FRAMES, *COLUMNS), list("abcdef"), 1),
    "a time that counts frames": ("a.csv", table("time,a,b,c,d,e,f", FRAMES, *COLUMNS), list("abcdef"), None),
}


@pytest.fixture
def write(tmp_path):
    def written(text, name="a.csv"):
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return tmp_path / name

    return written


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_gives_its_movement_names_and_rate(write, tool, newline):
    name, text, channels, fps = EXPORTS[tool]
    recording = dl.read_recording(write(text.replace("\n", newline), name))
    assert list(recording.channels) == channels
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.fps if recording.has_rate else None) == pytest.approx(fps)


def test_late_frames_keep_their_place_on_the_videos_clock(write):
    path = write(EXPORTS["DeepLabCut, from frame 100"][1])
    assert (dl.read_recording(path).start_time, dl.read_recording(path, fps=25).start_time) == (100, 4)


def test_another_section_or_a_confidence_is_read_on_request(write):
    assert dl.read_recording(write(TRAJECTORIES + DEVICES), part="devices").fps == 1000
    with pytest.raises(dl.InputError, match=r"several sections: 'Joints', 'Devices'.*part="):
        dl.read_recording(write(TRAJECTORIES.replace("Trajectories", "Joints") + DEVICES))
    chosen = dl.read_recording(write(EXPORTS["OpenFace 2"][1]), columns=["confidence", "frame"])
    assert chosen.channels == ("confidence",)


def test_a_score_or_an_error_beside_no_point_is_a_measurement(write):
    assert dl.read_recording(write(table("x,y,v,jaw score,heading error", *COLUMNS[:5]))).n_channels == 5


def test_each_of_two_faces_has_its_own_failures(write):
    text = table(
        "frame,face_id,success,pose_Rx", FRAMES // 2, FRAMES % 2, FRAMES != 5, FRAMES * (FRAMES != 5) / 2
    )
    recording = dl.read_recording(write(text.replace("True", "1").replace("False", "0")))
    np.testing.assert_array_equal(recording.values, FRAMES.reshape(-1, 2) / 2)


def test_keypoints_in_capitals_at_the_start_of_rows_are_no_settings(write):
    points = ["LEFT_EYE", "RIGHT_EYE", "LEFT_HIP", "NOSE"] * 6
    recording = dl.read_recording(write(table("landmark,frame,x,y", points, FRAMES // 4, X1, Y1)))
    np.testing.assert_array_equal(recording.values, VALUES[:, :2].reshape(6, 8))


def test_a_jump_of_the_clock_is_named_as_one(write):
    path = write(table("time,a", np.where(FRAMES < 12, FRAMES, FRAMES + 20) / 10, X1))
    with pytest.raises(dl.InputError, match=r"jump in its clock at row 12 \(line 14.*1.1 to 3.2.*max_gap"):
        dl.read_recording(path)
    assert [len(piece) for piece in dl.read_recordings(path, max_gap=3)] == [12, 12]


def test_a_long_table_with_text_far_down_is_read_as_one(write, monkeypatch):
    monkeypatch.setattr("dynseg_lab.io.delimited._CHUNK_CELLS", 8)
    rows = "".join(f"{x:.3f};{y:.3f}\n".replace(".", ",") for x, y in VALUES[:, :2] / 100)
    recording = dl.read_recording(write(f"a;b\n{rows}−1,5;2,5\n"))
    np.testing.assert_allclose(recording.values, [*(VALUES[:, :2] / 100).round(3), [-1.5, 2.5]], atol=1e-3)


PAIR = np.random.default_rng(1).normal(300, 9, (40, 2, 4)).round(2)
LONG = pd.DataFrame(PAIR.reshape(-1, 4), columns=["nose x", "nose y", "tail x", "tail y"])
LONG = LONG.assign(track=["ann", "bob"] * 40, frame_idx=np.arange(40).repeat(2))
LEVELS = [["net"], ["ann", "bob"], ["nose", "tail"], ["x", "y"]]
WIDE = pd.DataFrame(
    PAIR.reshape(40, -1),
    columns=pd.MultiIndex.from_product(LEVELS, names=["scorer", "individuals", "bodyparts", "coords"]),
)


@pytest.mark.parametrize(
    "text", [LONG.to_csv(index=False), LONG.sort_values(["track", "frame_idx"]).to_csv(), WIDE.to_csv()]
)
def test_two_animals_are_read_side_by_side_apart_or_as_an_interaction(write, text):
    path = write(text)
    both = dl.read_recording(path)
    np.testing.assert_array_equal(both.values, PAIR.reshape(40, -1))
    assert (both.bodies, both.channels[4]) == (("ann", "bob"), "bob nose x")
    each, pair = dl.read_recordings(path, individual="each"), dl.read_interaction(path, fps=30)
    assert [one.name for one in each] == ["a.csv (ann)", "a.csv (bob)"]
    assert (pair.names, pair.fps) == (("ann", "bob"), 30)
    for bob in (each[1], pair["bob"].motion, dl.read_recording(path, individual="bob")):
        np.testing.assert_array_equal(bob.values, PAIR[:, 1])
        assert bob.channels == ("nose x", "nose y", "tail x", "tail y")
    with pytest.raises(dl.InputError, match="no individual 'eve', only 'ann', 'bob'"):
        dl.read_recording(path, individual="eve")


@pytest.mark.parametrize("first", [0, 1])
def test_an_animal_that_appears_late_stays_in_step_with_the_other(write, first):
    text = LONG.drop(1).assign(frame_idx=lambda rows: rows["frame_idx"] + first).to_csv(index=False)
    pair = dl.read_interaction(write(text))
    np.testing.assert_array_equal(np.stack([one.motion.values for one in pair.agents], axis=1), PAIR[1:])


@pytest.mark.parametrize("frame", [LONG, WIDE])
def test_a_dataframe_of_two_animals_is_read_like_its_file(frame):
    (both,) = as_recordings(frame)
    np.testing.assert_array_equal(both.values, PAIR.reshape(40, -1))
    assert (both.bodies, both.channels[4]) == (("ann", "bob"), "bob nose x")


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (LONG.assign(track=""), "several rows for each frame: column 'frame_idx' repeats"),
        (LONG.drop(columns="frame_idx").assign(time=np.arange(80) / 50), "take turns between 'ann', 'bob'"),
    ],
)
def test_rows_of_several_animals_are_never_one_track(write, frame, message):
    with pytest.raises(dl.InputError, match=message):
        dl.read_recording(write(frame.to_csv(index=False)))
