"""Checks for lesson 00."""

import numpy as np

from emlib.arrays import Array
from emlib.exercises.checker import Exercise


def _weighted_cases() -> list[tuple[Array, Array]]:
    rng = np.random.default_rng(0)
    return [
        (np.array([50.0, 70.0, 80.0]), np.array([1.0, 0.5, 0.0])),
        (np.array([2.0, 4.0]), np.array([1.0, 1.0])),
        (rng.normal(70, 10, 40), rng.random(40)),
    ]


weighted_mean = Exercise(
    "weighted_mean",
    lambda values, shares: np.average(values, weights=shares),
    _weighted_cases,
    {
        "You divided by the number of values. Divide by the total of the shares: that is the size of the group.": (
            lambda values, shares: (values * shares).mean()
        ),
        "That is the weighted total. Now divide it by the total of the shares.": lambda values, shares: values @ shares,
        "That is the plain mean. Multiply each value by its share before you add up.": (
            lambda values, shares: values.mean()
        ),
    },
)


def _table_cases() -> list[tuple[Array, float]]:
    rng = np.random.default_rng(0)
    return [
        (np.array([[0.99, 0.01], [0.6, 0.4], [0.3, 0.7], [0.05, 0.95]]), 0.9),
        (rng.dirichlet([0.4, 0.4, 0.4], 50), 0.8),
        (rng.dirichlet([0.2, 0.2], 200), 0.99),
        (np.array([[0.75, 0.25], [0.5, 0.5]]), 0.75),
    ]


count_unsure = Exercise(
    "count_unsure",
    lambda responsibilities, threshold: (responsibilities < threshold).all(axis=1).sum(),
    _table_cases,
    {
        "You took the largest share in each column. Each point is a row, so look along axis=1.": (
            lambda table, threshold: (table.max(axis=0) < threshold).sum()
        ),
        "You counted the points that the model is sure of. Turn the comparison round.": (
            lambda table, threshold: (table.max(axis=1) > threshold).sum()
        ),
        "A share that equals the threshold is not below it. Use < and not <=.": (
            lambda table, threshold: (table.max(axis=1) <= threshold).sum()
        ),
        "You counted every small entry of the table. Take each row's largest share first.": (
            lambda table, threshold: (table < threshold).sum()
        ),
    },
)
