"""Dask frames, on real worker processes on loopback."""

import os

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from tables import FAMILIES, assert_pure, draw, fit, means, shop

from puregam import commands, load
from puregam.cli import main
from puregam.cluster import census, folders, partitions

ROWS = 6000


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


@pytest.fixture
def small_sample(monkeypatch):
    """So that a few thousand rows are a large table."""
    for module in ("cluster.census", "solver.fitting"):
        monkeypatch.setattr(f"puregam.{module}.MOST_KEPT_ROWS", 1500)


def table_of(family="gaussian"):
    (X, score), rng = shop(ROWS), np.random.default_rng(1)
    X = X.assign(
        size=X["size"].mask(np.arange(ROWS) % 50 == 0),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(90, size=ROWS), "D"),
        batch=pd.Categorical(np.arange(ROWS) // 1000),  # constant within a partition
        key=[f"k{row}" for row in range(ROWS)],
        country="NZ",
    )
    X.loc[ROWS - 1, "town"] = "south"
    weights = rng.uniform(0.5, 2, ROWS) * (np.arange(ROWS) >= 1000)  # the first partition has none
    return X.assign(y=draw(family, np.tanh(score / 2), rng), weight=weights, offset=rng.normal(0, 0.2, ROWS))


def fit_table(table, family="gaussian", **settings):
    offset = None if family == "multiclass" else table["offset"]
    X = table.drop(columns=["y", "weight", "offset"])
    return fit(X, table["y"], table["weight"], offset, family, **settings)


@pytest.mark.usefixtures("client", "small_sample")
@pytest.mark.parametrize("family", FAMILIES)
def test_a_cluster_gives_the_local_fit(family):
    table = table_of(family)
    local, spread = fit_table(table, family), fit_table(dd.from_pandas(table, npartitions=6), family)
    assert spread.terms_ == local.terms_
    assert spread.model_.columns == local.model_.columns
    assert_allclose(spread.contributions(table), local.contributions(table), atol=1e-5)
    assert_allclose(spread.contribution_errors(table), local.contribution_errors(table), atol=1e-4)
    assert_allclose(spread.intercept_, local.intercept_, atol=1e-5)
    assert_pure(spread, table, table["weight"].to_numpy())


@pytest.mark.usefixtures("small_sample")
def test_the_caller_gets_only_the_sample_and_rereading_changes_nothing(monkeypatch):
    fetched, add_up = [], partitions.add_up

    def spy(parts):
        if isinstance(total := add_up(parts), partitions.Partition):
            fetched.append(len(total.target))
        return total

    monkeypatch.setattr(partitions, "add_up", spy)
    table = table_of()
    kept = fit_table(frame := dd.from_pandas(table, npartitions=13), monotone={"price": 1})
    assert fetched == [1500]
    monkeypatch.setattr(partitions, "KEPT_SHARE", 0)
    assert_array_equal(fit_table(frame, monotone={"price": 1}).predict(table, 0), kept.predict(table, 0))


def test_a_small_frame_gives_exactly_the_local_fit():
    table = table_of()
    assert_array_equal(
        fit_table(dd.from_pandas(table, npartitions=4)).predict(table, 0), fit_table(table).predict(table, 0)
    )


@pytest.mark.usefixtures("small_sample")
def test_copies_in_a_coarse_table_count_as_they_do_locally():
    X, score = shop(20_000)
    table = X.round({"size": 0, "price": 0}).assign(y=draw("binary", score, np.random.default_rng(0)))
    frame = dd.from_pandas(table, npartitions=5)
    local, spread = (fit(each[list(X)], each["y"], family="binary") for each in (table, frame))
    assert_allclose([spread.model_.training.observations, local.model_.training.observations], 20_000)
    assert_allclose(means(spread, table), means(local, table), atol=1e-6)


@pytest.mark.usefixtures("client", "small_sample")
def test_accidental_copies_in_other_partitions_are_not_evidence():
    table = table_of().drop(columns="key")
    table = pd.concat([table, table[-2500:]], ignore_index=True)
    local, spread = fit_table(table), fit_table(dd.from_pandas(table, npartitions=8))
    assert (spread.model_.training.rows, round(spread.model_.training.observations)) == (7500, 5000)
    assert_allclose(spread.predict(table, 0), local.predict(table, 0), atol=1e-5)


def _die_once(part, flag, passes, partition_info=None):
    """End the worker's process in the middle of a later pass."""
    if partition_info["number"] == 3:
        with passes.open("a") as log:
            log.write(".")
        if passes.stat().st_size == 7:
            flag.touch()
            os._exit(1)
    return part


@pytest.mark.usefixtures("small_sample")
def test_a_worker_that_dies_in_a_pass_changes_nothing(client, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "KEPT_SHARE", 0)
    frame = dd.from_pandas(table := table_of(), npartitions=6)
    doomed = frame.map_partitions(_die_once, tmp_path / "died", tmp_path / "passes", meta=frame._meta)
    assert_array_equal(fit_table(doomed).predict(table, 0), fit_table(frame).predict(table, 0))
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2)


@pytest.mark.usefixtures("small_sample")
def test_a_worker_that_dies_with_kept_rows_changes_nothing(client, monkeypatch):
    frame = dd.from_pandas(table := table_of(), npartitions=6)
    expected, total, passes = fit_table(frame), partitions.Partitions.total, []

    def lose_a_worker(source, visit):
        passes.append(visit)
        if len(passes) == 4:
            address = max(held := client.has_what(), key=lambda worker: len(held[worker]))
            assert held[address]
            os.kill(client.run(os.getpid, workers=[address])[address], 9)
        return total(source, visit)

    monkeypatch.setattr(partitions.Partitions, "total", lose_a_worker)
    assert_array_equal(fit_table(frame).predict(table, 0), expected.predict(table, 0))
    assert len(passes) > 4
    client.wait_for_workers(2)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("family", ["poisson", "binary", "multiclass"])
def test_predictions_are_lazy_and_line_up(family):
    table = table_of(family).set_axis(np.arange(ROWS) % 1000)  # an index that repeats, as Parquet files give
    model, frame = fit_table(table, family), dd.from_pandas(table, npartitions=6, sort=False)
    local, lazy = (None, None) if family == "multiclass" else (table["offset"], frame["offset"])
    found = frame.assign(prediction=model.predict(frame, lazy)).compute()
    assert_array_equal(found["prediction"], model.predict(table, local))
    pd.testing.assert_frame_equal(model.contributions(frame).compute(), model.contributions(table))
    if family == "poisson":
        assert_array_equal(model.predict(frame, 0).compute(), model.predict(table, 0))
        assert_allclose(model.score(frame, frame["y"], offset=0), model.score(table, table["y"], offset=0))
        return
    chances = model.predict_proba(frame, lazy).compute()
    assert list(chances) == list(model.classes_)
    assert_array_equal(chances, model.predict_proba(table, local))
    assert_array_equal(model.decision_function(frame, lazy).compute(), model.decision_function(table, local))


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize(
    ("family", "spoil", "message"),
    [
        ("gaussian", {"y": lambda t: t["y"].mask(t.index == 2500)}, r"partition 2, .*is missing .* row 501"),
        ("binary", {"y": lambda t: t["town"].mask(t.index == 2500)}, r"partition 2, .*is missing .* row 501"),
        (
            "gaussian",
            {"price": lambda t: t["price"].mask(t.index == 5000, np.inf)},
            "partition 5, .*'price' is infinite",
        ),
        ("gaussian", {"weight": lambda t: t["weight"].mask(t.index == 9, -1)}, "partition 0, .*is negative"),
        ("gaussian", {"weight": 0.0}, "zero in every row"),
        ("poisson", {"y": 0}, "zero in every row"),
        ("poisson", {"y": -1}, "is negative"),
        ("binary", {"y": "yes"}, "only one class"),
        ("binary", {"y": lambda t: t["price"]}, "is continuous"),
    ],
)
def test_bad_rows_are_named(family, spoil, message):
    with pytest.raises(ValueError, match=message):
        fit_table(dd.from_pandas(table_of(family).assign(**spoil), npartitions=6), family)


@pytest.mark.usefixtures("small_sample")
def test_what_cannot_be_lined_up_or_would_be_gathered_is_refused(monkeypatch):
    frame = dd.from_pandas(table := table_of(), npartitions=6)
    X = frame[["size", "town"]]
    with pytest.raises(TypeError, match="y must be a Dask Series"):
        fit(X, table["y"])
    with pytest.raises(ValueError, match="y has 2 partitions, but X has 6"):
        fit(X, frame["y"].repartition(npartitions=2))
    with pytest.raises(ValueError, match="same rows in the same order"):
        fit(X, dd.from_pandas(table["y"][::-1], npartitions=6, sort=False))
    with pytest.raises(ValueError, match="X is empty"):
        fit(X[frame["y"] > 99], frame["y"][frame["y"] > 99])
    with pytest.raises(TypeError, match="needs X in memory"):
        fit(X, frame["y"], offset=0.5).pureness(X)
    monkeypatch.setattr(census, "MOST_LEVELS", 3)
    with pytest.raises(ValueError, match="'town' has over 3 levels"):
        fit(X, frame["y"])


@pytest.mark.usefixtures("small_sample")
@pytest.mark.filterwarnings("default:In column")
@pytest.mark.parametrize("target", ["claims", "grade", "late"])
def test_a_parquet_folder_means_the_same_in_pieces(target, cluster, tmp_path, monkeypatch, capsys):
    table = table_of("poisson").drop(columns="offset").rename(columns={"y": "claims"})
    table = table.assign(
        years=table["weight"] + 0.5,
        grade=np.where(np.arange(ROWS) % 97 == 0, "?", np.array(list("abc"))[np.minimum(table["claims"], 2)]),
        late=(table["claims"] > 1).astype(float).mask(np.arange(ROWS) > ROWS - 9),
        town=table["town"].mask(np.arange(ROWS) > 5800, table["town"].str.upper()),
        price=(1000 * table["price"]).map("{:,.1f}".format),
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folders, "CELLS_IN_A_PIECE", 5000)
    table.to_parquet("data", partition_cols=["batch"], row_group_size=300)
    options = ["--family", "poisson", "--exposure", "years"] if target == "claims" else ["--weight", "weight"]
    options += ["--target", target, "--drop", *{"claims", "grade", "late"} - {target}]

    def run(name, *more):
        assert main(["fit", "data", "--out", name, *options, *more]) == 0
        said = capsys.readouterr()
        assert "In column 'town'" in said.err
        return said.out.split("\n\n")[0], means(load(name), table_of().assign(years=1.0, price=1.0))

    whole, on_cluster = run("whole.json"), run("cluster.json", "--scheduler", cluster.scheduler_address)
    monkeypatch.setattr(commands, "MOST_CELLS_IN_MEMORY", 1000)
    for said, found in on_cluster, run("threads.json", "--report", "report.html"):
        assert said == whole[0]
        assert_allclose(found, whole[1], atol=1e-5)
    assert "chosen at random" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_bad_cell_in_a_large_folder_names_its_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(commands, "MOST_CELLS_IN_MEMORY", 0)
    table = pd.DataFrame({"x": np.arange(3000).astype(str), "y": np.arange(3000.0)})
    table.to_parquet(tmp_path / "a.parquet")
    table.replace("2500", "many").to_parquet(tmp_path / "b.parquet")
    assert main(["fit", str(tmp_path), "--target", "y", "--out", str(tmp_path / "model.json")]) == 1
    assert "b.parquet: Column 'x' is not a number in 1 row, row 2,501" in capsys.readouterr().err
