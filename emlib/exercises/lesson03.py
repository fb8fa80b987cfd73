"""Checks for lesson 03."""

from typing import Any

import numpy as np

from emlib.arrays import Array
from emlib.datasets import li_hang_9_3
from emlib.em import run_em
from emlib.exercises.checker import Exercise, Function, with_one_result
from emlib.fitting.fit import fit
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.models.mixture import Posterior

Parameters = tuple[Array, Array, Array]


def _parameters(model: GaussianMixture) -> Parameters:
    return model.weights, model.means[:, 0], model.variances[:, 0]


def _model_cases() -> list[tuple[Array, Array, Array, Array]]:
    rng = np.random.default_rng(0)
    return [
        (np.array([100.0, 140, 150, 180]), np.array([0.5, 0.5]), np.array([130.0, 170]), np.array([400.0, 400])),
        (rng.normal(67, 3.5, 30), np.array([0.3, 0.7]), np.array([63.0, 69]), np.array([4.0, 9])),
        (rng.normal(0, 3, 50), np.array([0.2, 0.5, 0.3]), np.array([-3.0, 0, 2]), np.array([2.0, 5, 3])),
    ]


def _claims(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    return np.exp(GaussianMixture(weights, means, variances).log_joint(x))


def _e_step(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    return GaussianMixture(weights, means, variances).predict_proba(x)


def _normalised_over_points(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    claims = _claims(x, weights, means, variances)
    return claims / claims.sum(axis=0)


e_step = Exercise(
    "e_step",
    _e_step,
    _model_cases,
    {
        "Those are the claims. Divide each row by its total, so that a row's shares add up to 1.": _claims,
        "Your rows don't sum to 1: you normalised over points, not components. Add along axis=1.": (
            _normalised_over_points
        ),
        "You left out the weights. Multiply each density by its component's weight.": (
            lambda x, weights, means, variances: _e_step(x, np.ones(len(means)) / len(means), means, variances)
        ),
        "You used a variance as a standard deviation. norm.pdf wants np.sqrt(variance).": (
            lambda x, weights, means, variances: _e_step(x, weights, means, variances**2)
        ),
        "Your table is on its side. It needs a row for each point and a column for each component.": (
            lambda x, weights, means, variances: _e_step(x, weights, means, variances).T
        ),
    },
)


def _table_cases() -> list[tuple[Array, Array]]:
    by_hand = np.array([60.0, 62, 64, 66]), np.array([[1, 0], [1, 0], [0.5, 0.5], [0, 1]])
    return [by_hand, *((case[0], _e_step(*case)) for case in _model_cases())]


def _m_step(x: Array, responsibilities: Array) -> Parameters:
    ones = np.ones(responsibilities.shape[1])
    anything = GaussianMixture(ones / len(ones), x.mean() * ones, x.var() * ones)
    return _parameters(anything.m_step(x, Posterior(responsibilities, np.nan)))


def _divided_by_n(x: Array, responsibilities: Array) -> Parameters:
    means = x @ responsibilities / len(x)
    return responsibilities.mean(axis=0), means, (responsibilities * (x[:, None] - means) ** 2).mean(axis=0)


m_step = Exercise(
    "m_step",
    _m_step,
    _table_cases,
    {
        "Your weights are the counts N_k. Divide them by the number of points.": (
            with_one_result(_m_step, 0, lambda x, shares, *_: shares.sum(axis=0))
        ),
        "You divided the means and variances by N. Divide by each component's own count, N_k.": _divided_by_n,
        "You divided the variances by N. Divide by each component's own count, N_k.": (
            with_one_result(_m_step, 2, lambda x, shares, weights, means, variances: weights * variances)
        ),
        "Your third result holds standard deviations. Return the variances, with no square root.": (
            with_one_result(_m_step, 2, lambda x, shares, weights, means, variances: np.sqrt(variances))
        ),
        "Your variances count every point in full. Weight each squared distance by its responsibility.": (
            with_one_result(
                _m_step, 2, lambda x, shares, weights, means, variances: ((x[:, None] - means) ** 2).mean(axis=0)
            )
        ),
    },
)


def _em(x: Array, weights: Array, means: Array, variances: Array, n_iter: int) -> tuple[Array, Array, Array, float]:
    run = run_em(GaussianMixture(weights, means, variances), x, max_iter=n_iter, tol=0, warn=False)
    return *_parameters(run.model), run.log_likelihood


def _scored_too_soon(x: Array, weights: Array, means: Array, variances: Array, n_iter: int) -> tuple[Any, ...]:
    weights, means, variances, score = _em(x, weights, means, variances, n_iter - 1)
    return *_m_step(x, _e_step(x, weights, means, variances)), score


def _em_scored_by(score: Function) -> Function:
    """EM that returns score(x, weights, means, variances) in place of the log-likelihood."""

    def mistaken(x: Array, *rest: Any) -> tuple[Any, ...]:
        parameters = _em(x, *rest)[:3]
        return *parameters, score(x, *parameters)

    return mistaken


em = Exercise(
    "em",
    _em,
    lambda: [(*case, n_iter) for case, n_iter in zip(_model_cases(), (1, 5, 3), strict=True)],
    {
        "You stopped after one iteration. Feed each M-step's results into the next E-step, n_iter times.": (
            lambda x, weights, means, variances, n_iter: _em(x, weights, means, variances, 1)
        ),
        "Your score belongs to the parameters before the last M-step. Work it out after the loop.": (_scored_too_soon),
        "You took logs before adding over the components. Add each row's claims first, then take the log.": (
            _em_scored_by(lambda *fitted: np.log(_claims(*fitted)).sum())
        ),
        "That is the average log-likelihood. This course uses the total.": (
            _em_scored_by(lambda *fitted: np.log(_claims(*fitted).sum(axis=1)).mean())
        ),
    },
)


def _fit_two(x: Array) -> Parameters:
    return _parameters(fit(GaussianMixture, x, 2, warn=False).model)


def _same_in_either_order(result: Any, expected: Parameters, x: Array) -> bool:
    table = np.array(result, float)
    return table.shape == (3, 2) and np.allclose(table[:, table[1].argsort()], expected, rtol=0.01, atol=0)


fit_two = Exercise(
    "fit_two",
    _fit_two,
    lambda: [(li_hang_9_3(),), (1000 + 10 * li_hang_9_3(),)],
    {
        "Your two components are twins, so they can never part. Start them at different means.": (
            lambda x: (np.full(2, 0.5), np.full(2, x.mean()), np.full(2, x.var()))
        ),
        "Return only the weights, means and variances, and leave out the log-likelihood.": (
            lambda x: _em(x, *_fit_two(x), 50)
        ),
    },
    tolerance=1e-3,
    judge=_same_in_either_order,
)
