"""`read_table`: a CSV, TSV or xlsx file as people save them. What is ambiguous is an error, never a guess."""

import csv
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import chardet
import clevercsv
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from emlib.checks import listing
from emlib.datasets.cells import MISSING, Cell, convert, is_number
from emlib.datasets.layout import arrange, refuse_totals
from emlib.datasets.rows import Rows

MOST_BYTES = 20_000_000
MOST_UNPACKED_BYTES = 200_000_000  # A workbook is a zip archive.
MOST_CELLS = 5_000_000  # of a sheet, from A1 to its last cell
MOST_COLUMNS = 1000
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
# A table has so few letters that "Belém" can pass for Russian. So these are suggested, and never assumed.
DOUBTFUL = {"cp1251": "Cyrillic", "big5hkscs": "Traditional Chinese", "cp949": "Korean", "cp932": "Japanese"}
# Numbers and repeats drown the few words of a table. A digit after a high byte may be part of a Chinese character.
NUMBERS = re.compile(rb"(?<![\x80-\xff])[-0-9.,;\s]{2,}")
SEPARATORS = (",", ";", "\t", "|")
SAMPLE_LINES = 100  # in which to look for the separator


def read_table(
    source: str | os.PathLike[str] | bytes,
    *,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    skip: Iterable[int] = (),
    missing: Iterable[str] = (),
    text: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a table of up to 20 MB. Each column comes back as numbers or as text, with NaN in the gaps.

    Most files need no option. Where one is needed, the ValueError names the line, the value and the option.
    The result's `attrs["reading"]` says in words how the file was understood.

    Args:
        source: The path of a CSV, TSV or xlsx file, or its contents.
        decimal: The decimal mark, "." or ",".
        separator: The character between the fields of a text file.
        encoding: Of a text file. UTF-8, UTF-16, Windows-1252 and GBK are recognised; name any other.
        sheet: The name of a workbook's sheet, if several hold numbers.
        header: The line that holds the column names, counted from 1 as an editor does. 0 means that none does.
        skip: Lines to leave out, such as a row of units or of totals.
        missing: More ways of writing "no value", besides a blank, NA, ? and the like.
        text: Columns to keep as text.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    if separator is not None and len(separator) != 1:
        raise ValueError(f'separator must be one character, such as ";" or "\\t", not {separator!r}.')
    content = _contents(source)
    if zipfile.is_zipfile(io.BytesIO(content)):
        rows, how = _sheet_rows(content, sheet)
    else:
        rows, how, separator = _text_rows(content, encoding, separator)
    gaps = MISSING | {str(marker) for marker in _several(missing)}
    rows = rows[(rows.filled > 0) & ~np.isin(rows.lines, _several(skip))]
    if (width := rows.widths.max(initial=0)) > MOST_COLUMNS:
        raise ValueError(f"The table has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Save fewer of them.")
    header, lines, columns = arrange(rows, header)
    table = pd.DataFrame(convert(columns, lines, gaps, _several(text), decimal, comma_separated=separator == ","))
    refuse_totals(table, lines)
    table.attrs["reading"] = f"{how}, with {f'the column names on line {header}' if header else 'no column names'}."
    return table


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | int | float) else list(values)


def _contents(source: str | os.PathLike[str] | bytes) -> bytes:
    size = len(source) if isinstance(source, bytes) else Path(source).expanduser().stat().st_size
    if size > MOST_BYTES:
        raise ValueError(
            f"The file has {size / 1e6:,.1f} MB, and the limit is {MOST_BYTES / 1e6:g} MB. "
            "Save fewer rows or columns, or read it with pandas."
        )
    return source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()


def _encoding(content: bytes) -> str:
    words = b"\n".join(dict.fromkeys(NUMBERS.split(content)))
    candidates = [*ENCODINGS, *DOUBTFUL]
    name = chardet.detect(words, max_bytes=MOST_BYTES, include_encodings=candidates, compat_names=False)["encoding"]
    if name is None:
        raise ValueError("The file is neither text nor an xlsx workbook. Save it as CSV or xlsx, with no password.")
    if name in DOUBTFUL:
        raise ValueError(
            f'The file\'s encoding is unclear. Pass encoding="{name}" if its text is {DOUBTFUL[name]}, or '
            'encoding="cp1252" if it is Western European. Or save it as "CSV UTF-8".'
        )
    return name


def _text_rows(content: bytes, encoding: str | None, separator: str | None) -> tuple[Rows, str, str]:
    encoding = encoding or _encoding(content)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().replace("\0", "").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f'The file cannot be read as {encoding} ({error}). Name its encoding, as in encoding="big5", '
            'or save it as "CSV UTF-8".'
        ) from None
    if separator is None:
        sample = "\n".join(text[:20_000].lstrip().split("\n")[:SAMPLE_LINES])
        dialect = clevercsv.Sniffer().sniff(sample, SEPARATORS) if sample.strip() else None
        separator = dialect.delimiter if dialect and dialect.delimiter else ""
        _require_one_separator(text, separator)
    reader = csv.reader(
        io.StringIO(unicodedata.normalize("NFC", text)), delimiter=separator or "\0", skipinitialspace=True, strict=True
    )
    cells: list[str] = []
    widths, lines = [], [1]
    try:
        for fields in reader:
            cells += fields
            widths.append(len(fields))
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        raise ValueError(
            f"Line {lines[-1]} has a quotation mark out of place ({error}). Mend it in the file."
        ) from None
    rows = Rows.of(np.strings.strip(np.array(cells, np.dtypes.StringDType())), widths, lines[:-1])
    return rows, f"Read as {encoding} text" + (f" separated by {separator!r}" if separator else ""), separator


def _require_one_separator(text: str, separator: str) -> None:
    """With decimal commas, "1,5;2,5" splits as neatly at the commas as at the semicolon."""
    lines = [(number, line) for number, line in enumerate(text[:20_000].split("\n")[:-1], 1) if line.strip()][-20:]
    # With spaces between the columns, "31 150.5" would pass for one number with a space between its thousands.
    spaces = " " if not separator and lines and any(map(is_number, lines[-1][1].split())) else ""
    for rival in ";\t" + spaces if separator in ("", ",") else "":
        if lines and all(rival in line.strip() and '"' not in line for _, line in lines):
            raise ValueError(
                f"Line {lines[-1][0]}, {lines[-1][1][:60]!r}, could be split at {rival!r} or at ','. "
                f"Pass separator={rival!r} or separator=','."
            )


def _sheet_rows(content: bytes, name: str | None) -> tuple[Rows, str]:
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MOST_UNPACKED_BYTES:
            raise ValueError(f"The workbook unpacks to over {MOST_UNPACKED_BYTES / 1e6:g} MB. Save a part of it.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if name is not None and name not in book.sheet_names:
            raise ValueError(f"The workbook has no sheet {name!r}, only {listing(book.sheet_names, 20)}.")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in ([name] if name else visible)]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"The file cannot be read as a workbook ({error}). Save it again as xlsx or CSV.") from None
    grids = {sheet.name: _grid(sheet) for sheet in sheets if sheet.end}
    # A sheet without a number is notes on the table, and no rival to it.
    names = [name for name, rows in grids.items() if any(map(is_number, rows.cells))]
    if len(names := names or list(grids)) > 1:
        raise ValueError(f"The workbook has the sheets {listing(names, 20)}. Choose one, as in sheet={names[0]!r}.")
    return (
        (grids[names[0]], f"Read from the sheet {names[0]!r}") if names else (Rows.of(np.array([], object), [], []), "")
    )


def _grid(sheet: CalamineSheet) -> Rows:
    height, width = (last + 1 for last in sheet.end or ())
    if height * width > MOST_CELLS:
        raise ValueError(
            f"The sheet {sheet.name!r} reaches row {height:,} and column {width:,}, and the limit is {MOST_CELLS:,} "
            "cells. Copy the part that you need to a new workbook."
        )
    grid = sheet.to_python(skip_empty_area=False)
    return Rows.of(
        np.fromiter(map(_cell, chain.from_iterable(grid)), object), list(map(len, grid)), range(1, len(grid) + 1)
    )


def _cell(value: Any) -> Cell:
    if type(value) is float:
        return value
    if isinstance(value, bool):
        return str(value).upper()
    return float(value) if isinstance(value, int) else unicodedata.normalize("NFC", str(value)).strip()
