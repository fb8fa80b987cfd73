"""The variations that lessons 07 to 09 compare, each against something independent."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.cluster import AgglomerativeClustering
from sklearn.covariance import ledoit_wolf
from sklearn.mixture import GaussianMixture as Peer

from emlib import GaussianMixture, Posterior, datasets, run_em, start_at, starting_means
from emlib.fitting.survey import survey
from emlib.variants import gradient, rules
from emlib.variants.annealing import Annealed, annealed
from emlib.variants.other_starts import density_peak_means, hierarchical_means
from emlib.variants.reseeding import Reseeded
from emlib.variants.safeguards import LedoitWolf, Prior, Ridge, SingularCovariance, Unguarded, steps_until_singular

X = datasets.old_faithful().to_numpy()
START = start_at(X, [[2.4, 80], [4.9, 70]])
FEW = X[:20]
DOOMED = start_at(FEW, [[2.0, 55], [4.0, 80], [4.7, 60]])
seeds = st.integers(0, 10_000)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("variant", "epsilon"), [(Unguarded(START), 0), (Ridge(START, 0.3), 0.3)])
def test_no_safeguard_and_the_ridge_take_scikit_learns_steps(variant, epsilon):
    given = {"weights_init": START.weights, "means_init": START.means}
    peer = Peer(2, reg_covar=epsilon, tol=0, max_iter=7, precisions_init=np.linalg.inv(START.covariances), **given)
    ours = run_em(variant, X, tol=0, max_iter=7).model.mixture
    np.testing.assert_allclose(ours.covariances, peer.fit(X).covariances_, rtol=1e-9)


def test_only_the_unguarded_run_breaks():
    with pytest.raises(SingularCovariance, match="component 2"):
        run_em(Unguarded(DOOMED), FEW)
    assert 2 < len(steps_until_singular(Unguarded(DOOMED), FEW, 50)) < 51
    for guarded in (DOOMED, Ridge(DOOMED), Prior(DOOMED), Reseeded(DOOMED, 0.15)):
        assert len(steps_until_singular(guarded, FEW, 50)) == 51


@given(seeds, st.floats(0.01, 30))
def test_map_em_climbs_its_objective_in_any_units(seed, strength):
    means, scale = starting_means(FEW, 3, seed=seed), np.array([1e-5, 1e4])
    one, other = (
        run_em(Prior(start_at(FEW * s, means * s), strength), FEW * s, tol=0, max_iter=15) for s in (1, scale)
    )
    assert np.diff(one.log_likelihoods).min() > -1e-9
    np.testing.assert_allclose(other.model.mixture.means / scale, one.model.mixture.means, rtol=1e-7)


def test_map_em_ends_where_its_objective_is_level():
    end, data = run_em(Prior(DOOMED, 2), FEW, tol=1e-12).model.mixture, DOOMED.prepare(FEW)

    def objective(vector):
        return Prior(gradient.mixture_at(vector, data), 2).e_step(data).log_likelihood

    np.testing.assert_allclose(approx_fprime(gradient.coordinates(end, data), objective), 0, atol=1e-3)


@given(seeds)
def test_ledoit_wolf_on_hard_labels_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    rows, labels = rng.normal(size=(24, 4)) @ rng.normal(size=(4, 4)), (np.arange(24) < 5).astype(int)
    ours = LedoitWolf(start_at(rows, rows[:2])).m_step(rows, Posterior(np.eye(2)[labels], 0)).mixture
    np.testing.assert_allclose(ours.covariances, [ledoit_wolf(rows[labels == k])[0] for k in (0, 1)], atol=1e-10)


def test_reseeding_moves_only_the_light_component_and_is_pure():
    start = Reseeded(start_at(X, [[2, 55], [4.3, 80], [9, 20]]))
    posterior = start.e_step(X)
    moved, plain = start.m_step(X, posterior), start.mixture.m_step(X, posterior)
    assert moved.moves == 1
    np.testing.assert_allclose(moved.mixture.means[:2], plain.means[:2], rtol=1e-12)
    assert (moved.mixture.means[2] == X).all(axis=1).any()
    np.testing.assert_array_equal(start.m_step(X, posterior).mixture.means, moved.mixture.means)


def test_annealing_tempers_the_shares_and_ends_as_plain_em():
    posterior = Annealed(START, 0.3).e_step(X)
    np.testing.assert_allclose(posterior.responsibilities, softmax(0.3 * START.log_joint(X), axis=1))
    assert posterior.log_likelihood == pytest.approx(START.e_step(X).log_likelihood)
    cold = run_em(Annealed(START, 1, jitter=1), X).log_likelihoods
    np.testing.assert_allclose(cold, run_em(START, X).log_likelihoods)
    np.testing.assert_array_equal(annealed([START], X, 1)[0].means, START.means)


def test_starts_cool_in_a_batch_as_they_do_alone():
    starts = [START, START.replace(means=START.means * 0.9), START[[1, 0]]]
    for start, cold in zip(starts, annealed(starts, X, 0.9), strict=True):
        alone = run_em(Annealed(start, 0.9), X, tol=0, max_iter=6).model  # 0.9 × 1.02⁶ is the first above 1.
        np.testing.assert_allclose(cold.means, alone.mixture.means)
        np.testing.assert_allclose(cold.covariances, alone.mixture.covariances)


def test_wards_groups_are_scikit_learns_and_the_peaks_are_the_blobs():
    blobs = datasets.three_blobs()[0][:400]
    labels = AgglomerativeClustering(3).fit_predict(blobs / blobs.std(axis=0))
    expected = [blobs[labels == k].mean(axis=0) for k in range(3)]
    np.testing.assert_allclose(np.sort(hierarchical_means(blobs, 3), axis=0), np.sort(expected, axis=0))
    misses = np.linalg.norm(density_peak_means(blobs, 3)[:, None] - datasets.THREE_BLOBS["means"], axis=2)
    assert misses.min(axis=0).max() < 1


def test_a_survey_ends_where_single_runs_do():
    starts = [DOOMED, *(start_at(FEW, starting_means(FEW, 3, seed=seed)) for seed in range(12))]
    alone, together = [run_em(start, FEW, tol=1e-7, warn=False) for start in starts], survey(starts, FEW)
    np.testing.assert_allclose(together.log_likelihoods, [run.log_likelihood for run in alone], atol=1e-3)
    assert together.collapsed.tolist() == [run.model.collapsed(FEW).any() for run in alone]
    assert not together.reached(alone[0].log_likelihood)[0]


def test_each_rule_stops_at_the_first_small_change():
    run = run_em(START, X, tol=0, max_iter=40)
    heights = run.log_likelihoods
    values = np.array([np.concatenate([m.weights, m.means.ravel(), m.covariances.ravel()]) for m in run.models])
    moves, shares = np.abs(np.diff(values, axis=0)), np.array([m.predict_proba(X).ravel() for m in run.models])
    gain, move = np.diff(heights) < 1e-3, moves.max(axis=1) < 1e-4
    for rule, met in [
        (rules.small_gain(1e-3), gain),
        (rules.small_relative_gain(1e-4), np.diff(heights) / -heights[:-1] < 1e-4),
        (rules.small_move(1e-4), move),
        (rules.small_relative_move(1e-4), (moves[:, 2:6] / values[:-1, 2:6]).max(axis=1) < 1e-4),
        (rules.steady_responsibilities(X, 1e-5), np.abs(np.diff(shares, axis=0)).max(axis=1) < 1e-5),
        (rules.all_of(rules.small_gain(1e-3), rules.small_move(1e-4)), gain & move),
    ]:
        assert run_em(START, X, stop=rule).n_iter == rules.first_stop(rule, run.models, heights) == met.argmax() + 1
    assert rules.first_stop(rules.small_gain(0), run.models, heights) is None


@given(seeds, st.integers(1, 3))
def test_the_gradient_matches_finite_differences(seed, n_columns):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(30, n_columns)) * rng.uniform(0.1, 50, n_columns) + 7
    start = start_at(rows, rows[:2])
    data = start.prepare(rows)
    vector = gradient.coordinates(start, data)
    np.testing.assert_allclose(gradient.mixture_at(vector, data).covariances, start.covariances, atol=1e-9)
    vector += rng.normal(0, 0.3, len(vector))
    numeric = approx_fprime(vector, lambda v: gradient.mixture_at(v, data).e_step(rows).log_likelihood)
    np.testing.assert_allclose(gradient.slope_at(vector, data).gradient, numeric, rtol=1e-4, atol=1e-3)


def test_the_rivals_reach_ems_optimum():
    top = run_em(START, X).log_likelihood
    assert run_em(gradient.GradientAscent(START), X, tol=0, max_iter=500).log_likelihood == pytest.approx(top, abs=1e-2)
    assert gradient.l_bfgs(START, X)[-1] == pytest.approx(top, abs=1e-3)


def test_gradient_ascent_takes_back_a_wild_step():
    heights = run_em(gradient.GradientAscent(START, rate=1e6), X, tol=0, max_iter=60).log_likelihoods
    assert heights[0] == heights[5] < heights[-1]
    assert np.diff(heights).min() >= 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Ridge(GaussianMixture([1], [0], [1], "diag")), "covariance_type='full'"),
        (lambda: Ridge(START, -1), "epsilon must be"),
        (lambda: Prior(START, 0), "strength must be"),
        (lambda: Annealed(START, 2), "beta <= 1"),
        (lambda: run_em(Ridge(START), X, sample_weight=np.ones(len(X))), "does not support"),
        (lambda: run_em(Ridge(START), np.vstack([X, [1, np.nan]])), "row 272"),
    ],
)
def test_what_a_variant_cannot_do_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
