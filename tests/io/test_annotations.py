"""Words and labels as annotation tools and speech recognisers save them."""

import json

import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab import Word

WORDS = [Word(0.5, 1.25, "white"), Word(1.25, 2, "up"), Word(62, 63.5, "now")]
SPANS = [{"start": word.start, "end": word.stop, "word": f" {word.text}"} for word in WORDS]


def lines(pattern):
    """`pattern` for each word, with times in seconds (a, b), milliseconds (A, B) and as 01:02.500 (c, d)."""

    def clock(time):
        return f"{int(time // 60):02}:{time % 60:06.3f}"

    return "".join(
        pattern.format(
            n=n, w=w.text, a=f"{w.start:.3f}", b=f"{w.stop:.3f}", A=int(1000 * w.start), B=int(1000 * w.stop),
            c=clock(w.start), d=clock(w.stop), length=w.stop - w.start,
        )
        for n, w in enumerate(WORDS, 1)
    )  # fmt: skip


BORIS_PREAMBLE = "Observation id,one,,,\n,,,,\nTime offset (s),0.0,,,\n" + "variable,12,,,\n" * 9
FILES = {
    "subtitles.srt": lines("{n}\n00:{c} --> 00:{d}\n<i>{w}</i>\n\n").replace(".", ","),
    "subtitles.vtt": "WEBVTT\n\n" + lines("NOTE hush\n\ncue-{n}\n{c} --> {d} align:start\n<v Ann>{w}\n\n"),
    "whisper.tsv": "start\tend\ttext\n" + lines("{A}\t{B}\t{w}\n"),
    "whisper.json": json.dumps({"segments": [{"start": 0, "end": 64, "text": "all", "words": SPANS}]}),
    "whisper segments.json": json.dumps({"segments": SPANS}).replace('"word"', '"text"'),
    "whisper.cpp.json": '{"transcription": ['
    + lines('{{"offsets": {{"from": {A}, "to": {B}}}, "text": "{w}"}},')[:-1]
    + "]}",
    "transformers.json": '{"chunks": [' + lines('{{"timestamp": [{a}, {b}], "text": "{w}"}},')[:-1] + "]}",
    "audacity.txt": lines("{a}\t{b}\t{w}\n\\\t300.0\t3400.0\n"),
    "elan.txt": lines('"speech"\t""\t"{a}"\t"{b}"\t"{length}"\t"{w}"\n'),
    "elan in milliseconds.txt": lines("speech\tAnn\t{A}\t{B}\t{w}\tgame.eaf\n"),
    "elan in all notations.txt": lines("speech\t\t00:{c}\t{a}\t{A}\t00:{d}\t{b}\t{B}\t{w}\n"),
    "elan with titles.txt": "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec\tspeech\n"
    + lines("{a}\t{b}\t{length}\t{w}\n"),
    "boris.csv": "Observation id,Time offset (s),Subject,Behavior,Start (s),Stop (s),Comment start\n"
    + lines("one,0.0,Ann,{w},{a},{b},\n"),
    "boris tabular.csv": f"{BORIS_PREAMBLE}Time,Subject,Behavior,Comment,Status\n"
    + lines("{a},Ann,{w},,START\n{b},Ann,{w},,STOP\n"),
    "boris 8 tabular.csv": "Observation id,Time offset (s),Subject,Behavior,Behavior type,Time,Image index\n"
    + lines("one,0.0,Ann,{w},START,{a},NA\none,0.0,Ann,{w},STOP,{b},NA\n"),
    "events.tsv": "onset\tduration\ttrial_type\n" + lines("{a}\t{length}\t{w}\n"),
    "aligner.csv": "Begin,End,Label,Type\n" + lines("{a},{b},{w},words\n{a},{b},AH,phones\n"),
    "units.csv": "Take 1\nstart,end,word\ns,s,-\n" + lines("{a},{b},{w}\n"),
    "titled audacity.txt": "Take 1\n" + lines("{a}\t{b}\t{w}\n"),
    "speakers.csv": "speaker,start,end,word\n" + lines("S{n},{a},{b},{w}\n"),
}


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return written


@pytest.mark.parametrize("name", FILES)
def test_each_tools_file_gives_the_same_words(write, name):
    assert dl.io.read_words(write(name, FILES[name])) == WORDS


def test_subjects_and_speakers_are_tiers(write):
    path = write("a.csv", "Subject,Behavior,Start (s),Stop (s)\n" + lines("M{n},{w},{a},{b}\n"))
    with pytest.raises(dl.InputError, match="several tiers: its tiers are 'M1', 'M2', 'M3'"):
        dl.io.read_words(path)
    assert (
        dl.io.read_words(path, "M2")
        == dl.io.read_words(write("b.csv", FILES["speakers.csv"]), "S2")
        == WORDS[1:2]
    )


def test_a_word_without_times_lies_between_its_neighbours(write):
    words = [SPANS[0], {"word": "42"}, SPANS[2]]
    path = write("a.json", json.dumps({"segments": [{"start": 0, "end": 64, "words": words}]}))
    assert dl.io.read_words(path)[1] == Word(1.25, 62, "42")


def test_quotation_marks_in_whispers_table_swallow_no_rows(write):
    words = dl.io.read_words(write("a.tsv", 'start\tend\ttext\n0\t7000\t"Up, now\n7000\t9000\tand down"\n'))
    assert words == [Word(0, 7, '"Up, now'), Word(7, 9, 'and down"')]


def test_words_at_the_same_time_keep_their_order(write):
    words = dl.io.read_words(write("a.csv", "start,stop,word\n1,2,white\n1,2,up\n1,2,now\n"))
    assert [word.text for word in dl.Agent("a", words=words).words] == ["white", "up", "now"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"people": []}', "Whisper's JSON"),
        ("a.csv", "start,stop,word\n0.5 s,1,up\n1.5 s,2,up\n", "'0.5 s' in row 0"),
        ("a.txt", "Hello there.\nAnd so on.\n", "has no times"),
        ("a.srt", "hello", "not a readable file of subtitles"),
        ("a.boris", "{}", "BORIS project.*aggregated events"),
        (
            "a.csv",
            "Time,Behavior,Status\n1.5,walk,START\n2,sit,POINT\n",
            "'walk' starts at row 0.*never stops",
        ),
        ("a.csv", "start_frame,stop_frame,word\n1,5,up\n", "counts frames"),
    ],
)
def test_refusals_name_the_cause(write, name, text, message):
    with pytest.raises(dl.InputError, match=message):
        dl.io.read_words(write(name, text))


def test_textgrid_times_may_be_negative_or_have_exponents(write):
    intervals = [(-0.5, 5e-05, 'say ""1"" !'), (5e-05, 2, "item [2]")]
    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = -0.5\nxmax = 2\ntiers? <exists>\n'
    text += (
        'size = 1\nitem []:\n item [1]:\n class = "IntervalTier"\n name = "words"\n xmin = -0.5\n xmax = 2\n'
    )
    text += " intervals: size = 2\n"
    text += "".join(f' intervals [1]:\n xmin = {a}\n xmax = {b}\n text = "{t}"\n' for a, b, t in intervals)
    expected = [Word(-0.5, 5e-05, 'say "1" !'), Word(5e-05, 2, "item [2]")]
    assert dl.io.read_words(write("a.TextGrid", text)) == expected


def elan(tiers, origin=0):
    """A document with the slots s0 at 1 s and s3 at 4 s, and s1 and s2 unaligned."""

    def annotation(key, text, first, second):
        kind = "ALIGNABLE" if first.startswith("s") else "REF"
        links = f'TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{second}"'
        if kind == "REF":
            links = f'ANNOTATION_REF="{first}"' + f' PREVIOUS_ANNOTATION="{second}"' * bool(second)
        value = f"\n<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>\n"
        inner = f'<{kind}_ANNOTATION ANNOTATION_ID="{key}" {links}>{value}</{kind}_ANNOTATION>'
        return f"<ANNOTATION>{inner}</ANNOTATION>"

    body = "".join(
        f'<TIER TIER_ID="{title}">{"".join(annotation(*row) for row in rows)}</TIER>'
        for title, rows in ({"speech": [("a0", "white up now", "s0", "s3")]} | tiers).items()
    )
    slots = '<TIME_SLOT TIME_SLOT_ID="s0" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="s3" TIME_VALUE="4000"/>'
    slots += '<TIME_SLOT TIME_SLOT_ID="s1"/><TIME_SLOT TIME_SLOT_ID="s2"/>'
    header = f'<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="a.mp4" TIME_ORIGIN="{origin}"/></HEADER>'
    return f"<ANNOTATION_DOCUMENT>{header}<TIME_ORDER>{slots}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"


UNALIGNED = [("a1", "white", "s0", "s1"), ("a2", "up", "s1", "s2"), ("a3", "now", "s2", "s3")]
SUBDIVIDED = [("a3", "now", "a0", "a2"), ("a1", "white", "a0", ""), ("a2", "up", "a0", "a1")]
GLOSSES = [(f"g{key}", text.upper(), key, "") for key, text, *_ in UNALIGNED]


@pytest.mark.parametrize("origin", [0, 2500])
@pytest.mark.parametrize("words", [UNALIGNED, SUBDIVIDED])
def test_elan_words_without_times_share_their_parents_span(write, words, origin):
    path = write("a.eaf", elan({"gloss": GLOSSES, "words": words}, origin))
    expected = [
        (n + origin / 1000, n + 1 + origin / 1000, t) for n, t in enumerate(["white", "up", "now"], 1)
    ]
    assert dl.io.read_words(path) == [Word(*word) for word in expected]
    assert dl.io.read_words(path, "gloss") == [Word(a, b, text.upper()) for a, b, text in expected]


WALK = "time,x,gait\n" + "".join(f"{10 + i / 10},{i * i % 7},{'ab'[i // 10]}\n" for i in range(20))
NAMED = ["sit"] * 5 + ["unlabelled"] * 3 + ["walk"] * 2 + ["hop"] * 2 + ["walk"] * 8


def names(recording):
    return [recording.truth_name(label) for label in recording.truth]


def test_labels_come_from_a_column_of_any_name(write):
    recording = dl.read_recording(
        write("a.csv", WALK.replace(",a\n", ",4\n").replace(",b\n", ",\n")), labels="gait"
    )
    assert (recording.channels, names(recording)) == (("x",), ["4"] * 10 + ["unlabelled"] * 10)
    with pytest.raises(dl.InputError, match="no column 'gate'"):
        dl.read_recording(write("a.csv", WALK), labels="gate")


@pytest.mark.parametrize(
    "text",
    [
        "10\t10.5\tSit\n10.8\t12\twalk\n11\t11.2\thop\n",
        "start,stop,activity\n0,0.5,sit\n0.8,2,walk\n1,1.2,hop\n",
        "start_frame,end_frame,label\n100,105,sit\n108,120,walk\n110,112,hop\n",
    ],
)
def test_labels_come_from_a_file_of_intervals(write, text):
    path, labels = write("a.csv", WALK), write("a.labels.txt", text)
    assert names(dl.read_recording(path, labels=labels)) == NAMED
    assert names(dl.read_recordings(path, labels="{name}.labels.txt")[0]) == NAMED


@pytest.mark.parametrize("name", ["a.TextGrid", "a.eaf", "segments.csv"])
def test_exported_segments_come_back_as_labels(write, tmp_path, name):
    found = dl.Segmentation([3, 7, 20], [1, 0, 1], 10, "a.csv")
    dl.io.write_segments(tmp_path / name, [found], ["sit", "walk"], start_times=[10])
    back = dl.read_recording(write("a.csv", WALK), labels=tmp_path / name)
    assert names(back) == np.array(["sit", "walk"])[found.frame_labels].tolist()


def test_labels_that_cannot_be_placed_are_refused(write):
    with pytest.raises(dl.InputError, match="cover no frame"):
        dl.read_recording(write("a.csv", WALK), labels=write("b.txt", "50.5\t60\tsit\n"))
    for name in ("audacity.txt", "subtitles.srt"):
        with pytest.raises(dl.InputError, match=r"no frame rate.*fps="):
            dl.read_recording(write("a.csv", "x\n1.5\n2.5\n"), labels=write(name, FILES[name]))
