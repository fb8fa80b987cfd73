"""Reasons to doubt a fit, in words. Each function returns a list of sentences, empty if all is well."""

import numpy as np

from emlib.arrays import Array
from emlib.checks import listing
from emlib.data import Data
from emlib.families.family import Family
from emlib.families.floor import dependent_columns

EMPTY = 0.01  # A component that owns less than this much of one row owns nothing.
REMOTE = 2.5  # A value is remote once its gap to the others is this many times their span.


def name_components(positions: Array) -> str:
    return f"Component{'s' * (len(positions) > 1)} {listing(positions)}"


def empty(sizes: Array) -> list[str]:
    if not (unused := np.flatnonzero(sizes < EMPTY)).size:
        return []
    return [
        f"{name_components(unused)} ended up empty, owning no rows. Start nearer the data, or fit fewer components."
    ]


def coincident(weights: Array, family: Family, data: Data) -> list[str]:
    """Two components whose densities keep nearly one ratio over their rows are one component counted twice."""
    log_density = family.log_density(_spread_of_rows(data))
    log_density = np.maximum(log_density, -1e100)
    held = np.exp(log_density - log_density.max(axis=0)) + 1e-300
    used = weights * data.total_weight >= EMPTY
    for k in np.flatnonzero(used):
        share = held[k] + held[k + 1 :]
        differences = np.vecdot(share, np.minimum(np.abs(log_density[k + 1 :] - log_density[k]), 10) ** 2)
        if (same := used[k + 1 :] & (differences < 0.2**2 * share.sum(axis=1))).any():
            return [
                f"Components {k} and {k + 1 + same.argmax()} coincide, or nearly. EM separates such twins very slowly "
                "or never, so this may be a plateau and not a maximum. Start them apart, or fit fewer components."
            ]
    return []


def _spread_of_rows(data: Data) -> Data:
    return data if data.n_rows < 1000 else data.take(np.arange(0, data.n_rows, 1 + data.n_rows // 1000))


def redundant_columns(data: Data, covariance_type: str) -> list[str]:
    notes = []
    if (constant := np.flatnonzero(data.constant)).size:
        notes.append(f"X is constant in {data.name_columns(constant)}, which cannot tell groups apart. Drop it.")
    if (dependent := np.flatnonzero(data.derived(dependent_columns))).size:
        effect = (
            "The groups are sound, but the log-likelihood is inflated by an arbitrary constant."
            if covariance_type in ("full", "tied")
            else "The same evidence is counted twice."
        )
        notes.append(f"X is exactly collinear in {data.name_columns(dependent)}. {effect} Drop one of them.")
    return notes


def remote_ends(column: Array) -> list[tuple[float, bool, float]]:
    """The lowest and the highest value: whether each is rare, and its gap to the others as a multiple of their span."""
    low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    inner = column[(column > low) & (column < high)]
    if inner.size < 5 or (span := np.ptp(inner)) == 0:
        return []
    gaps = (low, inner.min() - low), (high, high - inner.max())
    return [(value, inner.size >= 50 * np.count_nonzero(column == value), gap / span) for value, gap in gaps]


def wild_values(data: Data) -> list[str]:
    """A column's lowest or highest value, if it lies several times further out than all the other values span."""
    notes = []
    lows, highs = np.fmin.reduce(data.x, axis=1), np.fmax.reduce(data.x, axis=1)
    # In most columns, the other values of the first few rows already span too much.
    first = data.x[:, :30]
    others = np.where((first > lows[:, None]) & (first < highs[:, None]), first, np.nan)
    cleared = REMOTE * (np.fmax.reduce(others, axis=1) - np.fmin.reduce(others, axis=1)) > highs - lows
    for d in np.flatnonzero(~cleared).tolist():
        column = data.x[d]
        for value, lone, spans in remote_ends(column):
            if spans > (REMOTE if lone else 4 * REMOTE):
                place = f"{data.name_columns([d])}, {data.name_rows(np.flatnonzero(column == value))}"
                notes.append(
                    f"The value {value:g} in {place}, lies far from all the others and distorts the fit. "
                    "If it is a slip or means 'missing', write NaN."
                )
    return notes
