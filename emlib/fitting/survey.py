"""Where plain EM ends from each of many starts: for counting successes and mapping basins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from emlib.arrays import Array
from emlib.models.mixture import Mixture, Posterior, stacked

SAME_HEIGHT = 0.1  # nats
LEAST_GAIN = 1e-6  # nats in one step, below which a run has ended
MOST_ITERATIONS = 1000


class Survey(NamedTuple):
    """The end of each run, in the order of the starts."""

    log_likelihoods: Array
    collapsed: Array

    def reached(self, log_likelihood: float) -> Array:
        """Which runs ended at this height, without collapsing."""
        return (np.abs(self.log_likelihoods - log_likelihood) < SAME_HEIGHT) & ~self.collapsed


def survey(starts: Sequence[Mixture[Any]], X: Any) -> Survey:
    """Run all the starts as one batch. Unlike `race`, this takes no leaps and gives up on no run for being behind."""
    data, active = starts[0].prepare(X), np.arange(len(starts))
    batch = stacked(starts)
    heights, collapsed = np.full(len(starts), -np.inf), np.zeros(len(starts), bool)
    for iteration in range(MOST_ITERATIONS + 1):
        posterior = batch.e_step(data)
        going = (posterior.log_likelihood - heights[active] > LEAST_GAIN) & (iteration < MOST_ITERATIONS)
        heights[active] = posterior.log_likelihood
        if not going.all():
            collapsed[active[~going]] = batch[~going].collapsed_at(data, batch.sizes(data, posterior)[~going]).any(-1)
            if not going.any():
                break
            batch, active = batch[going], active[going]
            posterior = Posterior(posterior.responsibilities.mT[going].mT, np.nan)
        batch = batch.m_step(data, posterior)
    return Survey(heights, collapsed)
