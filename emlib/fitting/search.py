"""The search for the best optimum of a mixture: a portfolio of starts, and then starts near the best so far."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from emlib.arrays import Array
from emlib.data import Data
from emlib.fitting.proposals import neighbours, overlooked, portfolio, reweighted
from emlib.fitting.race import SAME_OPTIMUM, Rules, Run, from_guesses, merged, race
from emlib.models.grouping import row_weights, standardised
from emlib.models.mixture import Mixture, stacked
from emlib.trace import Restarts

FIRST_STARTS = 32
LATER_STARTS = 42  # in each further round
# Fewer fruitless rounds end the search if at least this share of the first starts reached the best optimum.
AGREEMENT = ((0.4, 0), (0.25, 1), (0.15, 2))
NUMBERS_PER_BATCH = 4e6
CHEAP = 2e6  # rows times parameters
FINALISTS = 5

Proposal = Callable[[int, np.random.Generator], Array]


def search(
    neutral: Mixture[Any], data: Data, n_starts: int | None, patience: int, rng: np.random.Generator, rules: Rules
) -> tuple[list[Run], Restarts]:
    """The best distinct runs on `data`, best first, and how the search went."""
    if data.weights is not None and data.nat < 0.9:  # The race's margins are in nats of whole rows.
        scaled, restarts = search(
            neutral, replace(data, weights=data.weights / data.nat), n_starts, patience, rng, rules
        )
        return [replace(run, path=run.path[-1:]) for run in scaled], restarts
    K = neutral.n_components
    sample = subsample(data, int(np.clip(5 * neutral.n_parameters, 400 * K, 2000 * K)), rng)
    heat = _Heat(neutral, sample, rng, rules)
    if K > 1:
        heat.enter(heat.fresh, n_starts or FIRST_STARTS)
    else:  # One component has a single optimum, unless there are gaps.
        heat.enter(partial(reweighted, sample), (n_starts or 8) if data.has_gaps else 1)
    patience = patience if K > 1 and n_starts is None else 0
    if sample is data and data.n_rows * neutral.n_parameters < CHEAP:
        heat.explore(patience, worthwhile=SAME_OPTIMUM)
    else:  # Starts are dear, and a small gain among so many parameters, or on a subsample, is mostly luck.
        # Where a component has fewer rows than parameters, every start ends somewhere else, and none is truer.
        crowded = heat.runs[0].model.sizes(data).min() < neutral.n_parameters / K
        heat.explore(min(patience, 1 if crowded else 3), worthwhile=max(neutral.n_parameters / 100, 1))
    if sample is data:
        return heat.runs, Restarts(heat.tried, heat.runs[0].votes)

    # A subsample ranks close rivals by luck, so the best few meet again on ten times the rows, and at last on all.
    luck = 30 + neutral.n_parameters / 4
    heat = heat.promoted(subsample(data, 10 * sample.n_rows, rng), FINALISTS, luck)
    # If they are still close, each is likely to waste a component, and a faint group may show only now.
    for _ in range(min(patience, 2) if len(heat.rivals(luck / 2)) > 1 else 0):
        aimed = heat.improves(partial(overlooked, heat.data, heat.runs[0].model), 3, luck / 2)
        if not (heat.improves(heat.near(heat.runs[0]), 6, luck / 2) or aimed):
            break
    while heat.data is not data:
        heat = heat.promoted(subsample(data, 10 * heat.data.n_rows, rng), 2, luck)
    return heat.runs, Restarts(heat.tried, heat.runs[0].votes, sample.n_rows)


@dataclass
class _Heat:
    """The starts that compete on one set of rows."""

    neutral: Mixture[Any]
    data: Data
    rng: np.random.Generator
    rules: Rules
    tried: int = 0
    runs: list[Run] = field(default_factory=list)  # one for each optimum, best first

    @property
    def batch_size(self) -> int:
        rows = self.data.n_rows + 360 * self.data.n_columns
        return max(int(NUMBERS_PER_BATCH / (self.neutral.n_components * rows + 30 * self.neutral.n_parameters)), 1)

    def fresh(self, count: int, rng: np.random.Generator) -> Array:
        raw = getattr(self.neutral, "covariance_type", None) == "spherical"
        return portfolio(self.data, self.neutral.n_components, count, rng, raw=raw)

    def near(self, run: Run) -> Proposal:
        return partial(neighbours, self.data, run.model.log_joint(self.data).T)

    def enter(self, propose: Proposal, count: int) -> None:
        self.tried += count
        for first in range(0, count, self.batch_size):
            self._race(from_guesses(self.neutral, self.data, propose(min(self.batch_size, count - first), self.rng)))

    def improves(self, propose: Proposal, count: int, worthwhile: float) -> bool:
        """Enter more starts. Did one beat the best so far by this many nats?"""
        collapsed, depth = self.runs[0].rank
        self.enter(propose, count)
        return self.runs[0].rank < (collapsed, depth - worthwhile)

    def explore(self, patience: int, worthwhile: float) -> None:
        """Broad agreement among unlike starts ends the search. Otherwise it goes on until it stops paying."""
        idle, agreement = 0, self.runs[0].votes / FIRST_STARTS
        for _ in range(3 * patience):
            if idle >= min([patience, *(rounds for share, rounds in AGREEMENT if agreement >= share)]):
                break
            # Once the best fit's neighbourhood has yielded nothing twice, every other round visits a runner-up's.
            sound = self.rivals(np.inf)
            base = sound[min(idle // 2, len(sound) - 1) if idle % 2 == 0 else 0]
            improved = self.improves(partial(_mixed, self.near(base), self.fresh), LATER_STARTS, worthwhile)
            idle, agreement = (0, 0) if improved else (idle + 1, agreement)

    def rivals(self, margin: float) -> list[Run]:
        """The best run, and those as sound that lie within this many nats of it."""
        collapsed, depth = self.runs[0].rank
        return [run for run in self.runs if run.rank < (collapsed, depth + margin)]

    def promoted(self, data: Data, count: int, margin: float) -> "_Heat":
        """A heat on more rows, among at most `count` of the best runs. One that starved here may not starve there."""
        heat = replace(self, data=data, runs=[])
        finalists = [run for run in self.runs[:count] if run.log_likelihood > self.runs[0].log_likelihood - margin]
        for first in range(0, len(finalists), heat.batch_size):
            runs = finalists[first : first + heat.batch_size]
            heat._race(stacked([run.model for run in runs]), [run.votes for run in runs])
        return heat

    def _race(self, batch: Any, votes: list[int] | None = None) -> None:
        to_beat = max((run.log_likelihood for run in self.runs if not run.collapsed), default=-np.inf)
        self.runs = merged(self.runs + race(batch, self.data, to_beat, self.rules, votes))


def _mixed(near: Proposal, far: Proposal, count: int, rng: np.random.Generator) -> Array:
    return np.concatenate([near(count - count // 3, rng), far(count // 3, rng)])


def subsample(data: Data, n_rows: int, rng: np.random.Generator) -> Data:
    """About `n_rows` rows, weighted to stand for all. Remote rows are favoured, so a rare, distant group is kept."""
    if data.n_rows <= 2 * n_rows:
        return data
    weights = row_weights(data)
    remoteness = weights * data.derived(_squared_distances)
    chances = np.minimum(n_rows * (0.75 * weights / weights.sum() + 0.25 * remoteness / remoteness.sum()), 1)
    rows = np.flatnonzero(rng.random(data.n_rows) < chances)
    weights = weights[rows] / chances[rows]
    return replace(data.take(rows), weights=weights / weights.mean())


def _squared_distances(data: Data) -> Array:
    z = standardised(data)
    return np.einsum("dn,dn->n", z, z) + 1e-12
