from dataclasses import replace

import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.io import write_interaction


def write(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text, "utf-8")
    return folder


def motion(start, fps, n_frames):
    return "time,x\n" + "".join(f"{start + i / fps},{start + i / fps}\n" for i in range(n_frames))


WORDS = "start,stop,word\n100.5,101,赤\n101,101,=up\n"


def test_a_written_folder_reads_back_in_any_units(tmp_path):
    game = dl.datasets.simulate_flag_game(3, language="ja", fps=30)
    tiny = replace(game["performer"].motion, values=game["performer"].motion.values * 1e-9)
    words = [*game["instructor"].words, (0.1, 0.2, "=1+1"), (0.2, 0.3, "NA"), (0.3, 0.3, "007")]
    write_interaction(tmp_path / "g", dl.Interaction([dl.Agent("a", words=words), dl.Agent("b", tiny)]))
    back = dl.read_interaction(tmp_path / "g")
    assert (back.name, back.fps, back["b"].motion.channels) == ("g", 30, tiny.channels)
    assert [word.text for word in back["a"].words] == [word.text for word in dl.Agent("", words=words).words]
    np.testing.assert_allclose(back["b"].motion.values, tiny.values, rtol=1e-9)
    assert ",=" not in (tmp_path / "g/a.words.csv").read_text("utf-8")


def test_words_follow_the_motions_clock_and_other_files_are_ignored(tmp_path):
    write(tmp_path, a_words_csv=WORDS, b_motion_csv=motion(100, 10, 8), truth_csv="x", __b_motion_csv="x")
    game = dl.read_interaction(tmp_path)
    assert game["a"].words == (dl.Word(0.5, 1, "赤"), dl.Word(1, 1, "=up"))
    assert "2 of a's 2 words" in game.notes[-1]


def test_textgrids_and_words_alone(tmp_path):
    segments = dl.Segmentation([5, 10], [0, 1], 10, "words")
    dl.io.write_segments(tmp_path / "b.TextGrid", [segments], class_names=["red", "up"])
    game = dl.read_interaction(write(tmp_path, a_words_csv=WORDS))
    assert [word.text for word in game["b"].words] == ["red", "up"] and game.duration == 102


def test_two_motions_are_put_on_one_clock(tmp_path):
    game = dl.read_interaction(
        write(tmp_path, a_motion_csv=motion(0, 10, 50), b_motion_csv=motion(1, 25, 200))
    )
    assert game.fps == 25 and len(game) == 98
    for agent in game.agents:
        np.testing.assert_allclose(agent.motion.values[:, 0], 1 + agent.motion.times, atol=1e-6)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_words_csv": WORDS}, "two agents"),
        ({"a_words_csv": WORDS, "a_words_tsv": WORDS}, "Keep one"),
        ({"a_words_csv": WORDS, "b_motion_csv": "x,y\n1,5\n3,4\n2,2\n"}, "no frame rate"),
        ({"a_motion_csv": motion(0, 10, 5), "b_motion_csv": motion(9, 10, 5)}, "one clock"),
    ],
)
def test_faulty_folders_name_the_cause(tmp_path, files, message):
    with pytest.raises(dl.InputError, match=message):
        dl.read_interaction(write(tmp_path, **files))


def test_missing_folders_and_unusable_names(tmp_path):
    with pytest.raises(dl.InputError, match="Cannot read"):
        dl.read_interaction(tmp_path / "none")
    game = dl.Interaction([dl.Agent("a", words=[(0, 1, "x")]), dl.Agent("../b")])
    with pytest.raises(dl.InputError, match="file name"):
        write_interaction(tmp_path / "g", game)
    assert not list(tmp_path.iterdir())
