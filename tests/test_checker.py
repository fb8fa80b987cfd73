import numpy as np
import pytest

from emlib.exercises.checker import Exercise
from emlib.exercises.lesson00 import weighted_mean


def changes_its_input(values, shares):
    shares /= shares.sum()
    return values @ shares


@pytest.mark.parametrize(
    ("attempt", "state", "words"),
    [
        (lambda values, shares: ..., "not attempted yet", "Replace"),
        (lambda values, shares: values * ..., "not attempted yet", "Replace"),
        (lambda values, shares: None, "not yet", "returned nothing"),
        (lambda values, shares: values[99], "not yet", "raised IndexError"),
        (lambda values: 0, "not yet", "raised TypeError"),
        (lambda values, shares: values * shares, "not yet", "shape (3,), and should have shape ()"),
        (lambda values, shares: np.nan, "not yet", "nan or inf"),
        (lambda values, shares: 85 / 1.5, "not yet", "Test input 2"),
        (lambda values, shares: "<b>", "not yet", "not the expected answer"),
        (changes_its_input, "not yet", "changed an array"),
        (56.7, "not yet", "without calling it"),
        (lambda values, shares: sum(values * shares) / sum(shares), "correct", "all 3"),
    ],
)
def test_verdicts(attempt, state, words):
    verdict = weighted_mean(attempt)
    assert verdict.state == state
    assert words in verdict.detail
    assert verdict._repr_html_().count("<b>") == 1


def test_arrays_that_print_alike_are_told_apart():
    exercise = Exercise("zeros", lambda n: np.zeros((n, 2)), lambda: [(50,)])
    verdict = exercise(lambda n: np.where(np.arange(2 * n).reshape(n, 2) == 41, 0.25, 0.0))
    assert "differ most at [20, 1]: expected 0, yours 0.25" in verdict.detail
