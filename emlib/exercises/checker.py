"""Runs a reader's function on several inputs and says, kindly and exactly, how it did."""

import html
import inspect
import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

Function = Callable[..., Any]
_CURES = {
    "could not be broadcast": "To use one number for each row, stand the numbers up as a column with [:, None].",
    "bitwise_xor": "Python writes a power as x**2.",
    "operand type(s) for ^": "Python writes a power as x**2.",
}


@dataclass(frozen=True)
class Verdict:
    """True if the exercise is solved. Shows as a coloured note in a notebook."""

    state: Literal["correct", "not yet", "not attempted yet"]
    name: str
    detail: str

    def __bool__(self) -> bool:
        return self.state == "correct"

    def __repr__(self) -> str:
        return f"{self.name}: {self.state}. {self.detail}"

    def _repr_html_(self) -> str:
        colour = {"correct": "#009E73", "not yet": "#D55E00", "not attempted yet": "#9AA1AC"}[self.state]
        message, _, evidence = map(html.escape, self.detail.partition("\n"))
        return (
            f'<div style="border-left: 5px solid {colour}; padding: 4px 12px"><b>{self.name}: {self.state}.</b> '
            f"{message}{f'<pre>{evidence}</pre>' if evidence else ''}</div>"
        )


@dataclass(frozen=True)
class Exercise:
    """Call it with the reader's function to get a `Verdict`. It never raises.

    Attributes:
        name: The name of the function that the reader writes.
        reference: Gives the right answer, by way of emlib or scipy where it can.
        cases: Makes the argument tuples to try. The first should be small enough to follow by hand.
        mistakes: What to say about each usual mistake, and a function that makes it. A reader whose results
            match that function's on every case gets the message.
        tolerance: Relative, and absolute for values near zero.
        judge: For answers that are random or not unique: judge(result, expected, *arguments) replaces the comparison.
    """

    name: str
    reference: Function
    cases: Callable[[], Iterable[tuple[Any, ...]]]
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    tolerance: float = 1e-7
    judge: Callable[..., bool] | None = None

    def __call__(self, function: Function) -> Verdict:
        if not callable(function):
            return Verdict("not yet", self.name, f"Pass the function itself, {self.name}, without calling it.")
        cases = list(self.cases())
        results = [_attempt(function, case) for case in cases]
        if _is_blank(results[0]):
            return Verdict("not attempted yet", self.name, "Replace each ... with your code and run the cell again.")
        for number, (case, result) in enumerate(zip(cases, results, strict=True), 1):
            expected = self.reference(*deepcopy(case))
            if not self._accepts(result, expected, case):
                advice = self._recognise(results, cases) or _describe(result, expected)
                return Verdict("not yet", self.name, f"{advice}\n{self._evidence(number, case, expected, result)}")
        return Verdict("correct", self.name, f"It gave the right answer on all {len(cases)} test inputs.")

    def or_reference(self, function: Function | None) -> tuple[Function, bool]:
        """For labs: the reader's function if it passes and the reference if not, and whether it is the reader's."""
        return (function, True) if function is not None and self(function) else (self.reference, False)

    def _accepts(self, result: Any, expected: Any, case: tuple[Any, ...]) -> bool:
        if isinstance(result, Exception) or self.judge is None:
            return _same(result, expected, self.tolerance)
        try:
            return bool(self.judge(result, expected, *deepcopy(case)))
        except Exception:  # The result is not even of the right kind.
            return False

    def _recognise(self, results: list[Any], cases: list[tuple[Any, ...]]) -> str | None:
        for message, mistake in self.mistakes.items():
            pairs = [(result, _attempt(mistake, case)) for result, case in zip(results, cases, strict=True)]
            compared = [pair for pair in pairs if not all(isinstance(each, Exception) for each in pair)]
            if compared and all(_same(result, wrong, self.tolerance) for result, wrong in compared):
                return message
        return None

    def _evidence(self, number: int, case: tuple[Any, ...], expected: Any, result: Any) -> str:
        names = inspect.signature(self.reference).parameters
        lines = [
            f"Test input {number}:",
            *(_line(f"  {name} = ", value) for name, value in zip(names, case, strict=False)),
        ]
        lines.append(_line("Expected: ", expected))
        if not isinstance(result, Exception):
            lines += [_line("Yours:    ", result), *_unseen_difference(result, expected)]
        return "\n".join(lines)


def with_one_result(function: Function, position: int, wrong: Function) -> Function:
    """A mistake: the function with one of its results replaced by wrong(*arguments, *right_results)."""

    def mistaken(*arguments: Any) -> tuple[Any, ...]:
        right = function(*arguments)
        return (*right[:position], wrong(*arguments, *right), *right[position + 1 :])

    return mistaken


class _ChangedInput(Exception):
    pass


def _attempt(function: Function, case: tuple[Any, ...]) -> Any:
    """The function's result on a copy of the case, or the exception that it raised."""
    arguments = deepcopy(case)
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            result = function(*arguments)
    except Exception as error:
        return error
    changed = (isinstance(old, np.ndarray) and not _same(new, old, 0) for new, old in zip(arguments, case, strict=True))
    return _ChangedInput() if any(changed) else result


def _is_blank(result: Any) -> bool:
    if isinstance(result, Exception):
        return isinstance(result, NotImplementedError) or "ellipsis" in str(result).lower()
    return result is ... or (isinstance(result, tuple) and any(part is ... for part in result))


def _same(result: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(result, Exception) or isinstance(expected, Exception) or result is None:
        return False
    if isinstance(expected, tuple):
        parts = result if isinstance(result, tuple | list) or np.ndim(result) else ()
        return len(parts) == len(expected) and all(map(_same, parts, expected, [tolerance] * len(expected)))
    if isinstance(expected, str):
        return isinstance(result, str) and result == expected
    try:
        result, expected = np.asarray(result, float), np.asarray(expected, float)
    except (TypeError, ValueError):
        return False
    return result.shape == expected.shape and np.allclose(result, expected, tolerance, tolerance / 100, equal_nan=True)


def _describe(result: Any, expected: Any) -> str:
    """What is wrong, when it is none of the known mistakes."""
    if isinstance(result, _ChangedInput):
        return "Your function changed an array that it was given. Write x = x - y in place of x -= y, or copy it first."
    if isinstance(result, Exception):
        frames = [
            frame for frame in traceback.extract_tb(result.__traceback__) if "emlib" not in Path(frame.filename).parts
        ]
        where = f" at `{frames[0].line}`" if frames and frames[0].line else ""
        advice = "".join(f" {cure}" for sign, cure in _CURES.items() if sign in str(result))
        return (
            f"Your function raised {type(result).__name__}{where}: {' '.join(str(result).split()).rstrip('.')}.{advice}"
        )
    if result is None:
        return "Your function returned nothing. Does it end with a return statement?"
    if isinstance(expected, tuple):
        if not isinstance(result, tuple | list) or len(result) != len(expected):
            return f"Return {len(expected)} values, separated by commas."
        for number, (part, wanted) in enumerate(zip(result, expected, strict=True), 1):
            if not _same(part, wanted, 1e-7):
                return f"Look at returned value {number} of {len(expected)}. {_describe(part, wanted)}"
    try:
        numbers, wanted = np.asarray(result, float), np.asarray(expected, float)
    except (TypeError, ValueError):
        return "That is not the expected answer."
    if numbers.shape != wanted.shape:
        return f"The result has shape {numbers.shape}, and should have shape {wanted.shape}."
    if not np.isfinite(numbers).all() and np.isfinite(wanted).all():
        return "The result contains nan or inf. Look for a division by zero, the log of zero, or an overflow."
    if np.allclose(numbers, wanted, rtol=0.05, atol=0):
        return "The numbers are close, but not close enough. If you iterate, go on for longer; if you round, don't."
    return "The shape is right, but the numbers differ."


def _unseen_difference(result: Any, expected: Any) -> list[str]:
    """Where two arrays differ most, if rounding and the dots make them print alike."""
    arrays = isinstance(result, np.ndarray) and isinstance(expected, np.ndarray)
    if not arrays or result.shape != expected.shape or _shown(result) != _shown(expected):
        return []
    place = np.unravel_index(np.abs(np.subtract(result, expected, dtype=float)).argmax(), expected.shape)
    return [f"They differ most at {list(map(int, place))}: expected {expected[place]:.8g}, yours {result[place]:.8g}."]


def _line(label: str, value: Any) -> str:
    parts = [_shown(part) for part in (value if isinstance(value, tuple) else [value])]
    if names := getattr(value, "_fields", None):
        parts = [f"{part} ({name.replace('_', ' ')})" for part, name in zip(parts, names, strict=True)]
    text = "\n".join(parts)
    return label + text.replace("\n\n", "\n").replace("\n", "\n" + " " * len(label))


def _shown(value: Any) -> str:
    if isinstance(value, bytes) and len(value) > 60:
        return f"{value[:60]!r}... ({len(value):,} bytes)"
    with np.printoptions(precision=4, threshold=24, edgeitems=2, legacy="1.25"):
        return f"{value:.6g}" if isinstance(value, float) else getattr(value, "__name__", None) or str(value)
