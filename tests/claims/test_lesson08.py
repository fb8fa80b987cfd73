"""What lesson 08's prose says of results that no cell prints."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.mixture import GaussianMixture as Peer

import emlib
from emlib import GaussianMixture
from emlib.labs.collapse import ITERATIONS, CollapseLab
from emlib.variants.reseeding import Reseeded
from emlib.variants.safeguards import Prior

GEYSER = emlib.datasets.old_faithful().to_numpy()


@pytest.fixture
def lab():
    lab = CollapseLab()
    lab.step.value = lab.step.last
    return lab


def in_each_unit(lab, safeguard):
    lab.safeguard.value = safeguard
    for units in lab.per_minute:
        lab.units.value = units
        yield lab.heights, lab.models[-1], lab.widths[-1]


@pytest.mark.parametrize(("centre", "rows"), [(96, 1), (78, 15)])
def test_each_tenfold_narrowing_earns_the_same_for_each_row(centre, rows):
    wide, narrow = (GaussianMixture([0.99, 0.01], [70, centre], [180, sd**2]) for sd in (1e-7, 1e-8))
    gain = narrow.e_step(GEYSER[:, 1]).log_likelihood - wide.e_step(GEYSER[:, 1]).log_likelihood
    assert gain == pytest.approx(rows * np.log(10), rel=1e-4)


def test_unguarded_green_closes_on_one_eruption_or_on_two(lab):
    for start, rows in (((4.7, 60), 1), ((2.4, 72), 2), ((2.2, 73), 2), ((2.6, 71.5), 2)):
        lab.means.points = [*lab.means.points[:2], start]
        assert lab.step.last < ITERATIONS
        assert round(lab.models[-1].weights[2] * 20) == rows


def test_the_ridge_depends_on_the_units(lab):
    minutes, seconds, days, _ = in_each_unit(lab, "add εI")
    assert max(minutes[2][2], seconds[2][2]) < 0.01
    assert seconds[0][-1] > minutes[0][-1] + 5
    assert np.diff(days[0]).min() < -0.1
    assert (days[1].variances[:, 0] > 1.4**2).all()


@pytest.mark.parametrize(("safeguard", "low", "high"), [("floor", 0.01, 0.1), ("prior", 0.5, 2), ("re-seed", 0, 9)])
def test_the_floor_the_prior_and_reseeding_do_not(lab, safeguard, low, high):
    first, *others = in_each_unit(lab, safeguard)
    assert low < first[2][2] < high
    for other in others:
        np.testing.assert_allclose(other[0], first[0], atol=1e-6)


def test_ledoit_wolf_minds_only_the_ratio_of_the_units(lab):
    minutes, seconds, _, standardised = in_each_unit(lab, "Ledoit-Wolf")
    np.testing.assert_allclose(minutes[0], seconds[0], atol=1e-6)
    assert minutes[1].variances[0, 0] > 10 * standardised[1].variances[0, 0]


def test_the_two_maxima():
    def best(objective, low):
        return minimize_scalar(objective, bounds=(low, 50), options={"xatol": 1e-9}).x

    assert best(lambda v: 5 * (np.log(v) + 0.2 / v), 0.7) == pytest.approx(0.7)
    assert best(lambda v: 5 * (np.log(v) + 0.2 / v) + 2 * (np.log(v) + 3 / v), 0.01) == pytest.approx((1 + 6) / 7)


def test_a_prior_widens_the_far_galaxies_which_have_not_collapsed():
    galaxies = emlib.datasets.galaxies()
    plain = emlib.fit(GaussianMixture, galaxies, 3).model
    assert not plain.collapsed(galaxies).any()
    assert (emlib.run_em(Prior(plain), galaxies).model.mixture.variances[[0, 2]] > 1.4 * plain.variances[[0, 2]]).all()


def test_reseeding_keeps_throwing_the_rare_group_away():
    X = np.vstack([emlib.datasets.two_blobs()[0], np.random.default_rng(0).normal([9, -3], 0.5, (5, 2))])
    right = emlib.fit(GaussianMixture, X, 3)
    assert round(right.model.weights[2] * 605) == 5
    for seed in range(4):
        run = emlib.run_em(Reseeded(right.model, seed=seed), X, tol=0, max_iter=200)
        assert run.model.moves > 1
        assert run.log_likelihoods[1:].max() < right.log_likelihood - 5


def test_neither_library_reseeds_an_empty_component():
    means = [[2, 55], [4.3, 80], [40, 500]]
    peer = Peer(3, means_init=means, random_state=0).fit(GEYSER)
    assert peer.converged_
    assert peer.weights_[2] < 1e-15
    assert peer.reg_covar == 1e-6
    run = emlib.run_em(emlib.start_at(GEYSER, means), GEYSER, warn=False)
    assert run.model.means[2].tolist() == means[2]
    assert "empty" in run.warnings[0]


def test_only_a_run_that_falls_speaks_of_red_triangles(lab):
    lab.safeguard.value = "add εI"
    assert "red triangle" not in lab.picture.caption
    lab.units.value = "days"
    assert "red triangle" in lab.picture.caption


def test_reseeding_leaves_green_three_of_the_short_eruptions(lab):
    lab.safeguard.value = "re-seed"
    assert lab.picture.caption.startswith("No collapse")
    lengths = lab.X[lab.models[-1].predict(lab.X) == 2, 0]
    assert len(lengths) == 3
    assert lengths.max() < 3


@pytest.mark.parametrize("seed", range(3))
def test_scikit_learns_spikes_on_whole_inches_win_by_bic_until_reg_covar_is_a_twelfth(seed):
    def chosen(x, **options):
        return min((Peer(K, random_state=seed, **options).fit(x) for K in range(1, 11)), key=lambda fit: fit.bic(x))

    heights = emlib.datasets.galton()[["height"]].to_numpy()
    assert np.mean(heights % 1 == 0) > 0.5
    spiky = chosen((heights - heights.mean()) / heights.std())
    assert spiky.n_components >= 9
    assert spiky.covariances_.min() == pytest.approx(spiky.reg_covar, rel=0.01)
    assert chosen(heights, reg_covar=1 / 12).n_components == 2
