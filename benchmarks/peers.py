"""Every model on the first fold of every set: loss, fit time, prediction speed and memory, with a cap on time."""

import contextlib
import io
import multiprocessing
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.metrics import log_loss, mean_poisson_deviance

from benchmarks.adapters import ADAPTERS, Task
from benchmarks.data import TASKS, Fold, folds, published
from benchmarks.speed import seconds

CAP_SECONDS = 150
MIXED = ["deliveries", "ames", "diamonds", *TASKS]
LARGE = ["simulated 80,000 × 40", "flights"]
# The slow peers get the smaller tables only, to keep the run short.
MOST_ROWS = {"EBM": 8_100, "t-boost": 8_100, "pyGAM": 4_000, "GPGam": 800}


def loss(task: Task, fold: Fold, prediction: np.ndarray) -> float:
    """RMSE over the target's range, mean Poisson deviance, or log loss."""
    if task == "regression":
        return fold.score(prediction)
    return float((mean_poisson_deviance if task == "counts" else log_loss)(fold.y_test, prediction))


def _warm_up(model: str) -> int:
    """Load a model's code and start its workers, and say which process this is."""
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3))).add_prefix("x")
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        ADAPTERS[model]("regression").fit(x[["x0"]] if model in MOST_ROWS else x, x.prod(axis=1).to_numpy())
    return psutil.Process().pid


def _fit(model: str, task: Task, fold: Fold) -> dict[str, object]:
    if (estimator := ADAPTERS[model](task)) is None:
        return {"note": "no such task"}
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        taken = seconds(partial(estimator.fit, fold.X, fold.y if task == "regression" else fold.y.astype(int)))
        predict = partial(
            estimator.predict if task in ("regression", "counts") else estimator.predict_proba, fold.X_test
        )
        found = {"loss": loss(task, fold, np.asarray(predict())), "seconds": taken}
        return found | {"predicted rows/s": len(fold.y_test) / seconds(predict, 3)}


def _resident(family: list[psutil.Process]) -> int:
    with contextlib.suppress(psutil.NoSuchProcess):
        return sum(process.memory_info().rss for process in family)
    return 0


def _run(model: str, names: list[str], folder: Path) -> Iterator[dict[str, object]]:
    """A model's fits, in a process of its own that is replaced when it meets the cap."""
    while names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            worker = psutil.Process(pool.submit(_warm_up, model).result())
            family, is_capped = [worker, *worker.children(recursive=True)], False
            while names and not is_capped:
                name, *names = names
                fold, task = next(folds(name, folder)), TASKS.get(name, "regression")
                if len(fold.y) > MOST_ROWS.get(model, np.inf):
                    continue
                record: dict[str, object] = {
                    "set": name,
                    "rows": len(fold.y),
                    "columns": fold.X.shape[1],
                    "model": model,
                }
                before = peak = _resident(family)
                job, deadline = pool.submit(_fit, model, task, fold), time.monotonic() + CAP_SECONDS
                while not job.done() and not (is_capped := time.monotonic() > deadline):
                    peak = max(peak, _resident(family))
                    time.sleep(0.02)
                if is_capped:
                    yield record | {"seconds": CAP_SECONDS, "note": "capped"}
                elif error := job.exception():
                    yield record | {"note": f"failed: {type(error).__name__}"}
                else:
                    yield record | job.result() | {"MB more": (peak - before) / 1e6}
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


def _table(models: list[str], folder: Path) -> pd.DataFrame:
    names = [*map(str, published(folder).index), *MIXED, *LARGE]
    return pd.DataFrame(record for model in models for record in _run(model, names, folder))


def fast_peers(folder: Path) -> pd.DataFrame:
    """puregam at orders 2 and 3, and XGBoost."""
    return _table(["PureGAM", "PureGAM, order 3", "XGBoost"], folder)


def ebm(folder: Path) -> pd.DataFrame:
    """Default EBM, in a part of its own because it is so slow."""
    return _table(["EBM"], folder)


def t_boost(folder: Path) -> pd.DataFrame:
    """t-boost, with its default orders."""
    return _table(["t-boost"], folder)


def other_gams(folder: Path) -> pd.DataFrame:
    """pyGAM, and imodels' GPGam."""
    return _table(["pyGAM", "GPGam"], folder)
