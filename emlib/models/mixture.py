"""A mixture of any family: pick component k with probability π_k, then draw a row from it."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from emlib.arrays import Array, normalise_in_place, read_only, safe_log
from emlib.checks import whole_number
from emlib.data import Data, require_frequencies, with_fixed, with_weights
from emlib.models.components import ComponentModel, F
from emlib.models.components import Posterior as Posterior

M = TypeVar("M", bound="Mixture[Any]")


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(ComponentModel[F]):
    """The two steps, and everything else that does not depend on the kind of component."""

    weights: Array  # (K,)
    family: F
    columns: tuple[Any, ...] | None = None  # the names of the columns that it was fitted to

    def e_step(self, X: Any) -> Posterior:
        """r_ik = π_k p(x_i | k) / Σ_j π_j p(x_i | j), and the log-likelihood, which is the sum of log denominators."""
        data = self._data(X)
        table = self._log_joint(data)
        log_marginals = normalise_in_place(table)
        log_likelihood: Any = data.total(log_marginals)
        if log_likelihood.ndim == 0 and math.isnan(log_likelihood):
            raise ValueError(
                f"Every component gives probability 0 to {data.name_rows(np.flatnonzero(np.isnan(log_marginals)))}. "
                "Move the parameters off 0 and 1, or leave out what the model rules out."
            )
        return Posterior(table.mT, log_likelihood if log_likelihood.ndim else float(log_likelihood))

    def m_step(self, X: Any, posterior: Posterior) -> Self:
        """π_k = N_k / N, and each component is refitted to the rows, weighted by its responsibilities."""
        data = self.family.prepare(X) if isinstance(X, Data) else self.prepare(X)
        responsibilities = posterior.responsibilities if X is data else self._given(data, posterior.responsibilities)
        responsibilities = data.weighted(responsibilities.mT)
        counts = np.add.reduce(responsibilities, axis=-1)
        weights = self.weights if "weights" in data.fixed else counts / data.total_weight
        return self._made_of(weights, self.family.refit(data, responsibilities, counts), data.columns or self.columns)

    def prepare(self, X: Any, *, sample_weight: Any = None, fixed: Iterable[str] = ()) -> Data:
        """Check the data once. Both steps accept the result in place of X, and honour the options."""
        data = with_fixed(with_weights(self._data(X), sample_weight), fixed, self.parameter_names)
        return self._ready(data, n_tables=3)

    def log_joint(self, X: Any) -> Array:
        """log p(x_i, z_i = k) = log π_k + log p(x_i | k), (N, K)."""
        return self._log_joint(self._data(X)).mT

    def elbo(self, X: Any, q: Any) -> float:
        """Σ_i Σ_k q_ik (log p(x_i, k) - log q_ik): a lower bound on the log-likelihood for any q, (N, K)."""
        data = self._data(X)
        return float(lower_bound(self._log_joint(data), self._given(data, q).T, data))

    def predict_proba(self, X: Any) -> Array:
        """The responsibilities, (N, K)."""
        return self.e_step(X).responsibilities

    def predict(self, X: Any) -> Array:
        """The most probable component of each row, (N,)."""
        return self.predict_proba(X).argmax(axis=1)

    def score_samples(self, X: Any) -> Array:
        """log p(x_i) for each row, (N,)."""
        log_marginals = normalise_in_place(self._log_joint(self._data(X)))
        log_marginals[np.isnan(log_marginals)] = -np.inf
        return log_marginals

    def sample(self, n_samples: int = 1, seed: Any = None) -> tuple[Array, Array]:
        """Draw rows, (N, D), and the component that made each, (N,)."""
        rng = np.random.default_rng(seed)
        labels = rng.choice(self.n_components, whole_number(n_samples, "n_samples"), p=self.weights)
        return self.family.draw(labels, rng), labels

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """-2 ℓ + 2 p. Lower is better."""
        data = require_frequencies(with_weights(self._data(X), sample_weight))
        return self._aic(self.e_step(data).log_likelihood)

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """-2 ℓ + p log N. Lower is better. A row with no values is not an observation, and is not counted in N."""
        data = require_frequencies(with_weights(self._data(X), sample_weight))
        return self._bic(self.e_step(data).log_likelihood, data)

    def sizes(self, data: Data, posterior: Posterior | None = None) -> Array:
        """How many rows each component rests on, (K,). A row of small weight is still a whole row of evidence."""
        if posterior is None and data.weights is None and "weights" not in data.fixed:
            return self.weights * data.n_rows
        responsibilities = (posterior or self.e_step(data)).responsibilities.mT
        return responsibilities.sum(axis=-1) if data.weights is None else responsibilities @ np.maximum(data.weights, 1)

    def shares(self, sizes: Array) -> Array:
        return self.weights

    @property
    def n_parameters(self) -> int:
        """How many numbers are free to vary: the weights lose one, because they sum to 1."""
        return self.n_components - 1 + self.family.n_parameters

    @classmethod
    @abstractmethod
    def neutral(cls, data: Data, n_components: int) -> Self:
        """K copies of one broad component: something valid for a first M-step to start from."""

    def __getitem__(self, order: Any) -> Self:
        """`model[[1, 0]]` is the same model with its components in another order."""
        if self.weights.ndim == 1 and order is not None:
            self._require_ordering(order)
        return self._made_of(self.weights[order], self.family[order], self.columns)

    def to_vector(self, X: Data) -> Array:
        return np.concatenate([np.sqrt(self.weights), self.family.to_vector(X)], axis=-1)

    def from_vector(self, X: Data, vector: Array) -> Self:
        squares = vector[..., : self.n_components] ** 2
        weights = self.weights if "weights" in X.fixed else squares / squares.sum(axis=-1, keepdims=True)
        return self._made_of(weights, self.family.from_vector(X, vector[..., self.n_components :]), self.columns)

    def _made_of(self, weights: Array, family: F, columns: tuple[Any, ...] | None) -> Self:
        """A model of this class from parts that need no checking."""
        model = object.__new__(type(self))
        vars(model).update(weights=read_only(weights), family=family, columns=columns)
        return model

    def _log_joint(self, data: Data) -> Array:
        return self.family.log_density(data, safe_log(self.weights))


def lower_bound(log_joint: Array, q: Array, data: Data) -> Array:
    """The ELBO from two tables of shape (..., K, N). Where q is 0, so is the term."""
    held = q > 0
    terms = q * (np.where(held, log_joint, 0) - np.log(np.where(held, q, 1)))
    return data.total(terms.sum(axis=-2))


def stacked(models: Sequence[M]) -> M:
    """Mixtures of one kind and size, as a batch."""
    family = models[0].family.mapped(lambda name: np.stack([getattr(model.family, name) for model in models]))
    return models[0]._made_of(np.stack([model.weights for model in models]), family, models[0].columns)
