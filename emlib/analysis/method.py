"""The paragraph on the method, written from what was done."""

from importlib.metadata import version

from emlib.analysis.result import SURE, Analysis
from emlib.checks import listing


def method(analysis: Analysis) -> str:
    """What was fitted to what, how the model was chosen, and what remains in doubt."""
    tried = analysis.choice.table
    kinds = ", ".join(tried.covariance_type.unique())
    sentences = [
        f"Gaussian mixtures were fitted by EM (em-course {version('em-course')}) to "
        f"{listing(analysis.X.columns, analysis.X.shape[1])}, in {len(analysis.fitted):,} of "
        f"{len(analysis.table):,} rows.",
        *_preparation(analysis),
        f"K = {', '.join(map(str, tried.n_components.unique()))} and the covariance types {kinds} were compared by "
        f"{analysis.criterion.upper()}, leaving out fits that had collapsed or that led only by a chance clump.",
        "The clear losers had a shorter search." if tried.screened.any() else "",
        analysis.verdict,
        analysis.agreement,
    ]
    if analysis.model.n_components > 1:
        sentences.append(
            f"Each row was given its most probable group; for {len(analysis.unsure):,} of them that probability was "
            f"below {SURE}."
        )
    return " ".join(filter(None, [*sentences, *analysis.warnings, *_intervals(analysis)]))


def _preparation(analysis: Analysis) -> list[str]:
    """How X differs from the table, found by comparing them."""
    sentences = []
    for name, used in analysis.X.items():
        if name not in analysis.table:
            continue
        read = analysis.table.loc[used.index, name]
        if len(removed := read[used.isna()].dropna()):
            values = listing(int(value) if value % 1 == 0 else value for value in sorted(removed.unique()))
            sentences.append(f"In {name!r}, values of {values} ({len(removed):,} in all) were treated as missing.")
        if (used.notna() & (used != read)).any():
            sentences.append(f"The values of {name!r} were changed before fitting.")
    if gaps := analysis.fitted.isna().sum().sum():
        sentences.append(
            f"Missing values ({gaps:,} of {analysis.fitted.size:,}) were integrated out, which assumes that they are "
            "missing at random."
        )
    return sentences


def _intervals(analysis: Analysis) -> list[str]:
    try:
        intervals = analysis.intervals
    except ValueError as error:
        return [f"There are no intervals. {error}"]
    return [
        f"Intervals are 95% percentile intervals from {analysis.n_resamples:,} bootstrap resamples, given this model.",
        *intervals.warnings,
    ]
