"""Times, which need an otherwise idle machine. Every model gets every core."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import cpu_count
from matplotlib.figure import Figure
from xgboost import XGBRegressor

from benchmarks.data import folds, sines
from puregam import PureGAMRegressor, load, purify


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The median wall-clock time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def warm_model() -> PureGAMRegressor:
    """A model whose code has been loaded by a small fit."""
    X, _, y = sines(2000)
    return PureGAMRegressor(verbose=False).fit(X, y)


def against_xgboost(folder: Path) -> pd.DataFrame:
    """The median of three fits on simulated rows, and the fit's distance from the truth."""
    records = []
    for n_rows in (100_000, 1_000_000):
        X, truth, y = sines(n_rows)
        record: dict[str, object] = {"rows": n_rows}
        for label, model in [("puregam", warm_model()), ("XGBoost", XGBRegressor(n_jobs=cpu_count()))]:
            record[f"{label} seconds"] = seconds(partial(model.fit, X, y), 3)
            record[f"{label} RMS from truth"] = np.sqrt(np.mean((model.predict(X) - truth) ** 2))
        records.append(record)
    return pd.DataFrame(records)


def _python(*arguments: str, **variables: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=os.environ | variables)


def start_up(folder: Path) -> pd.DataFrame:
    """A new process that imports puregam and fits 200 rows, with and without numba's cache."""
    script = "import numpy, puregam; x = numpy.random.rand(200, 2); puregam.PureGAMRegressor().fit(x, x.prod(1))"
    with tempfile.TemporaryDirectory() as cache:
        fit = partial(_python, "-c", script, NUMBA_CACHE_DIR=cache)
        times = {"first run, which compiles": seconds(fit), "later runs": seconds(fit, 5)}
    times["puregam --help"] = seconds(partial(_python, "-m", "puregam", "--help"), 5)
    return pd.DataFrame({"start": list(times), "seconds": list(times.values())})


def _time_calls(n_rows: int, n_features: int, scratch: Path) -> dict[str, float]:
    X, _, y = sines(n_rows, n_features)
    model, data, saved = warm_model(), str(scratch / "data.csv"), str(scratch / "model.json")
    X.assign(y=y).to_csv(data, index=False, float_format="%.6g")
    return {
        "fit": seconds(partial(model.fit, X, y)),
        "predict": seconds(partial(model.predict, X), 3),
        "predict one row": seconds(partial(model.predict, X[:1]), 9),
        "contributions": seconds(partial(model.contributions, X), 3),
        "pureness": seconds(partial(model.pureness, X)),
        "contribution_errors": seconds(partial(model.contribution_errors, X)),
        "predict_interval": seconds(partial(model.predict_interval, X)),
        "plot": seconds(lambda: model.plot("x0", ax=Figure().subplots()), 3),
        "report": seconds(partial(model.report, scratch / "report.html")),
        "prune": seconds(model.prune, 3),
        "to_sql": seconds(model.to_sql),
        "to_excel": seconds(partial(model.to_excel, scratch / "tables.xlsx")),
        "purify": seconds(partial(purify, model, X)),
        "summary": seconds(model.summary, 3),
        "save": seconds(partial(model.save, saved), 3),
        "load": seconds(partial(load, saved), 3),
        "puregam fit": seconds(partial(_python, "-m", "puregam", "fit", data, "--target", "y", "--out", saved)),
        "puregam predict": seconds(partial(_python, "-m", "puregam", "predict", saved, data)),
        "puregam report": seconds(partial(_python, "-m", "puregam", "report", saved, "--out", str(scratch / "r.html"))),
    }


def reports(folder: Path) -> pd.DataFrame:
    """A report's time and size, and the saved model's size, beside the fit's time."""
    records = []
    with tempfile.TemporaryDirectory() as scratch:
        page, saved = Path(scratch) / "report.html", Path(scratch) / "model.json"
        warm_model().report(page, top=1)
        for name in ("ames", "deliveries", "california_raw"):
            fold, model = next(folds(name, folder)), PureGAMRegressor(verbose=False)
            times = {"fit seconds": seconds(partial(model.fit, fold.X, fold.y))}
            times["report seconds"] = seconds(partial(model.report, page, fold.X_test, fold.y_test))
            model.save(saved)
            sizes = {"report MB": page.stat().st_size / 1e6, "model MB": saved.stat().st_size / 1e6}
            records.append({"set": name, **times, **sizes})
    return pd.DataFrame(records)


def every_call(folder: Path) -> pd.DataFrame:
    """Seconds for each public call, on a small, a long and a wide table."""
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [(2000, 20), (1_000_000, 20), (500, 5000)]
        times = {f"{rows:,} × {columns:,}": _time_calls(rows, columns, Path(scratch)) for rows, columns in sizes}
    return pd.DataFrame(times).reset_index(names="call")
