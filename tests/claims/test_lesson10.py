"""What lesson 10's prose says of results that no cell prints, and the hard EM that it rests on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import foldnorm
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture as Peer

import emlib
from emlib.labs.soft_to_hard import SoftToHard
from emlib.variants.hard import MEANS_ONLY, HardEM, round_mixture


@pytest.fixture
def lab():
    return SoftToHard()


@given(st.integers(0, 10**6), st.floats(0.01, 100))
def test_hard_em_with_equal_weights_is_scikit_learns_k_means_at_any_width(seed, sigma):
    X = np.random.default_rng(seed).normal(size=(80, 2))
    run = emlib.run_em(HardEM(round_mixture(X[:3], sigma)), X, fixed=MEANS_ONLY, tol=1e-14, warn=False)
    peer = KMeans(3, init=X[:3], n_init=1, tol=0).fit(X)
    np.testing.assert_allclose(run.model.mixture.means, peer.cluster_centers_, atol=1e-10)
    elbo = -peer.inertia_ / (2 * sigma**2) - 80 * np.log(3) - 80 * np.log(2 * np.pi * sigma**2)
    assert run.log_likelihood == pytest.approx(elbo)


@given(st.integers(0, 10**6))
def test_hard_em_climbs_a_bound_that_lies_below_the_likelihood(seed):
    X = np.random.default_rng(seed).normal(size=(60, 2))
    run = emlib.run_em(HardEM(emlib.start_at(X, X[:3])), X, max_iter=8, tol=0, warn=False)
    assert np.diff(run.log_likelihoods).min() > -1e-7
    mixture = run.model.mixture
    assert run.log_likelihood == pytest.approx(mixture.elbo(X, run.model.e_step(X).responsibilities))
    assert run.log_likelihood <= mixture.e_step(X).log_likelihood + 1e-9


def test_hard_em_counts_weighted_rows_as_repeats():
    x, times, start = np.array([1.0, 2, 4, 9, 11]), [3, 1, 2, 1, 4], HardEM(round_mixture([1, 5]))
    weighted = emlib.run_em(start, x, sample_weight=times, fixed=MEANS_ONLY)
    repeated = emlib.run_em(start, x.repeat(times), fixed=MEANS_ONLY)
    np.testing.assert_allclose(weighted.log_likelihoods, repeated.log_likelihoods)


def test_a_width_of_zero_is_refused():
    with pytest.raises(ValueError, match="HardEM"):
        round_mixture([0, 1], 0)


def test_the_table_by_hand():
    run = emlib.run_em(HardEM(round_mixture([1, 5])), [1, 2, 4, 9, 11], fixed=MEANS_ONLY)
    np.testing.assert_allclose([m.mixture.means[:, 0] for m in run.models[1:]], [[1.5, 8], [7 / 3, 10], [7 / 3, 10]])


def test_narrow_gaussians_reach_k_means_and_wide_ones_merge(lab):
    assert len(lab.X) == 342
    assert lab.endings[0.1].distance < 0.005 < lab.endings[1].distance < lab.endings[3].distance
    assert np.abs(lab.endings[8].mixture.means - lab.X.mean(axis=0)).max() < 0.05


def test_the_things_to_try(lab):
    lab.hard.value = True
    assert max(ending.distance for ending in lab.endings.values()) < 1e-9
    lab.learn_weights.value = True
    assert lab.endings[1].distance > 0.05
    assert lab.endings[4].mixture.weights[2] == 0
    assert lab.endings[0.1].distance < 1e-9


def test_k_means_sorts_unscaled_penguins_by_mass_alone():
    four = emlib.datasets.penguins().filter(regex="_mm|_g").dropna()
    labels = KMeans(3, n_init=20, random_state=0).fit_predict(four)
    ranges = four.body_mass_g.groupby(labels).agg(["min", "max"]).sort_values("min").to_numpy()
    assert (np.diff(ranges.ravel()) > 0).all()


def test_k_means_wins_on_few_round_rows_whatever_the_sample():
    truth = np.arange(60) % 2
    for seed in range(5):
        X = np.random.default_rng(seed).normal(size=(60, 20)) + truth[:, None] * 4 / np.sqrt(20)
        mixture = emlib.fit(emlib.GaussianMixture, X, 2, warn=False).model
        by_k_means = KMeans(2, n_init=20, random_state=0).fit_predict(X)
        assert adjusted_rand_score(truth, by_k_means) > adjusted_rand_score(truth, mixture.predict(X))


def test_the_biased_centre_is_the_mean_of_the_absolute_value():
    source = round_mixture([-0.5, 0.5])
    end = emlib.run_em(HardEM(source), source.sample(100_000, seed=1)[0], fixed=MEANS_ONLY).model.mixture
    assert round(foldnorm(0.5).mean(), 2) == 0.90
    np.testing.assert_allclose(np.abs(end.means), foldnorm(0.5).mean(), atol=0.03)


@pytest.mark.parametrize(("sigma", "border"), [(1, 2.55), (2, 4.20)])
def test_the_border_of_exercise_3(sigma, border):
    mixture = round_mixture([0, 4], sigma).replace(weights=[0.9, 0.1])
    assert mixture.predict([border - 0.005, border + 0.005]).tolist() == [0, 1]


def test_more_starts_make_an_overfitted_mixture_worse():
    truth = np.arange(60) % 2
    samples = np.random.default_rng(0).normal(size=(10, 60, 20)) + truth[:, None] * 4 / np.sqrt(20)
    k_means, one, many = (
        np.mean([adjusted_rand_score(truth, method.fit_predict(X)) for X in samples])
        for method in (
            KMeans(2, n_init=20, random_state=0),
            Peer(2, random_state=0),
            Peer(2, n_init=50, random_state=0),
        )
    )
    assert one == pytest.approx(k_means, abs=0.05)
    assert many < one - 0.2
