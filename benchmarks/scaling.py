"""How a fit's time and memory grow with ten times the columns, levels and classes."""

import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import sines
from benchmarks.speed import seconds
from puregam import PureGAMClassifier, PureGAMRegressor

USUAL = {"rows": 50_000, "columns": 20, "levels": 1_000, "classes": 0}


def _measure(rows: int, columns: int, levels: int, classes: int) -> dict[str, float]:
    X, _, y = sines(rows, columns)
    codes = np.random.default_rng(1).integers(levels, size=rows)
    X, y = X.assign(postcode=pd.Categorical(codes)), y + np.sin(codes)
    model = PureGAMClassifier(verbose=False) if classes else PureGAMRegressor(verbose=False)
    fit = partial(model.fit, X, pd.qcut(y, classes, labels=False) if classes else y)
    taken = seconds(fit)
    tracemalloc.start()  # in a second fit, as tracing slows it
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"seconds": taken, "MB in": X.memory_usage().sum() / 1e6, "peak MB": peak / 1e6}


def scaling(folder: Path) -> pd.DataFrame:
    """The simulated sines with a postcode. Memory is what the fit allocates, on top of its input."""
    _measure(2_000, 20, 10, 0)
    changes = [{}, {"columns": 200}, {"levels": 10_000}]
    changes += [{"rows": 10_000, "classes": count} for count in (3, 30)]
    return pd.DataFrame(USUAL | change | _measure(**USUAL | change) for change in changes)
