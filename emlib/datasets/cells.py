"""From the cells of a file to columns of numbers or of text."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from emlib.arrays import Array
from emlib.checks import listing

Cell = str | float  # A workbook stores its numbers as numbers.

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")
MISSING = frozenset(["", "?", "NA", "na", "N/A", "n/a", "NaN", "nan", "NULL", "null", *SPREADSHEET_ERRORS])
_PLAIN = str.maketrans("−．\u00a0\u202f\u2009’", "-.   '")
_THOUSANDS = {".": ", '", ",": ". '"}  # what may stand between thousands, for each decimal mark
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}([{between}])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, between in _THOUSANDS.items()
}
_AS_PYTHON = {mark: str.maketrans(mark, ".", between) for mark, between in _THOUSANDS.items()}
_LABEL = re.compile(r"0\d+|\d{16,}")  # As a number it would lose its leading zeros, or its last digits.


def as_number(cell: Cell, decimal: str) -> float | None:
    """The cell's value if it is a number written with this decimal mark."""
    if isinstance(cell, float):
        return cell
    if not _NUMBER[decimal].fullmatch(cell := cell if cell.isascii() else cell.translate(_PLAIN)):
        return None
    return value if math.isfinite(value := float(cell.translate(_AS_PYTHON[decimal]))) else None


def is_number(cell: Cell) -> bool:
    return as_number(cell, ".") is not None or as_number(cell, ",") is not None


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def convert(
    columns: Mapping[str, Array],
    lines: Array,
    missing: Collection[str],
    text: Collection[str],
    decimal: str | None,
    *,
    comma_separated: bool,
) -> dict[str, pd.Series]:
    """Each column as numbers or text. Where 1,234 could be either number, the file's other numbers decide."""
    if unknown := [name for name in text if name not in columns]:
        raise ValueError(f"text names {listing(unknown)}, but the columns are {listing(columns, 20)}.")
    # A marker such as "-999" also stands for the number that a workbook stores.
    stored = {value for marker in missing if (value := as_number(marker, ".")) is not None and as_text(value) == marker}
    gaps: set[Cell] = {*missing, *stored}
    read = [_Column(name, cells, lines, gaps, decimal, name in text) for name, cells in columns.items()]
    shown = {mark for column in read if len(column.readings) == 1 for mark in column.readings}
    return {column.name: column.values(shown, comma_separated) for column in read}


def _as_numbers(cells: Sequence[Cell], written: str, decimal: str) -> Array | None:
    """The values of the cells, if all are numbers with this decimal mark. `written` is their text, run together."""
    # Among these characters, Python's float accepts just what `as_number` does, and it is many times quicker.
    if re.fullmatch(rf"[0-9eE+\-{decimal}]*", written):
        plain = cells if decimal == "." else [c.replace(",", ".") if isinstance(c, str) else c for c in cells]
        try:
            values = np.array(plain, float)
        except ValueError:
            return None
        return values if np.isfinite(values).all() else None
    numbers = list(takewhile(lambda value: value is not None, (as_number(cell, decimal) for cell in cells)))
    return np.array(numbers) if len(numbers) == len(cells) else None


class _Column:
    """One column, and what its cells mean under each decimal mark that suits them all."""

    def __init__(
        self,
        name: str,
        cells: Array,
        lines: Array,
        missing: Collection[Cell],
        decimal: str | None,
        is_text: bool,
    ) -> None:
        self.name, self.cells, self.lines = name, cells, lines
        self.gaps = np.fromiter(map(missing.__contains__, cells), bool, len(cells))
        self.given: list[Any] = cells[~self.gaps].tolist()
        strings = self.given if set(map(type, self.given)) == {str} else [c for c in self.given if isinstance(c, str)]
        self.written = "".join(strings)
        self.readings: dict[str, Array] = {}
        if is_text or (self.written.isdecimal() and any(map(_LABEL.fullmatch, strings))):
            return
        marks = decimal or ".,"
        tried = {mark: _as_numbers(self.given, self.written, mark) for mark in marks}
        self.readings = {mark: values for mark, values in tried.items() if values is not None}
        if not self.readings:
            self._require_mostly_text(marks)

    def values(self, shown: set[str], comma_separated: bool) -> pd.Series:
        """`shown` are the decimal marks that the file's columns leave no doubt about."""
        if not self.readings:
            return pd.Series(
                [np.nan if gap else as_text(c) for c, gap in zip(self.cells, self.gaps.tolist(), strict=True)]
            )
        values = np.full(len(self.cells), np.nan)
        values[~self.gaps] = self.readings[self._mark(shown, comma_separated)]
        whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
        return pd.Series(values.astype(np.int64) if whole else values)

    def _mark(self, shown: set[str], comma_separated: bool) -> str:
        if len(self.readings) == 1 or np.array_equal(self.readings["."], self.readings[","]):
            return next(iter(self.readings))
        if len(shown) == 1:
            return next(iter(shown))
        if comma_separated and not shown and "," not in self.written:
            return "."  # Those who separate fields with commas write decimal points.
        cell = self.given[int(np.argmax(self.readings["."] != self.readings[","]))]
        raise ValueError(
            f"{self._place(cell)}, which could be {as_number(cell, '.'):g} or {as_number(cell, ','):g}. "
            "Pass decimal='.' for the first, or decimal=',' for the second."
        )

    def _require_mostly_text(self, marks: str) -> None:
        """One stray word must not quietly turn a column of measurements into text."""
        occurrences = Counter(self.given)
        numbers = set(filter(is_number, occurrences))
        if 2 * sum(occurrences[cell] for cell in numbers) < len(self.given):
            return
        misfits = {mark: [cell for cell in occurrences if as_number(cell, mark) is None] for mark in marks}
        mark = min(marks, key=lambda mark: len(misfits[mark]))
        cell = misfits[mark][0]
        if cell in numbers:
            raise ValueError(
                f"{self._place(cell)}, which is not a number if the decimal mark is {mark!r}. "
                f"Write all numbers the same way, or pass text=[{self.name!r}] to keep the column as text."
            )
        line = self._line(cell)
        names = f"header={line} if that line holds the column names, " if line in self.lines[:5] else ""
        raise ValueError(
            f"{self._place(cell)} among its numbers. Correct it, or pass missing=[{cell!r}] if it means no value, "
            f"{names}skip=[{line}] to leave the line out, or text=[{self.name!r}] to keep the column as text."
        )

    def _place(self, cell: Cell) -> str:
        return f"Line {self._line(cell)}: column {self.name!r} has {cell!r}"

    def _line(self, cell: Cell) -> int:
        return int(self.lines[np.argmax(self.cells == cell)])
