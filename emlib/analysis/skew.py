"""The rival that a comparison of Gaussian mixtures leaves out: one group with long right tails."""

from typing import Any

import numpy as np
import pandas as pd

from emlib.fitting.fit import fit
from emlib.models.gaussian_mixture import GaussianMixture


def one_skewed_group(X: pd.DataFrame) -> tuple[list[Any], dict[str, float]]:
    """The columns that look more Gaussian as logarithms, and the AIC and BIC of one Gaussian fitted that way.

    The density of x is that of log x, divided by x. That is allowed for, so the scores compare with those of X itself.
    """
    positive = X.loc[:, (X.min() > 0) & (X.nunique() > 1)].astype(float)
    logs = positive.apply(np.log)
    skewed = list(positive.columns[logs.std() * np.exp(logs.mean()) < positive.std()])
    if not skewed:
        return [], {}
    straightened = X.astype(float)
    straightened[skewed] = logs[skewed]
    models = [
        fit(GaussianMixture, straightened, 1, covariance_type=kind, warn=False).model for kind in ("full", "diag")
    ]
    sound = [model for model in models if not model.collapsed(straightened).any()]
    stretch = 2 * logs[skewed].sum().sum()
    return skewed, {
        name: min((getattr(model, name)(straightened) + stretch for model in sound), default=np.inf)
        for name in ("aic", "bic")
    }
