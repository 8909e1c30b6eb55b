import numpy as np
import pytest

from dynseg_lab import InputError
from dynseg_lab.course import check


@pytest.mark.parametrize(
    ("answer", "state", "words"),
    [
        (..., "open", "replace the ..."),
        (lambda F, g: ..., "open", "replace the ..."),
        (lambda F, g: None, "wrong", "return"),
        (lambda F, g: F, "wrong", "shape (2,)"),
        (lambda F, g: 1 / 0, "wrong", "division by zero"),
        (lambda F, g: np.nan * g, "wrong", "not at rest"),
        (lambda F, g: np.linalg.solve(F - np.eye(len(F)), g), "wrong", "sign"),
        (lambda F, g: list(np.linalg.inv(np.eye(len(F)) - F) @ g), "right", "Right"),
    ],
)
def test_verdicts(answer, state, words):
    verdict = check("2.2", answer)
    assert verdict.state == state and words in verdict.message


def test_the_readers_text_stays_text():
    def answer(F):
        raise ValueError("<script>")

    assert "<script>" not in check("2.1", answer)._repr_html_()


@pytest.mark.parametrize("number", ["2.9", "77.1", "two", "2"])
def test_unknown_exercise(number):
    with pytest.raises(InputError, match="no exercise"):
        check(number, 1)
