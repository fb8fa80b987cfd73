"""One of `select`'s fits, beside the table that it came from."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from emlib.analysis.skew import one_skewed_group
from emlib.checks import listing
from emlib.fitting.selection import Selection
from emlib.fitting.uncertainty import Bootstrap, bootstrap
from emlib.models.gaussian_mixture import GaussianMixture

SURE = 0.8  # A row whose largest responsibility is lower is called unsure.
CLOSE_CALL = 6.0  # as a difference in BIC


class Analysis:
    """A Gaussian mixture's groups, the evidence for them, and the doubts about them.

    Args:
        table: The whole table, as it was read.
        X: The rows and columns of it that were fitted, under the same row labels.
        choice: What `select(GaussianMixture, X)` returned.
        n_components, covariance_type: Take the best sound candidate of this kind, and not the best of all.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        X: pd.DataFrame,
        choice: Selection[GaussianMixture],
        n_components: int | None = None,
        covariance_type: str | None = None,
    ) -> None:
        if not isinstance(choice, Selection) or not isinstance(choice.best.model, GaussianMixture):
            raise TypeError("choice must be the result of emlib.select(emlib.GaussianMixture, X).")
        if not (isinstance(X, pd.DataFrame) and table.index.is_unique and X.index.isin(table.index).all()):
            raise ValueError("X must be a DataFrame of rows from the table, under their own distinct labels.")
        wanted = {"n_components": n_components, "covariance_type": covariance_type}
        while (candidate := _best_of_kind(choice, wanted)).screened:
            choice = choice.searched(candidate.name)
        self.table, self.X, self.choice, self.criterion = table.copy(), X.copy(), choice, choice.criterion
        self.sound, self.candidate = choice.sound, candidate
        self.trace = choice.traces[self.candidate.name]
        self.model = self.trace.model
        if not np.isclose(self.model.e_step(X).log_likelihood, self.trace.log_likelihood, rtol=1e-7):
            raise ValueError("choice was made on other data than X. Run select again on this X.")
        self.fitted = self.X.dropna(how="all")  # A row with no values says nothing, and gets no group.
        self.responsibilities = self.model.predict_proba(self.fitted)

    @property
    def memberships(self) -> pd.DataFrame:
        """The table in its own order, with each row's group and responsibilities. Both are blank if it was not used."""
        shares = pd.DataFrame(self.responsibilities, self.fitted.index)
        added = shares.add_prefix("probability ")
        added.insert(0, "group", shares.idxmax(axis=1).astype("Int64"))
        while added.columns.isin(self.table.columns).any():
            added = added.add_prefix("new ")
        return self.table.join(added)

    @property
    def confidence(self) -> pd.Series:
        """Each fitted row's largest responsibility, lowest first."""
        return pd.Series(self.responsibilities.max(axis=1), self.fitted.index).sort_values(kind="stable")

    @property
    def unsure(self) -> pd.DataFrame:
        """The memberships of the rows that no group is sure of, the most doubtful first."""
        return self.memberships.loc[self.confidence.loc[lambda largest: largest < SURE].index]

    @property
    def n_resamples(self) -> int:
        """Fewer on a large table, where each takes long."""
        return 1000 if self.fitted.size <= 10_000 else 200

    @cached_property
    def intervals(self) -> Bootstrap:
        """95% bootstrap intervals."""
        return bootstrap(self.model, self.fitted, self.n_resamples, warn=False)

    @property
    def groups(self) -> pd.DataFrame:
        """The weights and means of the groups, with their intervals."""
        table = self.intervals.table
        return table[table.parameter.isin(["weights", "means"])].rename(columns={"component": "group"})

    def telling_columns(self, most: int) -> list[Any]:
        """The columns along which the groups lie furthest apart for their spread, in the order of X."""
        weights, means = self.model.weights, self.model.means
        separation = weights @ (means - weights @ means) ** 2 / (weights @ self.model.variances)
        return [self.X.columns[d] for d in sorted(np.argsort(-separation, kind="stable")[:most])]

    @property
    def verdict(self) -> str:
        """What the comparison of models supports, in a sentence or two."""
        name, K = self.criterion.upper(), self.model.n_components
        best = self.choice.table[self.choice.table.chosen].iloc[0]
        kind = f"K = {K} with {self.model.covariance_type} covariance" if K > 1 else "K = 1"
        behind = self.candidate[self.criterion] - best[self.criterion]
        if best.n_components != K or behind > 1e-6:
            meaning = ", which is no evidence of groups" if best.n_components == 1 else ""
            preferred = f"K = {best.n_components} with {best.covariance_type} covariance"
            return f"{kind} was chosen by hand. {name} prefers {preferred} by {behind:.0f}{meaning}."
        scores = self.sound.groupby("n_components")[self.criterion].min()
        if (margins := scores.drop(K) - scores[K]).empty:
            return f"{kind} was the only number of groups with a sound fit, so nothing was compared."
        opening = f"No evidence of groups: {name} prefers a single Gaussian" if K == 1 else f"{name} chooses {kind}"
        lead = f", ahead of K = {margins.idxmin()} by {margins.min():.0f}"
        if 1 in margins and margins.idxmin() != 1:
            lead += f" and of a single group by {margins[1]:.0f}"
        close = " That is a close call." if margins.min() < CLOSE_CALL else ""
        at_end = 1 < K == self.choice.table.n_components.max()
        return f"{opening}{lead}.{close}{' No larger K was tried, and one might win.' if at_end else ''}"

    @property
    def agreement(self) -> str:
        """How many of the starts found this fit, in a sentence or two."""
        if self.model.n_components == 1 or not (restarts := self.trace.restarts):
            return ""
        alone = " With so few, a better optimum may exist." if restarts.agreed < 3 else ""
        return f"This optimum was reached by {restarts.agreed} of {restarts.tried} starts.{alone}"

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """The fit's own warnings, and one if its components may only be covering a long tail."""
        skewed, scores = one_skewed_group(self.fitted) if self.model.n_components > 1 else ([], {})
        if not skewed or (lead := self.candidate[self.criterion] - scores[self.criterion]) <= 0:
            return self.trace.warnings
        return (
            *self.trace.warnings,
            f"A single group beats this fit by {lead:.0f} once the logarithm of {listing(skewed)} is taken, so these "
            "components may describe skew and not groups. Fit the logarithms.",
        )

    def __repr__(self) -> str:
        lines = [self.verdict, self.agreement, *(f"Warning: {doubt}" for doubt in self.warnings)]
        return "\n".join(filter(None, lines))


def _best_of_kind(choice: Selection[GaussianMixture], wanted: dict[str, Any]) -> pd.Series:
    """The table's best sound row with these values. None stands for any value."""
    rows = choice.sound
    for name, value in wanted.items():
        rows = rows if value is None else rows[rows[name] == value]
        if rows.empty:
            raise ValueError(
                f"Every such fit with {name}={value!r} collapsed or was lucky, or none was tried. Choose another."
            )
    return rows.loc[rows.index[rows.chosen][0] if rows.chosen.any() else rows[choice.criterion].idxmin()]
