"""What lesson 03's prose says of results that no cell prints."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import emlib
from emlib.exercises import lesson03
from emlib.labs.heights import WAITS, Heights

GALTON = emlib.datasets.galton()
HEIGHTS, IS_SON = GALTON.height.to_numpy(), (GALTON.sex == "M").to_numpy()
BEST, ONE_BELL = -2405.255, -2419.714
seeded = settings(derandomize=True, deadline=None, max_examples=30)


@pytest.fixture(scope="module")
def lab():
    return Heights()


def run_from(lab, *means):
    for slider, mean in zip(lab.means, means, strict=True):
        slider.value = mean
    return lab.trace


def test_the_four_apples():
    apples, start = [100, 140, 150, 180], emlib.GaussianMixture([0.5, 0.5], [130, 170], [400, 400])
    posterior = start.e_step(apples)
    better = start.m_step(apples, posterior)
    assert norm.pdf(140, [130, 170], 20).round(4).tolist() == [0.0176, 0.0065]
    assert posterior.responsibilities[:, 1].round(2).tolist() == [0.01, 0.27, 0.5, 0.95]
    assert posterior.responsibilities.sum(axis=0).round(2).tolist() == [2.27, 1.73]
    assert better.weights[1].round(2) == 0.43
    assert better.means[:, 0].round().tolist() == [126, 165]
    assert round(np.average((np.array(apples) - 165) ** 2, weights=[0.01, 0.27, 0.5, 0.95]), -1) == 310
    assert 17 < np.sqrt(better.variances[1, 0]) < 18


def test_the_first_iteration_does_nearly_all_of_the_climbing(lab):
    scores = run_from(lab, 60, 74).log_likelihoods
    assert scores[1] - scores[0] > 2000
    assert round(scores[-1] - scores[1]) == 15


def test_the_orange_curve_lies_a_little_to_the_right_of_the_true_fractions(lab):
    shares = run_from(lab, 60, 74).model.predict_proba(HEIGHTS)[:, 1]
    bands = [np.abs(HEIGHTS - centre) <= 1 for centre in (64, 66, 68)]
    assert all(0 < IS_SON[band].mean() - shares[band].mean() < 0.15 for band in bands)


def test_twins_stay_together_and_near_twins_part(lab):
    assert run_from(lab, 66, 66).log_likelihood == pytest.approx(ONE_BELL, abs=1e-3)
    assert run_from(lab, 66, 67).log_likelihood == pytest.approx(BEST, abs=0.02)


def test_the_lesser_hill_is_a_true_local_optimum(lab):
    model = run_from(lab, 58, 62).model
    assert model.weights[0] < 0.2
    assert model.means[0] < model.means[1]
    nudged = model.replace(weights=[0.22, 0.78], means=model.means + 0.1)
    for start in (model, nudged):
        assert round(BEST - emlib.run_em(start, HEIGHTS, tol=1e-8).log_likelihood) == 3


def test_the_waits_lie_twice_as_far_apart_as_the_heights():
    lab = Heights()
    heights = lab.trace.model
    lab.data.value = WAITS
    near, far = (np.ptp(model.means) / np.sqrt(model.variances.mean()) for model in (heights, lab.trace.model))
    assert round(near) == 2
    assert far > 4
    assert lab.trace.log_likelihood == pytest.approx(-1034.002, abs=0.01)


@seeded
@given(st.floats(0.1, 0.9), st.floats(58, 76), st.floats(58, 76), st.floats(2, 20))
def test_the_slope_formula_and_the_mean_of_the_mixture(weight, first, second, variance):
    def score(mean):
        other = (1 - weight) * norm.pdf(HEIGHTS, second, 3)
        return np.log(weight * norm.pdf(HEIGHTS, mean, np.sqrt(variance)) + other).sum()

    model = emlib.GaussianMixture([weight, 1 - weight], [first, second], [variance, 9])
    posterior = model.e_step(HEIGHTS)
    slope = posterior.responsibilities[:, 0] @ (HEIGHTS - first) / variance
    assert slope == pytest.approx((score(first + 1e-5) - score(first - 1e-5)) / 2e-5, abs=1e-4)
    better = model.m_step(HEIGHTS, posterior)
    assert better.weights @ better.means[:, 0] == pytest.approx(HEIGHTS.mean())


def test_li_hangs_exercise():
    x = emlib.datasets.li_hang_9_3()
    model = emlib.run_em(emlib.GaussianMixture([0.5, 0.5], [x.min(), x.max()], [x.var()] * 2), x, warn=False).model
    assert model.weights.round(3).tolist() == [0.133, 0.867]
    assert model.means[:, 0].round(1).tolist() == [-57.5, 33.0]
    assert model.variances[:, 0].round(1).tolist() == [90.2, 429.5]
    assert x[model.predict(x) == 0].tolist() == [-67, -48]
    assert not norm.pdf(6, [x.min(), x.max()], 1).any()


def test_the_textbook_problem_accepts_either_order():
    assert lesson03.fit_two(lambda x: tuple(part[::-1] for part in lesson03.fit_two.reference(x)))
