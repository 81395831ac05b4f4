"""Long tables: time and memory in one process, and the same fit on a Dask cluster."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client

from benchmarks.data import sines
from benchmarks.speed import seconds, warm_model

FILE_ROWS = 100_000
WORKER_MB = 700


def _most_resident(call: Callable[[], object]) -> int:
    """The most memory that this process holds during a call, beyond what it held before."""
    process, is_done = psutil.Process(), threading.Event()
    seen = [process.memory_info().rss]

    def watch() -> None:
        while not is_done.wait(0.005):
            seen.append(process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    call()
    is_done.set()
    watcher.join()
    return int(max(seen) - seen[0])


def _grow(n_rows: int) -> dict[str, float]:
    (X, truth, y), model = sines(n_rows), warm_model()
    added = _most_resident(fit := partial(model.fit, X, y))
    return {
        "rows": n_rows,
        "seconds": seconds(fit, 3 if n_rows < 10**7 else 1),
        "RMS from truth": np.sqrt(np.mean((model.predict(X) - truth) ** 2)),
        "MB in": (X.memory_usage().sum() + y.nbytes) / 1e6,
        "MB more": added / 1e6,
    }


def long_tables(folder: Path) -> pd.DataFrame:
    """The simulated sines at three lengths, each in a new process, whose resident memory is watched."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        return pd.DataFrame(pool.map(_grow, (10**5, 10**6, 10**7)))


def _kill_a_worker(client: Client) -> None:
    os.kill(min(client.run(os.getpid).values()), signal.SIGTERM)


def _on_cluster(n_rows: int, loses_a_worker: bool, scratch: Path) -> dict[str, object]:
    X, _, y = sines(n_rows)
    for first in range(0, n_rows, FILE_ROWS):
        X[first : first + FILE_ROWS].assign(y=y[first : first + FILE_ROWS]).to_parquet(scratch / f"{first:09}.parquet")
    local, spread, table = warm_model(), warm_model(), dd.read_parquet(scratch)
    record = {"rows": n_rows, "MB of data": 21 * y.nbytes / 1e6, "MB of all workers": 2 * WORKER_MB}
    record["local seconds"] = seconds(partial(local.fit, X, y))
    settings = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": f"{WORKER_MB}MB"}
    with Client(n_workers=2, threads_per_worker=1, **settings) as client:
        before = set(client.run(os.getpid).values())
        killer = threading.Timer(2 * record["local seconds"], _kill_a_worker, [client])
        if loses_a_worker:
            killer.start()
        record["Dask seconds"] = seconds(partial(spread.fit, table.drop(columns="y"), table["y"]))
        killer.cancel()
        record["workers lost"] = len(before - set(client.run(os.getpid).values()))
        record["Dask seconds to predict"] = seconds(spread.predict(table).mean().compute)
    return record | {"largest gap over spread": np.abs(spread.predict(X) - local.predict(X)).max() / y.std()}


def cluster(folder: Path) -> pd.DataFrame:
    """The same sines from Parquet files, on two worker processes with a memory limit, beside the local fit."""
    records = []
    for n_rows, loses_a_worker in [(10**6, False), (10**6, True), (10**7, False)]:
        with tempfile.TemporaryDirectory() as scratch:
            records.append(_on_cluster(n_rows, loses_a_worker, Path(scratch)))
    return pd.DataFrame(records)
