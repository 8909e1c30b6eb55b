"""Every exercise's check against its lesson's solution, other right answers, and plausible wrong ones."""

import re

import nbformat
import numpy as np
import pytest

from dynseg_lab.course import check, lesson_paths

SOLUTIONS = {
    match[2]: match[1]
    for path in lesson_paths()
    for cell in nbformat.read(path, as_version=4).cells
    if "<summary>Solution" in cell.source
    for match in re.finditer(r'```python\n(.*?course\.check\("(\d\.\d)".*?)```', cell.source, re.DOTALL)
}

# What a reader might write in place of a part of the solution.
WRONG = {
    "0.1": [("2 / 10", "0.8"), ("2 / 10", "20"), ("2 / 10", "0.3")],
    "0.2": [
        (
            "segmentation.lengths[segmentation.labels == label].mean()",
            "np.median(segmentation.lengths[segmentation.labels == label])",
        ),
        (".mean()", "[0]"),
        (".mean()", ".sum()"),
        ("== label", "== 0"),
        ("segmentation.fps", "25"),
    ],
    "1.1": [("(y - mean)", "y"), ("mean + x", "x"), ("x @ U", "x[:3] @ U[:3]"), ("mean + x @ U", "y")],
    "1.2": [
        ("s**2", "s"),
        ("s**2", "s**3"),
        (" + 1", ""),
        ("kept, share", "kept, 0.9"),
        ("np.cumsum(s**2) / np.sum(s**2)", "(np.cumsum(s) / np.sum(s)) ** 2"),
        ("np.searchsorted(kept, share) + 1", "np.abs(kept - share).argmin() + 1"),
        ("np.searchsorted(kept, share) + 1", "np.sum(s**2 / np.sum(s**2) > 1 - share)"),
    ],
    "1.3": [
        ("fast[1:] & ~fast[:-1]", "np.diff(speed) > threshold"),
        ("fast[1:] & ~fast[:-1]", "np.diff(fast)"),
        (" + 1", ""),
        ("> threshold", "> 1"),
    ],
    "2.1": [
        (".max()", "[0]"),
        (".max()", "[-1]"),
        (".max()", ".mean()"),
        ("np.log(0.5)", "np.log(2)"),
        ("np.abs(np.linalg.eigvals(F)).max()", "np.abs(np.linalg.eigvals(F).max())"),
        ("np.abs(np.linalg.eigvals(F)).max()", "np.linalg.norm(F, 2)"),
        ("np.log(radius)", "(radius - 1)"),
    ],
    "2.2": [("len(F)", "2"), ("np.eye(len(F))", "1"), ("- F,", "- F.T,"), ("- F,", "+ F,")],
    "2.3": [
        ("delta**2", "delta"),
        ("delta**2", "0.7**2"),
        ("(s**2 + delta**2)", "s**2 + delta**2"),
        ("U.T", "U"),
    ],
    "3.1": [(" + 1", ""), ("l_min + 1", "3"), ("cuts, n_frames]", "cuts, n_frames - 1]")],
    "3.2": [
        ("n_frames - l_min", "n_frames"),
        ("l_max - l_min", "2"),
        ("return sum(counts)", "return counts[0]"),
    ],
    "3.3": [("-5", "-37"), ("-290", "-3")],
    "4.1": [("/ 4", "/ 2"), (" - 2", ""), ("(q_i / q_j + q_j / q_i - 2)", "q_i / q_j + q_j / q_i - 2")],
    "4.2": [
        ("/ np.add.outer(sizes, sizes)", "/ sizes[:, None] + sizes"),
        ("/ np.add.outer(sizes, sizes)", "/ sizes + sizes[:, None]"),
        (" / np.add.outer(sizes, sizes)", ""),
        ("dist * np", "np"),
        ("np.inf", "0"),
        ("np.outer(sizes, sizes) / np.add.outer(sizes, sizes)", "np.minimum.outer(sizes, sizes)"),
    ],
    "4.3": [(" / 2", ""), ("np.sqrt", ""), ("-J @", "J @"), ("-2:", ":2"), ("len(S)", "6")],
    "5.1": [("law[::-1].cumsum()[::-1]", "(1 - law.cumsum())"), (".cumsum()[::-1]", ".cumsum()")],
    "5.2": [("A.T", "A"), ("values.real.argmax()", "1"), (" * mean_lengths", ""), (" / frames.sum()", "")],
    "5.3": [
        ("[[0.5, 2.0], [0.0, 0.5]]", "[[0.6, -0.8], [0.8, 0.6]]"),
        ("[[0.5, 2.0], [0.0, 0.5]]", "[[0.707, -0.707], [0.707, 0.707]]"),
        ("F1.T", "F1"),
        ("0.5", "1.0"),
        ("F1.T", "np.array([[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]])"),
    ],
    "6.1": [
        (") + noise", ")"),
        ("amplitude**2", "amplitude"),
        ("n / noise", "1 / noise"),
        ("n / noise", "n * noise"),
    ],
    "6.2": [
        ("C * ", ""),
        ("C * ", "(C - 1) * "),
        ("min(longest, t) + 1", "min(longest, t)"),
        ("range(shortest", "range(1"),
    ],
    "6.3": [
        (":, following", ":, 2"),
        (":, following", "following"),
        (" - logs.max()", ""),
        ("logs.max()", "-1000"),
    ],
    "7.1": [
        (".prod", ".sum"),
        (" / likelihoods.sum()", ""),
        (":, words]", ":, words[:1]]"),
        (":, words]", ":, list(set(words))]"),
    ],
    "7.2": [
        ("len(p_lag) // 2", "2"),
        ("p_lag @", "p_lag[::-1] @"),
        ("coupling[", "coupling.T["),
        ("t - D : t + D", "5 - D : 5 + D"),
    ],
    "7.3": [('"red up": "white down"', '"red up": "white up"')],
    "8.1": [
        ("np.median", "np.mean"),
        (", prepend=0", ""),
        ("/ fps", "/ 25"),
        ("np.diff(stops, prepend=0)", "stops"),
    ],
    "8.2": [(".max()", "[0]"), (".max()", "[1]"), (".max()", ".min()"), ("1 - ", "")],
    "8.3": [
        (".min()", ".max()"),
        ("scores.max()", "scores[-1]"),
        ("- margin", "- 0.5"),
        ("- margin", "* (1 + margin)"),
    ],
}
ALSO_RIGHT = {
    "1.3": [
        (
            "np.flatnonzero(fast[1:] & ~fast[:-1]) + 1",
            "[t for t in range(1, len(fast)) if fast[t] > fast[t - 1]]",
        )
    ],
    "2.1": [("np.log(0.5)", "-0.693"), ("np.log(0.5) / np.log(radius)", "-1 / np.log2(radius)")],
    "2.2": [
        (
            "np.linalg.solve(np.eye(len(F)) - F, g)",
            "sum(np.linalg.matrix_power(F, k) @ g for k in range(300))",
        )
    ],
    "3.1": [("list(zip(starts, [*cuts, n_frames]))", "zip(starts, [*cuts, n_frames])")],
    "4.2": [("cost.shape)", "cost.shape)[::-1]")],
    "4.3": [("vectors[:, -2:] * np.sqrt(values[-2:])", "-(vectors * np.sqrt(np.abs(values)))[:, :-3:-1]")],
    "5.1": [("law[::-1].cumsum()[::-1]", "(1 - law.cumsum() + law)")],
    "5.2": [("vectors[:, values.real.argmax()].real", "np.linalg.matrix_power(A, 100)[0]")],
    "6.1": [
        ("1 / (1 / amplitude**2 + n / noise)", "amplitude**2 - n * amplitude**4 / (n * amplitude**2 + noise)")
    ],
}


def verdict(number, old="", new=""):
    code = SOLUTIONS[number].replace("course.check", "verdict = check")
    assert old in code
    names = {"np": np, "check": check}
    exec(code.replace(old, new), names)
    return names["verdict"]


def test_every_exercise_is_tried_with_wrong_answers():
    assert WRONG.keys() == SOLUTIONS.keys()


@pytest.mark.parametrize("number", SOLUTIONS)
def test_right_answers_pass_and_wrong_ones_get_a_hint(number):
    for change in [(), *ALSO_RIGHT.get(number, [])]:
        assert verdict(number, *change).state == "right", change
    for change in WRONG[number]:
        found = verdict(number, *change)
        assert found.state == "wrong" and "raised" not in found.message, (change, found)


def test_a_division_by_zero_names_the_case():
    found = verdict("6.1", "n / noise", "1 / (noise / n)")
    assert found.state == "wrong" and "n = 0" in found.message and "Precisions add" in found.message
