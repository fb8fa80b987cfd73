"""Which rows of a file are the table: the column names, and the records under them."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from emlib.arrays import Array
from emlib.datasets.cells import MISSING, Cell, as_text, is_number
from emlib.datasets.rows import Rows

SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|summe|gesamt|合计|总计|平均值?", re.IGNORECASE)


def arrange(rows: Rows, header: int | None) -> tuple[int, Array, dict[str, Array]]:
    """The line of the names, the line of each record, and the cells of each column."""
    if not rows:
        raise ValueError("The file is empty. Save the table again.")
    header = _line_of_names(rows) if header is None else header
    if header != 0 and header not in rows.lines:
        raise ValueError(f"header={header!r} is not a line that holds anything. Lines count from 1; 0 means no names.")
    records = rows[rows.lines > header]
    if not records:
        raise ValueError(f"There are no rows under the column names on line {header}.")
    names = next((row.cells for row in rows[rows.lines == header]), ("",) * records.widths[0])
    _require_even(records, names, header)
    _refuse_summaries(records)
    columns: dict[str, Array] = {}
    for position, name in enumerate(names, 1):
        cells = records.column(position - 1)
        if name != "" or (cells != "").any():
            label = " ".join(as_text(name).split()) or f"column {position}"
            while label in columns:
                label += f" (column {position})"
            columns[label] = cells
    return header, records.lines, columns


def _line_of_names(rows: Rows) -> int:
    """The fullest row above the first record. A title or a note fills half of the columns at most.

    But R and pandas leave the first name blank, which may be one name of two. So a row with one blank more than the
    fullest is taken first: if the fuller one held the names after all, they will be reported among the numbers.
    """
    half = rows.filled[:100].max() / 2
    above = list(takewhile(lambda row: row.filled <= half or not any(map(_is_value, row.cells)), rows[:100]))
    if candidates := [row for row in above if row.filled > half or (len(row.cells) == 2 and row.cells[0] == "")]:
        fullest = max(candidates, key=lambda row: row.filled)
        return next(r.line for r in candidates if r.filled >= fullest.filled - 1 and len(r.cells) == len(fullest.cells))
    first = next(iter(rows[len(above) :]))
    split = len(first.cells) == 2 and all(map(is_number, first.cells))
    commas = " If the file is one column with decimal commas, pass separator=';'." if split else ""
    raise ValueError(
        f"Line {first.line} has the value {as_text(next(filter(_is_value, first.cells)))!r} where a column name was "
        f"expected. Give the line that holds the names, as in header={first.line}, or header=0 if none does.{commas}"
    )


def _is_value(cell: Cell) -> bool:
    return cell != "" and (cell in MISSING or is_number(cell))


def _require_even(records: Rows, names: tuple[Cell, ...], header: int) -> None:
    """A field too many or too few would shift values into the wrong columns."""
    needed = max((position for position, name in enumerate(names, 1) if name != ""), default=len(names))
    for line, cells, _ in records[(records.widths < needed) | (records.widths > len(names))]:
        if len(cells) < needed or any(cells[len(names) :]):
            named = f"header={line} if it holds the column names, or " if line in records.lines[:5] else ""
            raise ValueError(
                f"Line {line}, which begins {cells[0]!r}, has {len(cells)} field{'s' * (len(cells) > 1)}, but line "
                f"{header or records.lines[0]} has {len(names)}. Mend its separators, or pass {named}skip=[{line}]."
            )


def _refuse_summaries(records: Rows) -> None:
    for line, cells, _ in records[-3:]:
        label = next(cell for cell in cells if cell != "")
        if SUMMARY.fullmatch(as_text(label).rstrip(":：")) and sum(label in row.cells for row in records) == 1:
            raise ValueError(
                f"Line {line} begins {label!r}, so it looks like a summary of the rows above. "
                f"Pass skip=[{line}], or give it another label if it is a record."
            )


def refuse_totals(table: pd.DataFrame, lines: Array) -> None:
    """A last row of totals need not have a label. In a very small table, the sums could be chance."""
    numbers = table.select_dtypes("number").to_numpy(float)
    numbers = numbers[:, ~np.isnan(numbers[-1])]
    above, last = numbers[:-1], numbers[-1]
    if len(above) < 3 or above.size < 10 or not np.allclose(np.nansum(above, axis=0), last, rtol=1e-3, atol=0):
        return
    if (np.abs(last) > np.fmax.reduce(np.abs(above))).any():
        raise ValueError(
            f"Each number on line {lines[-1]} is the sum of those above it, so it looks like a row of totals. "
            f"Pass skip=[{lines[-1]}], or move it up if it is a record."
        )
