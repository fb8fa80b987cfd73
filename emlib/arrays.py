"""Small array helpers that the numerical code shares."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A block of this many numbers stays in the processor's cache between one numpy call and the next.
# It is not a power of two, because rows of such a length evict one another.
CELLS_PER_CHUNK = 60_000
MIN_ROWS_PER_CHUNK = 360


@lru_cache(maxsize=32)
def chunks(
    n_rows: int, cells_per_row: int, at_least: int = MIN_ROWS_PER_CHUNK, cells: int = CELLS_PER_CHUNK
) -> tuple[slice, ...]:
    """Cut the rows into slices small enough to work on in cache."""
    size = max(cells // cells_per_row, at_least)
    return tuple(slice(first, first + size) for first in range(0, n_rows, size))


def read_only(array: Array) -> Array:
    """A view that cannot be written to."""
    view = array.view()
    view.setflags(write=False)
    return view


def safe_log(array: Array) -> Array:
    """The logarithm, with log 0 = -inf and no warning about it."""
    if np.count_nonzero(array) == array.size:
        return np.log(array)
    with np.errstate(divide="ignore"):
        return np.log(array)


def divide_or_keep(total: Array, count: Array, old: Array) -> Array:
    """total / count. Where the count is zero there is no evidence to move on, so the old value stays."""
    if np.count_nonzero(count) == count.size:
        return total / count
    return np.divide(total, count, out=np.broadcast_to(old, total.shape).copy(), where=count > 0)


def normalise_in_place(log_joint: Array) -> Array:
    """Turn log p(x_i, z_i = k), shaped (..., K, N), into responsibilities, and return log p(x_i).

    This is log-sum-exp: with the largest term taken out first, the sum cannot underflow to zero.
    A row that is impossible under every component comes out as NaN.
    """
    slices = chunks(log_joint.shape[-1], log_joint.size // log_joint.shape[-1])
    if len(slices) == 1:
        return _normalise_block(log_joint)
    return np.concatenate([_normalise_block(log_joint[..., rows]) for rows in slices], axis=-1)


def _normalise_block(block: Array) -> Array:
    shift = np.maximum.reduce(block, axis=-2, keepdims=True, initial=-1e300)
    shift += 1  # Any shift cancels. This one avoids exp(0) and log(1), whose special cases stall the processor.
    block -= shift
    np.exp(block, out=block)
    total = np.add.reduce(block, axis=-2, keepdims=True)
    if np.count_nonzero(total) < total.size:
        total[total == 0] = np.nan
    block /= total
    shift += np.log(total)
    return shift[..., 0, :]
