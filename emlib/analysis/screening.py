"""Which columns of a table are measurements, and which would mislead a Gaussian mixture."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from emlib.checks import listing
from emlib.models.diagnosis import REMOTE, remote_ends

FEW_VALUES = 6
SKEWED = 1.5
CODES = (-1, -9, *(sign * nines for sign in (1, -1) for nines in (99, 999, 9999, 99999, 999999, 99.9, 99.99, 999.9)))
ID_NAME = re.compile(r"(?i:(?<![a-z])(id|uid|index)$|^(id|row|no\.?|nr\.?)$|^id[ _])|[a-z]I[Dd]$|编号|序号|学号")


class Finding(NamedTuple):
    kind: str  # "measurement", "text", "empty", "constant", "identifier", "category" or "duplicate"
    remark: str
    codes: tuple[float, ...] = ()  # values that seem to stand for "not measured"


@dataclass(frozen=True, eq=False, repr=False)
class Screening:
    """What each column looks like. These are rules of thumb, which whoever knows the data may overrule."""

    table: pd.DataFrame
    findings: dict[Any, Finding]

    @property
    def suggested(self) -> list[Any]:
        """The columns that look like measurements."""
        return [name for name, finding in self.findings.items() if finding.kind == "measurement"]

    @property
    def numeric(self) -> list[Any]:
        """The columns that could be fitted at all."""
        return [name for name, finding in self.findings.items() if finding.kind not in ("text", "empty")]

    @property
    def row_names(self) -> pd.Series:
        """The first column that names the rows, or else their labels."""
        for name, finding in self.findings.items():
            if finding.kind in ("identifier", "text") and self.table[name].is_unique:
                return self.table[name]
        return self.table.index.to_series(name="row")

    def measurements(self, columns: Iterable[Any] | None = None, *, keep_codes: bool = False) -> pd.DataFrame:
        """Every row of these columns, or of the suggested ones, with NaN in place of each code."""
        names = self.suggested if columns is None else [columns] if isinstance(columns, str) else list(columns)
        if not self.numeric:
            raise ValueError("No column holds numbers. Take units and signs such as % out of the cells.")
        if not names or not set(names) <= set(self.numeric):
            unusable = [name for name in names if name not in self.numeric]
            cause = f"There are no numbers under {listing(unusable)}" if names else "No column is chosen"
            raise ValueError(f"{cause}. Choose from {listing(self.numeric, 20)}.")
        chosen = self.table[names].astype(float)
        return chosen if keep_codes else chosen.mask(chosen.isin({name: self.findings[name].codes for name in names}))

    def __repr__(self) -> str:
        width = max((len(str(name)) for name in self.findings), default=0)
        lines = (f"{name!s:{width}}  {kind:11}  {remark}" for name, (kind, remark, _) in self.findings.items())
        return "\n".join(lines)


def screen(table: pd.DataFrame) -> Screening:
    """Name the columns that look like IDs, constants, categories or duplicates, and find codes such as -999."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"screen needs a DataFrame, such as read_table returns, not a {type(table).__name__}.")
    if table.columns.has_duplicates:
        raise ValueError(f"Several columns are called {table.columns[table.columns.duplicated()][0]!r}. Rename them.")
    first_look = Screening(table.copy(), {name: _examine(column) for name, column in table.items()})
    copies = _duplicates(first_look.measurements()) if first_look.suggested else {}
    repeats = {
        name: first_look.findings[name]._replace(kind="duplicate", remark=f"says the same as {original!r}")
        for name, original in copies.items()
    }
    return Screening(first_look.table, first_look.findings | repeats)


def _examine(column: pd.Series) -> Finding:
    values = column.dropna()
    if values.empty:
        return Finding("empty", "no values")
    if values.dtype.kind not in "biuf":
        return Finding("text", f"{values.nunique():,} different, such as {str(values.iloc[0])[:30]!r}")
    values = values.astype(float)
    if _is_identifier(values):
        return Finding("identifier", "seems to number the rows")
    codes = _codes(values)
    real = values[~values.isin(codes)]
    if (distinct := real.nunique()) == 1:
        return Finding("constant", f"always {real.iloc[0]:g}", codes)
    if distinct <= min(FEW_VALUES, len(real) / 3):
        return Finding("category", f"only the values {listing(map(_short, np.unique(real)), FEW_VALUES)}", codes)
    remarks = [f"{real.min():g} to {real.max():g}"]
    if gaps := len(column) - len(values):
        remarks.append(f"{gaps:,} missing")
    remarks += [f"{code:g} looks like a code for missing ({(values == code).sum():,} of them)" for code in codes]
    for end, _, spans in remote_ends(real.to_numpy()) if distinct > FEW_VALUES else ():
        if spans > REMOTE:
            remarks.append(f"{end:g} lies far from the rest, so check it ({(real == end).sum():,} of them)")
    if real.min() > 0 and real.skew() > SKEWED:
        remarks.append("a long right tail, so consider its logarithm")
    return Finding("measurement", "; ".join(remarks), codes)


def _short(value: float) -> float:
    return int(value) if value.is_integer() else value


def _is_identifier(values: pd.Series) -> bool:
    """Whole numbers that are named like an ID, or that never repeat and leave few out."""
    if (values % 1 != 0).any() or values.nunique() < 3:
        return False
    counts_up = values.is_unique and len(values) >= 10 and (np.diff(np.sort(values)) == 1).mean() >= 0.8
    name = str(values.name)
    # "Body mass index" is a measurement. The name settles it only if it says ID, or if no value repeats.
    return bool(counts_up or (ID_NAME.search(name) and (values.is_unique or not name.lower().endswith("index"))))


def _codes(values: pd.Series) -> tuple[float, ...]:
    """Values from the customary list that stand clear of all the others. One that repeats needs less room."""
    suspects = values.isin(CODES)
    if (rest := values[~suspects]).empty:
        return ()
    low, high, found = rest.min(), rest.max(), []
    for code, count in values[suspects].value_counts().sort_index().items():
        clear = max(low - code, code - high) > (high - low) * (0.15 if count >= 3 else 0.5 if abs(code) > 9 else 2)
        lone_negative = code < 0 <= low and count >= 3 and rest.nunique() > FEW_VALUES
        if clear or lone_negative:
            found.append(float(code))
    return tuple(found)


def _duplicates(X: pd.DataFrame) -> dict[Any, Any]:
    """Each column that repeats another, as it is or in other units, and the column that is kept in its place."""
    X = X.iloc[:: len(X) // 1000 + 1][X.count().sort_values(ascending=False, kind="stable").index]
    # Two far-apart groups make any columns correlate. A copy also ranks the rows in the same order.
    close = X.corr(min_periods=10).abs().to_numpy() > 0.999
    copies: dict[Any, Any] = {}
    for later, earlier in np.argwhere(np.tril(close, -1)):
        copy, original = X.columns[later], X.columns[earlier]
        if not {copy, original} & copies.keys() and abs(X[copy].corr(X[original], method="spearman")) > 0.99:
            copies[copy] = original
    return copies
