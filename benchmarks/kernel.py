"""The paper's own training method, on the paper's real data."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import Fold, folds, published
from benchmarks.experiments import MODELS
from benchmarks.speed import seconds


def _measure(fold: Fold, random_state: int = 0) -> dict[str, float]:
    model = MODELS["KernelGAM"](random_state=random_state)
    return {
        "seconds": seconds(partial(model.fit, fold.X, fold.y)),
        "error": fold.score(model.predict(fold.X_test)),
        "log(pure)": model.pureness(fold.X).query("order == 2")["log_pure"].mean(),
    }


def kernel_on_airfoil(folder: Path) -> pd.DataFrame:
    """The first fold, with five seeds, and default EBM on the same threads."""
    fold, ebm = next(folds("airfoil", folder)), MODELS["EBM"]()
    for model in (ebm, MODELS["KernelGAM"]()):
        model.fit(np.arange(100.0)[:, None], np.arange(100.0))
    records = [{"model": "KernelGAM", "seed": seed, **_measure(fold, seed)} for seed in range(5)]
    timed = {"seconds": seconds(partial(ebm.fit, fold.X, fold.y)), "error": fold.score(ebm.predict(fold.X_test))}
    return pd.DataFrame([*records, {"model": "EBM", "seed": ebm.random_state, **timed}])


def kernel_suite(folder: Path) -> pd.DataFrame:
    """The means over five folds of each set, beside the published figures."""
    records = []
    for name, paper in published(folder).iterrows():
        means = pd.DataFrame(map(_measure, folds(str(name), folder))).mean().drop("seconds")
        beside = {"published error": paper["puregam"], "published log(pure)": paper["puregam_log_pure"]}
        records.append(pd.Series({"set": name} | means.to_dict() | beside))
    return pd.DataFrame(records)
