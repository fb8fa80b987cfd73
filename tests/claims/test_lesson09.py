"""What lesson 09's prose says of results that no cell prints."""

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture as Peer

import emlib
from emlib.datasets.overlap import two_bells
from emlib.exercises import lesson09
from emlib.labs.stopping import SEPARATIONS, climb_at, contest_at
from emlib.variants.contest import contest
from emlib.variants.rules import small_gain


def shortfall(separation, rule):
    _, run, stops = climb_at(separation)
    return run.log_likelihood - run.log_likelihoods[stops[rule]]


def test_scikit_learn_stops_at_38_percent_and_em_goes_on_to_19():
    x = two_bells(2)
    peer = Peer(2, random_state=0).fit(x[:, None])
    run = emlib.run_em(emlib.GaussianMixture(peer.weights_, peer.means_, peer.covariances_), x)
    assert (round(peer.weights_.min(), 2), round(run.model.weights.min(), 2)) == (0.38, 0.19)


def test_our_copy_of_scikit_learns_rule_stops_with_it():
    x, run, _ = climb_at(3.0)
    start = run.models[0]
    peer = Peer(2, weights_init=start.weights, means_init=start.means, precisions_init=1 / start.covariances)
    # It measures ℓ before its M-step, so it has taken one more step by the time that it notices.
    assert peer.fit(x[:, None]).n_iter_ == emlib.run_em(start, x, stop=small_gain(400 / 1000)).n_iter + 1


def test_the_things_to_try():
    assert 15 <= climb_at(6.0).stops["emlib's"] <= 25
    assert 1400 <= climb_at(2.0).stops["emlib's"] <= 1600
    for rule in ("relative gain", "parameters", "responsibilities"):
        assert climb_at(2.0).stops[rule] < climb_at(4.0).stops[rule]
    assert round(shortfall(4.0, "scikit-learn's")) == 11
    x, run, _ = climb_at(4.0)
    assert run.log_likelihood - 400 * Peer(2, random_state=0).fit(x[:, None]).score(x[:, None]) < 1
    assert max(shortfall(float(separation), "emlib's") for separation in SEPARATIONS) < 1.1e-4


def test_a_flat_stretch_fools_our_rule_on_one_sample_of_twenty():
    shortfalls = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sample = rng.normal(loc=2 * (rng.random(400) < 0.2))
        start = emlib.start_at(sample, emlib.starting_means(sample, 2, "k-means", seed))
        ours, long = (emlib.run_em(start, sample, tol=tol, max_iter=20_000) for tol in (1e-4, 1e-7))
        shortfalls.append(long.log_likelihood - ours.log_likelihood)
    *others, worst = sorted(shortfalls)
    assert max(others) < 1e-4
    assert round(worst, 3) == 0.002


def test_the_gap_shrinks_by_the_square_of_the_rate():
    run = climb_at(2.0).run
    moves = np.diff([model.weights[1] for model in run.models[1500:1503]])
    gains = np.diff(run.log_likelihoods[1500:1503])
    assert moves[1] / moves[0] > 0.99
    assert 1 - gains[1] / gains[0] == pytest.approx(1 - (moves[1] / moves[0]) ** 2, rel=0.02)


def test_about_half_of_the_samples_need_over_500_iterations():
    slow = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sample = rng.normal(loc=2 * (rng.random(400) < 0.2))
        start = emlib.start_at(sample, emlib.starting_means(sample, 2, "k-means", seed))
        early = emlib.run_em(start, sample, tol=0, max_iter=500)
        slow += emlib.run_em(early.model, sample, accelerate=True).log_likelihood - early.log_likelihood > 1e-3
    assert 8 <= slow <= 12


def test_the_plateau_is_14_nats_short_and_fit_avoids_it():
    people = emlib.datasets.galton().height
    fooled = emlib.run_em(emlib.start_at(people, people.mean() + np.array([-0.001, 0.001])), people, warn=False)
    assert round(emlib.fit(emlib.GaussianMixture, people, 2).log_likelihood - fooled.log_likelihood) == 14


def test_the_exercises_formulas_are_exact_for_a_single_rate():
    assert lesson09.still_to_gain.reference([-(0.9**t) for t in range(5)]) == pytest.approx(0.9**4)
    np.testing.assert_allclose(lesson09.squarem_step.reference(lesson09.tenth_of_the_way_to_1, np.array([0.0, 3])), 1)
    assert round(np.log(980) / -np.log(0.99)) == 685


def test_the_race():
    apart, close = ({name: run.passes_to(1e-3) for name, run in contest_at(d).items()} for d in (6.0, 2.0))
    assert apart["EM"] <= 1.3 * min(apart.values())
    assert close["EM"] > 1000
    assert close["L-BFGS"] < 48
    assert close["L-BFGS"] < close["SQUAREM"] < close["EM"] / 4


def test_em_beats_both_gradient_methods_on_iris():
    iris = emlib.datasets.iris().drop(columns="species")
    start = emlib.start_at(iris, emlib.starting_means(iris, 3, "k-means"))
    race = contest(start, iris, emlib.run_em(start, iris, tol=1e-9).log_likelihood, 300)
    assert 2 * race["EM"].passes_to(0.01) < race["L-BFGS"].passes_to(0.01)
    assert race["gradient ascent"].passes_to(0.01) is None


def test_the_top_is_no_nearer_the_true_weight_than_an_early_stop():
    misses = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sample = rng.normal(loc=2 * (rng.random(400) < 0.2))
        start = emlib.start_at(sample, emlib.starting_means(sample, 2, "k-means", seed))
        ends = emlib.run_em(start, sample, stop=small_gain(0.4)), emlib.run_em(start, sample, tol=1e-7, max_iter=20_000)
        misses.append([abs(end.model.weights[end.model.means.argmax()] - 0.2) for end in ends])
    early, top = np.transpose(misses)
    assert np.median(top).round(2) == 0.17
    assert np.sum(early < top) == 10
