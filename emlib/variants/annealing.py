"""Deterministic annealing: begin with blurred responsibilities, and sharpen them a little at every step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np

from emlib.arrays import normalise_in_place
from emlib.em import em_steps
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.models.mixture import Posterior, stacked
from emlib.variants.variant import Variant


@dataclass(frozen=True, eq=False)
class Annealed(Variant):
    """r_ik ∝ (π_k p(x_i | k))^β, where β grows to 1. The E-step reports the true ℓ, which may dip until then."""

    beta: float = 0.5
    growth: float = 1.02  # β's factor at each step
    jitter: float = 0.0  # noise added to the means while β < 1, in standard deviations of the data
    seed: int = 0
    iteration: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 < self.beta <= 1 < self.growth):
            raise ValueError(f"Annealing needs 0 < beta <= 1 and growth > 1, not {self.beta!r} and {self.growth!r}.")

    def e_step(self, X: Any) -> Posterior:
        table = self.mixture.log_joint(X).mT
        tempered = self.beta * table
        normalise_in_place(tempered)
        return Posterior(tempered.mT, normalise_in_place(table).sum(axis=-1))

    def m_step(self, X: Any, posterior: Posterior) -> Self:
        data = self.prepare(X)
        mixture = self.mixture.m_step(data, posterior)
        if self.jitter and self.beta < 1:
            noise = np.random.default_rng([self.seed, self.iteration]).normal(size=mixture.means.shape)
            family = replace(mixture.family, means=mixture.means + self.jitter * data.units * noise)
            mixture = mixture._made_of(mixture.weights, family, mixture.columns)
        return replace(self, mixture=mixture, beta=min(self.beta * self.growth, 1.0), iteration=self.iteration + 1)


def annealed(
    starts: Sequence[GaussianMixture], X: Any, beta: float = 0.5, jitter: float = 0.0, seed: int = 0
) -> list[GaussianMixture]:
    """Each mixture at the moment when β reaches 1, as a start for ordinary EM. They all cool as one batch."""
    hot = Annealed(starts[0], beta, jitter=jitter, seed=seed)
    steps = em_steps(replace(hot, mixture=stacked(starts)), hot.prepare(X))
    cold = next(islice(steps, int(np.ceil(-np.log(beta) / np.log(hot.growth))), None)).model.mixture
    return [cold[place] for place in range(len(starts))]
