"""How often the bands hold the truth."""

from pathlib import Path

import numpy as np
import pandas as pd

from puregam import PureGAMClassifier, PureGAMRegressor
from puregam.runtime import Floats


def _known_terms(n_rows: int, rho: float, rng: np.random.Generator) -> tuple[Floats, pd.DataFrame]:
    """Six equally correlated normals: a wave, a line, a bump, a step, two with no effect, and a pure product."""
    x = (1 - rho) ** 0.5 * rng.normal(size=(6, n_rows)) + rho**0.5 * rng.normal(size=n_rows)
    pair = x[1] * x[2] - rho / (1 + rho**2) * (x[1] ** 2 + x[2] ** 2 - 2) - rho
    mains = [np.sin(2 * x[0]) / 2, -x[1] / 2, np.exp(-(x[2] ** 2)) - 3**-0.5, np.tanh(3 * x[3]) / 2, 0 * x[4], 0 * x[5]]
    return x.T, pd.DataFrame(np.transpose(mains)).add_prefix("x").assign(**{"x1 & x2": 0.4 * pair})


def _one_coverage(family: str, n_rows: int, rho: float, rng: np.random.Generator) -> dict[str, float]:
    X, truth = _known_terms(n_rows, rho, rng)
    score = truth.sum(axis=1).to_numpy()
    model: PureGAMClassifier | PureGAMRegressor
    if family == "binary":
        model = PureGAMClassifier().fit(X, score + rng.logistic(size=n_rows) > 0)
    elif family == "poisson":
        model = PureGAMRegressor(family="poisson").fit(X, rng.poisson(np.exp(score)))
    else:
        model = PureGAMRegressor().fit(X, score + rng.normal(size=n_rows))
    # A real pair that the search missed has no band, and counts as not covered.
    found, errors = (
        each.reindex(columns=truth.columns) for each in (model.contributions(X), model.contribution_errors(X))
    )
    covered = ((found - truth).abs() <= 1.96 * errors).mean()
    (low, high), mean = model.predict_interval(X).T, model.model_.outcome.family.mean(score)
    return {
        "all terms": covered.mean(),
        "main effects": covered.iloc[:4].mean(),
        "no effect": covered.iloc[4:6].mean(),
        "pair": covered.iloc[6],
        "mean": np.mean((low <= mean) & (mean <= high)),
    }


def coverage(folder: Path) -> pd.DataFrame:
    """The share of rows at which a 95% band holds the population's truth, over twenty simulations."""
    records = []
    for family in ("gaussian", "binary", "poisson"):
        for n_rows, rho in [(2_000, 0.5), (5_000, 0.8), (20_000, 0.5)]:
            runs = pd.DataFrame(_one_coverage(family, n_rows, rho, rng) for rng in np.random.default_rng(0).spawn(20))
            records.append(pd.Series({"family": family, "rows": n_rows, "correlation": rho} | runs.mean().to_dict()))
    return pd.DataFrame(records)
