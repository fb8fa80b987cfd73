"""What lesson 07's prose says of results that no cell prints."""

import math

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture as Peer

import emlib
from emlib.fitting.survey import survey
from emlib.labs.basins import GRID, BasinMap, atlas, flaw, galaxies, run_from
from emlib.variants.annealing import annealed

WAITS = emlib.datasets.old_faithful().waiting


def test_the_three_fits_are_local_optima_to_which_a_nudged_run_returns():
    rng = np.random.default_rng(0)
    for means, height in (([15, 20, 25], -203.2), ([11, 17, 21], -209.7), ([19, 20, 21], -212.1)):
        model = run_from(means).model
        for _ in range(5):
            nudged = model.replace(means=model.means + rng.normal(0, 0.05, (3, 1)))
            assert round(emlib.run_em(nudged, galaxies()).log_likelihood, 1) == height


def test_fit_a_owns_four_fifths_of_the_map_but_not_the_crowded_middle():
    assert np.mean((galaxies() > 19) & (galaxies() < 24)) > 0.6
    assert np.sum(galaxies() > 30) == 3
    assert np.mean(atlas(21).ends == 0) == pytest.approx(0.8, abs=0.03)
    lab = BasinMap()
    for start in (22, 23), (22.5, 23), (21.5, 22.5):
        lab.start.points = [start]
        assert "fit C" in lab.picture.caption


def test_how_the_basins_move_with_greens_start():
    def cells(third, wanted):
        gallery, ends = atlas(third)
        return sum(
            np.sum(ends == end)
            for end, run in enumerate(gallery)
            if wanted in (round(run.log_likelihood, 1), flaw(run))
        )

    assert 0 < cells(33, -212.1) < cells(21, -212.1) / 5
    assert cells(10, -209.7) > 1.3 * cells(21, -209.7) > 0
    assert min(cells(10, "collapsed"), cells(33, "collapsed")) > 200


@pytest.mark.parametrize("third", [10, 21, 33])
def test_the_map_shows_where_single_runs_end_on_both_sides_of_the_diagonal(third):
    gallery, ends = atlas(third)
    for i, j in np.random.default_rng(0).integers(len(GRID), size=(40, 2)):
        if ends[j, i] < len(gallery):
            height = run_from([GRID[i], GRID[j], third]).log_likelihood
            assert height == pytest.approx(gallery[ends[j, i]].log_likelihood, abs=0.1)


def test_twins_stay_together_and_usually_part_one_cell_away():
    assert all(flaw(run_from([mean, mean, 21])) == "twins" for mean in GRID[::4])
    assert np.mean([flaw(run_from([mean, mean + 0.5, 21])) != "twins" for mean in GRID[::2]]) > 0.7


def test_a_relabelled_optimum_is_a_fixed_point_of_its_own():
    there = emlib.fit(emlib.GaussianMixture, WAITS, 2).model[[1, 0]]
    means = [model.means.ravel().round() for model in emlib.run_em(there, WAITS, tol=0, max_iter=20).models]
    np.testing.assert_array_equal(means, [[80, 55]] * 21)


def test_the_slope_is_the_em_step_times_size_over_variance():
    model = emlib.start_at(WAITS, [60, 75])
    moved = model.m_step(WAITS, model.e_step(WAITS))
    up, down = (model.replace(means=[60 + h, 75]).e_step(WAITS).log_likelihood for h in (1e-4, -1e-4))
    assert (up - down) / 2e-4 == pytest.approx(
        moved.weights[0] * 272 / model.variances[0, 0] * (moved.means[0, 0] - 60)
    )


def test_scikit_learn_starts_once_from_k_means():
    assert (Peer().n_init, Peer().init_params) == (1, "kmeans")


@pytest.mark.parametrize(("load", "best"), [(emlib.datasets.iris, -180.19), (emlib.datasets.old_faithful, -1114.44)])
def test_the_best_known_fit_is_the_best_that_other_starts_find(load, best):
    X = load().select_dtypes("number").to_numpy()
    ends = survey([emlib.start_at(X, emlib.starting_means(X, 3, seed=seed)) for seed in range(60)], X)
    assert round(ends.log_likelihoods[~ends.collapsed].max(), 2) == best
    assert round(emlib.fit(emlib.GaussianMixture, X, 3).log_likelihood, 2) == best


def test_hot_annealing_merges_the_components():
    X = emlib.datasets.two_blobs()[0]
    means = annealed([emlib.start_at(X, [[0, 0], [3, 3]])], X, beta=0.1)[0].means
    np.testing.assert_allclose(means, [X.mean(axis=0)] * 2, atol=1e-8)


def test_the_arithmetic():
    p = math.factorial(10) / 10**10
    assert (round(p, 5), round(math.log(0.01) / math.log(1 - p), -2)) == (0.00036, 12_700)
    assert round(1000**0.1, 1) == 2
    assert math.log(10) / math.log(1.02) > 100
