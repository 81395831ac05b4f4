"""The SQL and the workbook give the model's own predictions, and users' text stays text."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator
from tables import FAMILIES, HOSTILE, draw, fit, hostile_table, messy_of, shop, shuffle_columns

from puregam import load


def in_sqlite(query, rows):
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database, index=False)
        return pd.read_sql(query, database)


def in_duckdb(query, rows):
    with duckdb.connect() as database:
        database.register("rows", rows)
        return database.execute("CREATE TABLE data AS SELECT * FROM rows").execute(query).df()


ENGINES = pytest.mark.parametrize("run", [in_sqlite, in_duckdb])


def awkward_rows(model, X):
    """New combinations, and each column in turn missing, unseen, on its knots, and out of range."""
    base = X.apply(
        lambda cells: cells.sample(40, replace=True, random_state=len(cells.name) + ord(cells.name[-1])).array
    )
    parts = [X[:40], base]
    for name, column in zip(X, model.model_.columns, strict=True):
        parts.append(base.assign(**{name: base[name].mask(np.arange(40) < 20)}))
        if column.kind == "number":
            parts.append(base.assign(**{name: np.resize([-1e30, 1e30, X[name].min(), X[name].max()], 40)}))
        if column.levels and isinstance(column.levels[0], str):
            parts.append(base.assign(**{name: "unseen"}))
    for term in model.terms_:
        cells = model.effect(*term)[list(term)].sample(40, replace=True, random_state=0)
        parts.append(base.assign(**{name: cells[name].array for name in term}))
    return pd.concat(parts, ignore_index=True)


def assert_same(found, model, rows, **options):
    if hasattr(model, "classes_"):
        assert_allclose(found.iloc[:, -len(model.classes_) :], model.predict_proba(rows, **options), atol=1e-9)
        assert found["prediction"].tolist() == model.predict(rows, **options).tolist()
    else:
        assert_allclose(found["prediction"], model.predict(rows, **options), rtol=1e-9, atol=1e-9)


@ENGINES
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_on_awkward_rows(family, run):
    X, score = shop()
    X = X.assign(price=X["price"].mask(np.arange(len(X)) % 9 == 0), town=X["town"].mask(np.arange(len(X)) % 11 == 0))
    X["postcode"] = (np.arange(len(X)) % 150).astype(str).astype(object) + "k"
    y = draw(family, 2 * np.tanh(score / 2) + np.sin(np.arange(len(X)) % 150), np.random.default_rng(0))
    offset = None if family == "multiclass" else (X["size"] / 9).rename("known")
    terms = [
        ("size", "price"),
        ("price", "member"),
        ("town", "member"),
        ("postcode", "size"),
        ("size", "price", "town"),
    ]
    model = fit(X, y, offset=offset, family=family, interactions=terms)
    rows = awkward_rows(model, X).assign(known=lambda table: np.sin(table.index), key=lambda table: -table.index)
    found = run(model.to_sql(keep="key", offset=None if offset is None else "known"), rows)
    assert found["key"].tolist() == rows["key"].tolist()
    assert_same(found, model, rows, offset=None if offset is None else rows["known"])


@ENGINES
@pytest.mark.parametrize("seed", range(18))
def test_any_table(seed, run):
    X, y, weights = messy_of(FAMILIES[seed % 6], seed)
    model, rows = fit(X, y, weights, family=FAMILIES[seed % 6], order=3), pd.concat([X, shuffle_columns(X)])
    assert_same(run(model.to_sql(), rows), model, rows)


@ENGINES
def test_a_model_of_300_terms(run):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(-1, 2, (3000, 24)) * 1.0).add_prefix("x")
    y = ((X @ rng.uniform(1, 2, 24)) + 3) ** 2 + rng.normal(size=3000)
    model = fit(X, y, interactions="all")
    assert np.count_nonzero(model.importances_) == 300
    rows = (X[:300] * rng.uniform(0, 1.5, (300, 24))).mask(rng.random((300, 24)) < 0.05)
    assert_same(run(model.to_sql(), rows), model, rows)


@ENGINES
def test_dates_times_and_codes(run):
    rng = np.random.default_rng(0)
    stamps = pd.Series(pd.Timestamp("1895-01-01") + pd.to_timedelta(rng.integers(0, 7e12, 600), "ms"))
    X = pd.DataFrame({"when": stamps, "day": stamps.dt.date, "clock": stamps.dt.time, "code": np.arange(600) % 3})
    y = np.sin(stamps.dt.year / 9) + stamps.dt.hour / 9 + X["code"] ** 2 + rng.normal(0, 0.1, 600)
    model = fit(X, y, categorical=["code"])
    zoned = stamps.dt.tz_localize("UTC").dt.tz_convert("-03:30")
    gappy = X.assign(when=stamps.mask(X["code"] == 0), code=X["code"].mask(X["code"] == 1))
    for rows in (X, X.assign(when=zoned), X.assign(when=zoned.map(pd.Timestamp.isoformat)), gappy):
        assert_same(run(model.to_sql(), rows), model, rows)


@ENGINES
def test_hostile_text_stays_text_in_sql(run):
    X, y = hostile_table()
    model = fit(X, y, family="multiclass")
    assert_same(run(model.to_sql(), X), model, X)
    with pytest.raises((duckdb.Error, pd.errors.DatabaseError), match="column"):
        run(model.to_sql(), X.iloc[:, 1:])


@ENGINES
def test_marks_for_missing_are_missing(run):
    X, y = shop()
    X = X.assign(size=X["size"].mask(y > 2), town=X["town"].replace("east", "None").mask(y < -1))
    model, rows = fit(X, y), X[:4].assign(size=["", "NA", "0.5", "?"], town=["None", "NA", "", "west"])
    assert_same(run(model.to_sql(), rows), model, rows)


def test_what_sql_cannot_say_is_refused():
    X, y = shop(200)
    with pytest.raises(ValueError, match="but for case"):
        fit(X.rename(columns={"price": "SIZE"}), y).to_sql()
    with pytest.raises(ValueError, match="Name its column"):
        fit(X, y, offset=np.exp(X["size"])).to_sql()  # the offset has the name of a column that does not hold it


def test_a_version_1_model_exports_and_reports(tmp_path):
    model = load(Path(__file__).with_name("saved") / "regressor-v1.json")
    model.to_excel(tmp_path / "tables.xlsx")
    model.prune(0.01).report(tmp_path / "report.html")
    assert "has no bands" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "lower" not in pd.read_excel(tmp_path / "tables.xlsx", 1)
    with pytest.raises(ValueError, match="format 1"):
        model.contribution_errors(pd.read_csv(Path(__file__).with_name("saved") / "regressor-v1.csv"))


def test_the_workbooks_rules_give_the_prediction(tmp_path):
    X, score = shop()
    X = X[["size", "price"]]
    model = fit(X, draw("poisson", 2 * np.tanh(score / 2), np.random.default_rng(0)), family="poisson")
    model.to_excel(tmp_path / "tables.xlsx")
    front = pd.read_excel(tmp_path / "tables.xlsx", index_col=0)
    rows = pd.DataFrame(np.random.default_rng(1).uniform(-5, 5, (200, 2)), columns=list(X))
    premium = np.full(200, front.loc["base rate"].iloc[0])
    for names in model.terms_:
        title, _, least, most = front.loc[" & ".join(names)].iloc[:4]
        sheet = pd.read_excel(tmp_path / "tables.xlsx", title)
        assert_allclose(sheet["relativity"], np.exp(sheet["effect"]))
        knots = [sheet[name].unique() for name in names]
        table = sheet.get("before limits", sheet["effect"]).to_numpy().reshape(list(map(len, knots)))
        points = rows[list(names)].clip([own[0] for own in knots], [own[-1] for own in knots], axis=1)
        premium *= np.exp(np.clip(RegularGridInterpolator(knots, table)(points), least, most))
    assert_allclose(premium, model.predict(rows))
    assert_allclose(sheet.iloc[: len(knots[0]), -len(knots[1]) :].to_numpy().ravel(), sheet["relativity"])


@pytest.mark.parametrize("family", ["gaussian", "multiclass"])
def test_hostile_text_stays_text_in_the_workbook(family, tmp_path):
    X, y = hostile_table()
    y = y if family == "multiclass" else pd.Series(y.factorize()[0], name=y.name)
    fit(X, y, family=family).to_excel(tmp_path / "tables.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx") for row in sheet.rows for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert set(HOSTILE) <= {cell.value for cell in cells}
