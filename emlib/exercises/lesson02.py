"""Checks for lesson 02."""

import numpy as np
from scipy.stats import binom

from emlib.arrays import Array
from emlib.datasets import three_coins
from emlib.exercises.checker import Exercise
from emlib.models.count_mixtures import BinomialMixture


def _e_cases() -> list[tuple[Array, Array, Array]]:
    return [
        (np.array([2, 1, 0]), np.array([0, 1, 2]), np.array([0.8, 0.4])),
        (np.array([5, 9, 8, 4, 7]), np.array([5, 1, 2, 6, 3]), np.array([0.6, 0.5])),
        (np.array([3, 12, 0, 7]), np.array([9, 2, 4, 7]), np.array([0.25, 0.7])),
    ]


def _claims(heads: Array, tails: Array, probabilities: Array) -> Array:
    return probabilities ** heads[:, None] * (1 - probabilities) ** tails[:, None]


def _e_step(heads: Array, tails: Array, probabilities: Array) -> Array:
    chances = binom.pmf(heads[:, None], (heads + tails)[:, None], probabilities)
    return chances / chances.sum(axis=1, keepdims=True)


def _without_tails(heads: Array, tails: Array, probabilities: Array) -> Array:
    return _e_step(heads, 0 * tails, probabilities)


e_step = Exercise(
    "e_step",
    _e_step,
    _e_cases,
    {
        "Those are the claims. Divide each row by its total, so that a round's two shares add up to 1.": _claims,
        "Your columns add up to 1, but it is each round that is shared out. Divide by the total of each row.": (
            lambda *case: _claims(*case) / _claims(*case).sum(axis=0)
        ),
        "You left out the tails. Each one multiplies the claim by 1 - p.": _without_tails,
        "Your table is on its side. It needs a row for each round and a column for each coin.": (
            lambda *case: _e_step(*case).T
        ),
        "Those are coin A's shares. Return coin B's too, as a second column.": lambda *case: _e_step(*case)[:, 0],
    },
)


def _m_cases() -> list[tuple[Array, Array, Array]]:
    by_hand = (np.array([8, 2, 5]), np.array([2, 8, 5]), np.array([[1, 0], [0, 1], [0.5, 0.5]]))
    return [by_hand, *((heads, tails, _e_step(heads, tails, start)) for heads, tails, start in _e_cases())]


def _m_step(heads: Array, tails: Array, responsibilities: Array) -> Array:
    return heads @ responsibilities / ((heads + tails) @ responsibilities)


m_step = Exercise(
    "m_step",
    _m_step,
    _m_cases,
    {
        "Those are the expected heads. Divide each by the tosses credited to that coin.": (
            lambda heads, tails, responsibilities: heads @ responsibilities
        ),
        "You divided by all the tosses. Divide by only those credited to that coin.": (
            lambda heads, tails, responsibilities: heads @ responsibilities / np.sum(heads + tails)
        ),
        "You divided by each coin's number of rounds. Divide by its number of tosses.": (
            lambda heads, tails, responsibilities: heads @ responsibilities / responsibilities.sum(axis=0)
        ),
        "You averaged each round's fraction of heads. Pool the heads and the tosses before you divide.": (
            lambda heads, tails, shares: heads / (heads + tails) @ shares / shares.sum(axis=0)
        ),
        "You divided heads by tails. Divide by heads plus tails.": (
            lambda heads, tails, responsibilities: heads @ responsibilities / (tails @ responsibilities)
        ),
        "You assumed ten tosses in every round. A round has heads + tails of them.": (
            lambda heads, tails, responsibilities: heads @ responsibilities / (10 * responsibilities.sum(axis=0))
        ),
    },
)


def _three_coin_cases() -> list[tuple[Array, float, float, float]]:
    return [
        (np.array([1, 1, 0]), 0.25, 0.8, 0.4),
        (three_coins(), 0.4, 0.6, 0.7),
        (three_coins(), 0.46, 0.55, 0.67),
    ]


def _three_coins_step(tosses: Array, weight: float, p: float, q: float) -> tuple[float, float, float]:
    start = BinomialMixture([weight, 1 - weight], [p, q])
    better = start.m_step(tosses, start.e_step(tosses))
    return better.weights[0], better.probabilities[0], better.probabilities[1]


three_coins_step = Exercise(
    "three_coins_step",
    _three_coins_step,
    _three_coin_cases,
    {
        "Your E-step treats the two coins as equally likely. Multiply their claims by weight and 1 - weight.": (
            lambda tosses, weight, p, q: _three_coins_step(tosses, 0.5, p, q)
        ),
        "The weight is a parameter too. Its new value is the average of coin B's shares.": (
            lambda tosses, weight, p, q: (weight, *_three_coins_step(tosses, weight, p, q)[1:])
        ),
    },
)
