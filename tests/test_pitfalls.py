"""Small inputs on which mixture software commonly goes wrong, each with its right result."""

import numpy as np
import pandas as pd
import pytest
from helpers import TWO, TWO_LABELS, TYPES, grid
from sklearn.datasets import make_blobs

from emlib import EMWarning, GaussianMixture, PoissonMixture, Posterior, datasets, fit, run_em, select, start_at

every_type = pytest.mark.parametrize("covariance_type", TYPES)
types_with_units = pytest.mark.parametrize("covariance_type", TYPES[:3])
NOISE = np.random.default_rng(0).normal(size=100)


def finds_the_two_groups(trace, X):
    labels = trace.model.predict(X)
    return trace.status == "converged" and (
        np.array_equal(labels, TWO_LABELS) or np.array_equal(labels, 1 - TWO_LABELS)
    )


def test_overlapping_groups_are_followed_to_the_top():
    model = fit(GaussianMixture, np.concatenate([grid(0, 1, 320), grid(2, 1, 80)]), 2).model
    assert model.weights[1] == pytest.approx(0.19, abs=0.01)


@every_type
@pytest.mark.parametrize(("scale", "shift"), [(1e-5, 0), (1e6, 0), (1e-60, 0), (1e60, 0), (1, 1.7e9), (1e-3, -1e5)])
def test_units_and_origin_do_not_matter(covariance_type, scale, shift):
    plain = fit(GaussianMixture, TWO, 2, covariance_type=covariance_type)
    moved = fit(GaussianMixture, TWO * scale + shift, 2, covariance_type=covariance_type)
    np.testing.assert_allclose((moved.model.means - shift) / scale, plain.model.means, atol=1e-5)
    np.testing.assert_allclose(moved.model.covariances / scale**2, plain.model.covariances, rtol=1e-5)
    assert moved.log_likelihood + 100 * np.log(scale) == pytest.approx(plain.log_likelihood, abs=1e-4)


@every_type
def test_float32_far_from_zero(covariance_type):
    model = fit(GaussianMixture, (TWO + 1e4).astype(np.float32), 2, covariance_type=covariance_type).model
    np.testing.assert_allclose(model.means.ravel() - 1e4, [0, 8], atol=1e-3)
    np.testing.assert_allclose(model.variances.ravel(), grid(0, 1, 50).var(), rtol=1e-3)


@every_type
@pytest.mark.parametrize("gap", [1e3, 1e5, 1e7, 1e10])
def test_distant_groups_keep_their_own_width(covariance_type, gap):
    X = np.concatenate([grid(0, 1, 50), grid(gap, 1, 50)])
    model = fit(GaussianMixture, X, 2, covariance_type=covariance_type).model
    np.testing.assert_allclose(model.variances.ravel(), grid(0, 1, 50).var(), rtol=1e-4)


def test_a_large_tight_group_is_not_a_collapse():
    model = fit(GaussianMixture, np.concatenate([grid(0, 1, 300), grid(5, 0.003, 60)]), 2).model
    assert np.sqrt(model.variances[1, 0]) == pytest.approx(grid(5, 0.003, 60).std(), rel=1e-3)


@types_with_units
def test_a_loud_noise_column_does_not_hide_the_groups(covariance_type):
    X = np.column_stack([TWO, 1000 * NOISE])
    assert finds_the_two_groups(fit(GaussianMixture, X, 2, covariance_type=covariance_type), X)


@every_type
@pytest.mark.parametrize("factor", [2, 1 / 2.54, -1000])
def test_collinear_columns_are_named(covariance_type, factor):
    X = pd.DataFrame({"x": TWO, "other": NOISE, "copy": factor * TWO + 32})
    with pytest.warns(EMWarning, match="collinear in columns 'x' and 'copy'"):
        trace = fit(GaussianMixture, X, 2, covariance_type=covariance_type)
    assert finds_the_two_groups(trace, X)


def test_collinear_columns_do_not_sway_the_choice_of_k():
    assert (
        select(
            GaussianMixture, np.column_stack([TWO, 2 * TWO]), range(1, 5), covariance_type="full", warn=False
        ).best.model.n_components
        == 2
    )


@types_with_units
@pytest.mark.parametrize("value", [0, 0.1, 1.7e9])
def test_a_constant_column_is_named_and_adds_no_false_nats(covariance_type, value):
    X = pd.DataFrame({"site": value, "x": TWO})
    with pytest.warns(EMWarning, match="constant in column 'site'"):
        trace = fit(GaussianMixture, X, 2, covariance_type=covariance_type)
    assert trace.model.predict(X).tolist() == TWO_LABELS.tolist()
    assert trace.log_likelihood == pytest.approx(fit(GaussianMixture, TWO, 2).log_likelihood, abs=1e-3)


@pytest.mark.parametrize("strays", [[], [3.0001], [2.37, 3.5]])
def test_rounded_values_are_not_groups(strays):
    choice = select(GaussianMixture, np.append(np.round(grid(3, 1, 200)), strays), range(1, 8))
    assert choice.best.model.n_components == 1
    assert choice.table.collapsed.any()
    assert not (choice.table.collapsed & choice.table.chosen).any()


@pytest.mark.parametrize("covariance_type", ["full", "diag"])
@pytest.mark.parametrize("other_column", [TWO, NOISE], ids=["separates", "is noise"])
def test_a_group_that_is_always_zero_in_a_column_is_kept(covariance_type, other_column):
    X = pd.DataFrame({"x": other_column, "visits": TWO_LABELS * (1 + np.random.default_rng(1).poisson(8, 100))})
    with pytest.warns(EMWarning, match="constant in column 'visits'"):
        trace = fit(GaussianMixture, X, 2, covariance_type=covariance_type)
    assert finds_the_two_groups(trace, X)
    assert finds_the_two_groups(
        select(GaussianMixture, X, range(1, 5), covariance_type=covariance_type, warn=False).best, X
    )


@types_with_units
def test_a_yes_or_no_column_does_not_hide_the_groups(covariance_type):
    X = np.column_stack([TWO, NOISE > 0])
    assert finds_the_two_groups(fit(GaussianMixture, X, 2, covariance_type=covariance_type), X)


@pytest.mark.parametrize("n_columns", [1, 2, 3])
@pytest.mark.parametrize("n_rows", [30, 60, 200])
def test_one_gaussian_is_one_group(n_rows, n_columns):
    samples = [np.random.default_rng(seed).normal(size=(n_rows, n_columns)) for seed in range(3)]
    chosen = [select(GaussianMixture, X, range(1, 4), covariance_type="full").best.model.n_components for X in samples]
    assert chosen == [1, 1, 1]


@every_type
@pytest.mark.parametrize("n_components", [2, 3])
def test_a_code_for_missing_is_named_by_its_row(covariance_type, n_components):
    trace = fit(GaussianMixture, np.insert(TWO, 17, -999), n_components, covariance_type=covariance_type, warn=False)
    assert any("-999" in warning and "row 17" in warning for warning in trace.warnings)


@pytest.mark.parametrize("offset", [0, 1e-3])
def test_twin_components_are_reported(offset):
    with pytest.warns(EMWarning, match="Components 0 and 1 coincide"):
        run_em(start_at(TWO, [4, 4 + offset]), TWO)


def test_twin_rates_are_reported():
    with pytest.warns(EMWarning, match="coincide"):
        run_em(PoissonMixture([0.5, 0.5], [3, 3]), [0, 1, 9, 12])


def test_a_component_that_owns_nothing_keeps_its_place_and_is_reported():
    with pytest.warns(EMWarning, match="Component 2 ended up empty"):
        model = run_em(GaussianMixture([0.4, 0.4, 0.2], [0, 8, 1e6], [1, 1, 1]), TWO).model
    assert (model.weights[2], model.means[2, 0]) == (0, 1e6)


@every_type
def test_frequency_counts_equal_repeated_rows(covariance_type):
    X = datasets.old_faithful().to_numpy()
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    repeated = X.repeat(counts, axis=0)
    weighted, plain = (
        fit(GaussianMixture, X, 2, covariance_type=covariance_type, sample_weight=counts),
        fit(GaussianMixture, repeated, 2, covariance_type=covariance_type),
    )
    np.testing.assert_allclose(weighted.model.means, plain.model.means, rtol=1e-5)
    assert weighted.model.bic(X, counts) == pytest.approx(plain.model.bic(repeated), abs=1e-4)


def test_ten_seeds_give_one_order():
    for seed in range(10):
        assert fit(GaussianMixture, TWO, 2, seed=seed).model.predict(TWO).tolist() == TWO_LABELS.tolist()


def test_components_about_one_centre_are_ordered_by_width():
    X = np.concatenate([grid(0, 1, 200), grid(0, 10, 200)])
    assert all(np.diff(fit(GaussianMixture, X, 2, seed=seed).model.variances.ravel()) > 0 for seed in range(10))


def test_the_cap_is_not_convergence():
    X = datasets.galton().height
    with pytest.warns(EMWarning, match="max_iter"):
        assert run_em(start_at(X, [60, 70]), X, max_iter=5).status == "max_iter"
    with pytest.warns(EMWarning, match="max_iter"):
        assert fit(GaussianMixture, X, 2, max_iter=2).status == "max_iter"


@every_type
def test_a_start_thinner_than_the_floor_does_not_make_the_likelihood_fall(covariance_type):
    X = np.round(grid(3, 1, 200))
    start = GaussianMixture(np.full(7, 1 / 7), np.arange(7), np.full(7, 1e-6), covariance_type)
    trace = run_em(start, X, warn=False)
    assert trace.status == "converged"
    assert "collapsed" in trace.warnings[0]


def test_more_columns_than_rows_is_reported():
    with pytest.warns(EMWarning, match="collapsed"):
        fit(GaussianMixture, np.random.default_rng(0).normal(size=(12, 20)), 2)


def test_a_rare_distant_group_survives_the_subsample():
    rng = np.random.default_rng(0)
    X = np.concatenate(
        [rng.normal(0, 1, (30_000, 2)), rng.normal(5, 1, (20_000, 2)), rng.normal([30, -20], 1, (25, 2))]
    )
    trace = fit(GaussianMixture, X, 3)
    assert trace.restarts.rows < 5000
    assert trace.model.weights[2] * len(X) == pytest.approx(25)


@pytest.mark.parametrize("seed", range(6))
def test_a_group_too_faint_for_the_subsample_is_found(seed):
    rng = np.random.default_rng(0)
    round_ones = np.concatenate([rng.normal(size=(20_000, 2)) + centre for centre in ([0, 0], [9, 0], [0, 9])])
    X = np.concatenate([round_ones, rng.normal([1, 0.5], 0.35, size=(1100, 2))])
    assert fit(GaussianMixture, X, 4, seed=seed).model.means[2] == pytest.approx([1, 0.5], abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_select_finds_a_small_tight_group_inside_a_large_one(seed):
    rng = np.random.default_rng(seed)
    X = np.concatenate([rng.normal(size=(5000, 2)), rng.normal(0.5, 0.03, (50, 2))])
    assert select(GaussianMixture, X, [1, 2, 3], covariance_type="full").best.model.n_components == 2


def test_counts_are_fitted_as_their_tally_is():
    rng = np.random.default_rng(0)
    X, weights = rng.poisson(rng.choice([[2, 9], [7, 3]], 50_000)), rng.integers(1, 4, 50_000)
    trace = fit(PoissonMixture, X, 2, sample_weight=weights)
    assert trace.restarts.rows is None
    on_the_rows = run_em(trace.model, X, sample_weight=weights)
    assert on_the_rows.log_likelihood == pytest.approx(trace.log_likelihood, abs=1e-3)


def test_counts_with_weights_that_sum_to_one_reach_the_same_top():
    rng = np.random.default_rng(0)
    x = rng.poisson(rng.choice([3.0, 4.0], 100_000))
    scaled = fit(PoissonMixture, x, 2, sample_weight=np.full(len(x), 1 / len(x))).model
    assert scaled.e_step(x).log_likelihood == pytest.approx(fit(PoissonMixture, x, 2).log_likelihood, abs=1e-3)


@pytest.mark.parametrize("kind", ["counts", "gaps", "tied", "spherical"])
def test_a_spare_component_on_many_rows_loses_nothing(kind):
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.choice([[30, 30, 30], [90, 60, 30]], 6000)).astype(float)
    X[rng.random(X.shape) < 0.1 * (kind == "gaps")] = np.nan
    settings = {"covariance_type": kind} if kind in TYPES else {}
    model_class, weights = PoissonMixture if kind == "counts" else GaussianMixture, rng.integers(1, 4, len(X))
    two, three = (fit(model_class, X, K, sample_weight=weights, warn=False, **settings) for K in (2, 3))
    assert three.restarts.rows < len(X)
    assert three.log_likelihood > two.log_likelihood - 1e-3


@pytest.mark.parametrize(
    ("X", "counts"),
    [
        (datasets.iris().iloc[:, :4], range(1, 9)),
        (make_blobs(640, 3, centers=16, cluster_std=0.3, random_state=0)[0], range(14, 19)),
    ],
    ids=["iris", "16 groups"],
)
def test_select_chooses_as_if_it_had_searched_every_candidate_in_full(X, counts):
    types = ("tied", "diag")
    fits = [fit(GaussianMixture, X, K, covariance_type=kind, patience=4, warn=False) for K in counts for kind in types]
    best = min(trace.model.bic(X) for trace in fits if not trace.model.collapsed(X).any())
    choice = select(GaussianMixture, X, counts, covariance_type=types)
    assert choice.best.model.bic(X) <= best + 0.01
    assert sum(t.restarts.tried for t in choice.traces) < sum(t.restarts.tried for t in fits)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_groups", [16, 20])
def test_many_distant_groups_each_get_a_component(n_groups, seed):
    X, labels = make_blobs(50 * n_groups, 2, centers=n_groups, center_box=(-200, 200), random_state=seed)
    truth = start_at(X, np.zeros((n_groups, 2))).m_step(X, Posterior(np.eye(n_groups)[labels], 0))
    assert fit(GaussianMixture, X, n_groups, warn=False).log_likelihood > run_em(truth, X).log_likelihood - 0.1


def test_weights_that_sum_to_one_give_the_same_fit_but_cannot_choose_k():
    X, tiny = datasets.iris().iloc[:, :4], np.full(150, 1 / 150)
    trace = fit(GaussianMixture, X, 3, covariance_type="diag", sample_weight=tiny)
    assert 150 * trace.log_likelihood == pytest.approx(-306.86046, abs=1e-3)
    for call in (lambda: select(GaussianMixture, X, sample_weight=tiny), lambda: trace.model.bic(X, tiny)):
        with pytest.raises(ValueError, match="divide the weights by their mean"):
            call()


def test_a_finely_measured_group_beside_rounded_data_keeps_its_width():
    fine = grid(100.3, 0.02, 60)
    model = select(GaussianMixture, np.append(grid(50, 10, 2000).round(), fine), [1, 2]).best.model
    assert np.sqrt(model.variances[1, 0]) == pytest.approx(fine.std(), rel=1e-3)


def test_one_slipped_decimal_point_is_named():
    with pytest.warns(EMWarning, match="value 60 in column 0, row 100"):
        fit(GaussianMixture, np.append(TWO, 60), 1)


def test_select_doubts_groups_in_a_dozen_rows():
    with pytest.warns(EMWarning, match="too few rows to choose K"):
        select(GaussianMixture, np.append(grid(0, 1, 6), grid(20, 1, 6)), [1, 2])


def test_a_covariance_with_fewer_rows_than_parameters_is_doubted():
    rng = np.random.default_rng(0)
    X = np.concatenate([rng.normal(0, 1, (400, 12)), rng.normal(5, 1, (60, 12))])
    with pytest.warns(EMWarning, match="Component 1 has fewer rows than parameters"):
        fit(GaussianMixture, X, 2)
    assert not fit(GaussianMixture, X, 2, covariance_type="tied").warnings
    assert not fit(GaussianMixture, X[:, :4], 2).warnings
