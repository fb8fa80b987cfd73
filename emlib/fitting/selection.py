"""`select`: choose the number of components, and the covariance type, by an information criterion."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from emlib.data import Data, as_data, require_frequencies, with_weights
from emlib.em import M, announce
from emlib.families.build_gaussian import COVARIANCE_TYPES
from emlib.fitting.candidates import Candidate, settled, unsound
from emlib.fitting.fit import fit
from emlib.fitting.starts import count_distinct_rows, require_distinct_rows
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.models.mixture import Mixture
from emlib.progress import progress
from emlib.trace import Trace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Generic[M]):
    """The chosen fit, and how all the candidates compare."""

    best: Trace[M]
    table: "pd.DataFrame"  # one row for each candidate
    traces: tuple[Trace[M], ...]  # in the order of the table
    criterion: str
    _candidates: tuple[Candidate, ...]

    @property
    def sound(self) -> "pd.DataFrame":
        """The rows of the table that could be chosen: not `collapsed`, and not ahead only by being `lucky`."""
        return self.table[~(self.table.collapsed | self.table.lucky)]

    def searched(self, row: int) -> "Selection[M]":
        """The same comparison, with this row of the table searched in full if it was only `screened`."""
        candidates = list(self._candidates)
        candidates[row] = candidates[row].searched
        return _compared(settled(candidates))

    def plot(self, ax: Any = None) -> None:
        """The criterion against K, with a cross on each fit that is not sound and a ring round the choice."""
        from emlib.plots import subplots
        from emlib.plots.selection import criteria

        criteria(subplots() if ax is None else ax, self.table, self.criterion)

    def __repr__(self) -> str:
        chosen = self.table[self.table.chosen].iloc[0]
        kind = f" with {chosen.covariance_type} covariance" if "covariance_type" in chosen else ""
        meaning = " That is one component: no evidence of groups." if chosen.n_components == 1 else ""
        best_few = self.table.sort_values(self.criterion, kind="stable").head(8).drop(columns="chosen")
        return "\n".join(
            [
                f"{self.criterion.upper()} chooses K = {chosen.n_components}{kind}.{meaning} Lower is better.",
                *(f"Warning: {doubt}" for doubt in self.best.warnings),
                best_few.to_string(index=False, float_format="{:.1f}".format),
            ]
        )


def select(
    model_class: type[M],
    X: Any,
    n_components: int | Iterable[int] = range(1, 8),
    *,
    covariance_type: str | Iterable[str] | None = None,
    criterion: str = "bic",
    sample_weight: Any = None,
    patience: int = 4,
    screen: bool = True,
    warn: bool = True,
    **options: Any,
) -> Selection[M]:
    """Fit a mixture for each K and covariance type, and choose among the fits that have not collapsed.

    Args:
        model_class: `GaussianMixture`, `PoissonMixture` or `BinomialMixture`.
        X, sample_weight, warn: As in `fit`. Only the chosen fit's warnings are issued.
        n_components: The values of K to try. Those above the number of distinct rows are left out.
        covariance_type: One type or several. By default a Gaussian mixture is tried with all that differ.
        criterion: "bic" or "aic".
        patience: As in `fit`, but lower, since most candidates have too many components and endless lesser optima.
        screen: Give the clear losers a short search only, and mark them `screened` in the table.
        **options: Passed to `fit`, such as `seed` or `n_trials`. With `n_starts`, every candidate gets that many.
    """
    if not (isinstance(model_class, type) and issubclass(model_class, Mixture)):
        raise TypeError("select compares mixtures, as in select(GaussianMixture, X). For other models, call fit.")
    if criterion not in ("bic", "aic"):
        raise ValueError(f"criterion must be 'bic' or 'aic', not {criterion!r}.")
    if "fixed" in options:
        raise ValueError("select does not support fixed: the criteria count every parameter as free. Call fit.")
    data = require_frequencies(with_weights(as_data(X), sample_weight))
    counts = sorted(set(n_components)) if isinstance(n_components, Iterable) else [n_components]
    if not counts:
        raise ValueError("n_components is empty. Give the values of K to try, such as range(1, 8).")
    require_distinct_rows(data, counts[0])
    counts = [count for count in counts if count <= count_distinct_rows(data, enough=counts[-1])]
    grid = list(product(_settings(model_class, covariance_type, data.n_columns), counts))

    candidates = []
    with progress("Comparing models", len(grid)) as tick:
        for settings, count in grid:
            its_fit = partial(fit, model_class, data, count, patience=patience, warn=False, **settings, **options)
            screened = screen and count > 1 and options.get("n_starts") is None
            candidates.append(Candidate(its_fit, data, criterion, screened=screened))
            tick()
    choice = _compared(settled(candidates))
    announce(choice.best.warnings if warn else (), stacklevel=3)
    return choice


def _compared(candidates: tuple[Candidate, ...]) -> Selection[Any]:
    import pandas as pd

    table = pd.DataFrame([one.row for one in candidates])
    collapsed, set_aside = np.array([one.collapsed for one in candidates]), unsound(candidates)
    table = table.assign(
        collapsed=collapsed, lucky=set_aside & ~collapsed, screened=[one.screened for one in candidates]
    )
    traces, criterion = [one.trace for one in candidates], candidates[0].criterion
    if table.collapsed.all():
        raise ValueError(
            "Every candidate collapsed, so none can be chosen. Include n_components=1, try covariance_type='diag', "
            f"or use fewer columns. The first said: {' '.join(traces[0].warnings)}"
        )
    # With one component several types are the same model, and rounding must not choose between them.
    scores = np.where(set_aside, np.inf, table[criterion])
    winner = int(np.argmax(scores < scores.min() + 1e-6))
    table["chosen"] = table.index == winner
    traces[winner] = _doubting_few_rows(traces[winner], candidates[winner].data)
    return Selection(traces[winner], table, tuple(traces), criterion, candidates)


def _doubting_few_rows(trace: Trace[Any], data: Data) -> Trace[Any]:
    if trace.model.n_components == 1 or data.total_weight >= max(25, trace.model.n_parameters / 2):
        return trace
    doubt = (
        f"There are too few rows to choose K: with {data.total_weight:g}, the criteria often find groups in noise. "
        "Treat the groups as a guess until there are more data."
    )
    return replace(trace, warnings=(*trace.warnings, doubt))


def _settings(model_class: type, covariance_type: str | Iterable[str] | None, n_columns: int) -> list[dict[str, Any]]:
    if covariance_type is None:
        if not issubclass(model_class, GaussianMixture):
            return [{}]
        covariance_type = COVARIANCE_TYPES if n_columns > 1 else ("full", "tied")
    types = [covariance_type] if isinstance(covariance_type, str) else list(covariance_type)
    if not types:
        raise ValueError("covariance_type is empty. Give at least one type, or leave it out to try them all.")
    return [{"covariance_type": each} for each in types]
