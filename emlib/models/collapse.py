"""Telling a collapsed Gaussian from a real group that happens to be small, thin or constant in one column.

A component has collapsed if it is

- *starved*: it has too few rows to estimate a covariance, or a handful that lie far thinner than the rest; or
- a *spike*: its rows share one value in some column, and nothing else marks them out as a group.
"""

import numpy as np

from emlib.arrays import Array
from emlib.data import Data
from emlib.families.build_gaussian import AnyGaussian
from emlib.families.diagonal import DiagonalGaussian
from emlib.families.floor import dependent_columns, distinct_values, rounding_step
from emlib.models.diagnosis import EMPTY, name_components

FAR_THINNER = 1e3  # than the average component, as a ratio of variances in the thinnest direction
ON_THE_FLOOR = 1.5  # times the floor
WIDE = 10  # columns, from which a component can be far too large to starve and still be overfitted
APART = 3.0  # standard deviations between two components


def find(weights: Array, family: AnyGaussian, data: Data, sizes: Array) -> Array:
    """Which components have collapsed, (K,). Works on a batch."""
    tied = _tied_columns(family, data)
    collapsed = _starved(weights, family, data, sizes) | _flat_on_complete_rows(family, data, sizes, tied)
    for *run, k in np.argwhere(tied.any(axis=-1) & ~collapsed):
        one = tuple(run)
        collapsed[*one, k] = not _is_real_group(family[one], k, tied[one], data, sizes[one])
    return collapsed


def describe(weights: Array, family: AnyGaussian, data: Data, sizes: Array) -> list[str]:
    """Notes on components that have collapsed, that are real groups lying on the floor, or that are overfitted."""
    collapsed, tied, notes = find(weights, family, data, sizes), _tied_columns(family, data), []
    for k in np.flatnonzero((collapsed | tied.any(axis=-1)) & (sizes >= EMPTY)):
        subject = name_components(np.array([k]))
        columns = data.name_columns(np.flatnonzero(tied[k])) if tied[k].any() else ""
        if collapsed[k]:
            owner = (family.log_density(data) + np.log(weights + 1e-300)[:, None]).argmax(axis=0)
            rows = data.name_rows(np.flatnonzero(owner == k)) if (owner == k).any() else "a fraction of a row"
            whole = " without gaps" if data.has_gaps else ""
            too_few = f"too few{whole} to estimate a covariance"
            cause = f"one value of {columns}" if columns and sizes[k] > 1.5 else too_few
            notes.append(
                f"{subject} has collapsed onto {rows} ({cause}), which inflates the log-likelihood. Check those rows, "
                "or use another start, fewer components or a simpler covariance_type."
            )
        else:
            notes.append(
                f"{subject} is a group of about {sizes[k]:.0f} rows that is constant in {columns}. Its variance there "
                "is the resolution floor, not an estimate."
            )
    if (loose := np.flatnonzero(overfitted(family, data, sizes) & ~collapsed & (sizes >= EMPTY))).size:
        notes.append(
            f"{name_components(loose)} {'have' if len(loose) > 1 else 'has'} fewer rows than parameters. Such a "
            "covariance fits noise, and can draw in the rows of other groups. Compare simpler ones with emlib.select."
        )
    return notes


def _variances(family: AnyGaussian) -> Array:
    return family.variances if isinstance(family, DiagonalGaussian) else family.covariances.diagonal(0, -2, -1)


def dimensions(family: AnyGaussian, data: Data) -> int:
    """How many directions one component's own rows must span."""
    return int(np.count_nonzero(~data.constant)) if family.covariance_type == "full" else 1


def thinness(weights: Array, family: AnyGaussian) -> Array:
    """How many times the average component's variance exceeds each one's own, along each of D directions, (K, D)."""
    if isinstance(family, DiagonalGaussian):
        return weights[..., None, :] @ family.variances / family.variances
    pooled = (weights[..., None, None] * family.covariances).sum(axis=-3, keepdims=True)
    return np.linalg.eigvalsh(family.whitener @ pooled @ family.whitener.mT)


def luck(weights: Array, family: AnyGaussian, data: Data, sizes: Array) -> float:
    """The nats that a fit may owe to a few rows lying close together by chance, which a good search will find.

    Each component is widened as if it also had a few rows of average spread, and the loss is added up.
    It is negligible for large components, and for small ones no thinner than the rest.
    """
    extra, sizes = dimensions(family, data) + 3, sizes[:, None]
    widening = np.maximum(thinness(weights, family), 1) ** (extra / (sizes + extra))
    return float((sizes / 2 * (np.log(widening) - 1 + 1 / widening)).sum())


def overfitted(family: AnyGaussian, data: Data, sizes: Array) -> Array:
    """Which components have more numbers in their mean and covariance than they have rows, (K,)."""
    spanned = dimensions(family, data)
    return (sizes < spanned * (spanned + 3) / 2) & (spanned >= WIDE and "covariances" not in data.fixed)


def _starved(weights: Array, family: AnyGaussian, data: Data, sizes: Array) -> Array:
    if "covariances" in data.fixed or data.constant.all():
        return np.zeros(sizes.shape, bool)
    if family.covariance_type == "tied":
        spare = sizes.sum(axis=-1, keepdims=True) - sizes.shape[-1]
        return np.broadcast_to(spare < np.count_nonzero(~data.constant) - 0.5, sizes.shape).copy()
    needed = dimensions(family, data) + 1
    handful = sizes < 3 * needed
    if not handful.any():
        return handful
    return (sizes < needed - 0.5) | (handful & (thinness(weights, family).max(axis=-1) > FAR_THINNER))


def _flat_on_complete_rows(family: AnyGaussian, data: Data, sizes: Array, tied: Array) -> Array:
    """A row with gaps fits a flat Gaussian at no cost, so a handful of complete rows can draw one onto their plane."""
    if not data.has_gaps or isinstance(family, DiagonalGaussian) or "covariances" in data.fixed:
        return np.zeros(sizes.shape, bool)
    assert data.floor is not None
    evidence = sizes.sum(axis=-1, keepdims=True) if family.covariance_type == "tied" else sizes
    handful = evidence * data.derived(_share_complete) < 3 * (data.n_columns + 1)
    explained = tied | data.constant | data.derived(dependent_columns)
    thin = np.where(explained, 0, np.maximum(ON_THE_FLOOR * data.floor, _variances(family) / FAR_THINNER**1.5))
    return handful & (np.linalg.eigvalsh((family.whitener * thin[..., None, :]) @ family.whitener.mT)[..., -1] > 1)


def _share_complete(data: Data) -> float:
    return float(data.total(np.isfinite(data.x.sum(axis=0)))) / data.total_weight


def _tied_columns(family: AnyGaussian, data: Data) -> Array:
    """Where a component's rows share one value although the column varies, (K, D)."""
    assert data.floor is not None
    varies = ~data.constant & ("covariances" not in data.fixed)
    floor = data.floor[varies].min(initial=np.inf) if family.covariance_type == "spherical" else data.floor
    return (_variances(family) < ON_THE_FLOOR * floor) & varies


def _is_real_group(family: AnyGaussian, k: int, tied: Array, data: Data, sizes: Array) -> bool:
    """A large group is real if the other columns set it apart, or if its value is far commoner than the next ones."""
    if sizes[k] < max(10, 2 * (dimensions(family, data) + 1)):
        return False
    assert data.floor is not None
    rest = np.flatnonzero(~tied[k] & ~data.constant)
    offsets = family.means - family.means[k]
    elsewhere = ~(tied & (offsets**2 < data.floor))[:, tied[k]].all(axis=1) & (sizes >= EMPTY)
    offsets = offsets[np.ix_(elsewhere, rest)]
    if isinstance(family, DiagonalGaussian):
        scaled = offsets / ((family.variances[elsewhere] + family.variances[k]) / 2)[:, rest]
    else:
        between = ((family.covariances[elsewhere] + family.covariances[k]) / 2)[:, rest[:, None], rest]
        scaled = np.linalg.solve(between, offsets[..., None])[..., 0]
    if rest.size and (np.vecdot(offsets, scaled) > APART**2).all():
        return True
    heaps = data.derived(_heaps)
    return bool(
        sizes[k] >= 0.1 * sizes.sum()
        and all((np.abs(heaps[d] - family.means[k, d]) ** 2 < data.floor[d]).any() for d in np.flatnonzero(tied[k]))
    )


def _heaps(data: Data) -> list[Array]:
    """For each column, the values that hold a tenth of the rows and three times as many as any value beside them."""
    heaps = []
    for column in data.x:
        values, occurrences = distinct_values(column, data.weights)
        found = []
        for i in np.flatnonzero(occurrences >= 0.1 * occurrences.sum()) if len(values) > 1 else []:
            beside = np.abs(values - values[i]) < 1.5 * rounding_step(values, occurrences)
            beside[i] = False
            if occurrences[i] > 3 * occurrences[beside].max(initial=0):
                found.append(values[i])
        heaps.append(np.array(found))
    return heaps
