"""Awkward tables get the right value, and bad ones the right message."""

from datetime import time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from tables import assert_same_terms, fit, rmse, shop

from puregam import ConcurvityWarning, PureGAMRegressor

X, y = shop()


@pytest.fixture(scope="module")
def model():
    return fit(X, y)


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype(object),
        lambda table: table.astype({"town": pd.CategoricalDtype(["west", "unused", "north", "east"])}),
        lambda table: table.assign(size=table["size"].map(Decimal)),
        lambda table: table.to_dict("list"),
        lambda table: table.to_dict("records"),
        lambda table: table.to_numpy(),
        lambda table: table.to_numpy().tolist(),
        pl.from_pandas,
        pa.Table.from_pandas,
    ],
)
def test_every_kind_of_table_gives_the_same_model(model, convert):
    assert_array_equal(fit(convert(X), y).predict(convert(X)), model.predict(X))
    assert_array_equal(model.predict(convert(X)), model.predict(X))


def test_a_rows_prediction_does_not_depend_on_its_batch(model):
    assert_array_equal([model.predict(X[row : row + 1])[0] for row in range(20)], model.predict(X)[:20])
    assert model.predict(X[:0]).shape == (0,)


def test_columns_are_matched_by_name(model):
    assert_array_equal(model.predict(X.iloc[:, ::-1].assign(note="extra")), model.predict(X))


def test_numbered_columns_are_matched_by_name_too(model):
    numbered = X.set_axis(range(4), axis=1)
    assert_array_equal(fit(numbered, y).predict(numbered[[1, 0, 3, 2]]), model.predict(X))


def test_masks_and_marks_mean_missing():
    numbers = X[["size", "price"]]
    expected = fit(numbers.mask(numbers > 1), y).predict(numbers.mask(numbers > 1))
    for table in np.ma.masked_greater(numbers.to_numpy(), 1), numbers.astype(object).mask(numbers > 1, "?"):
        assert_array_equal(fit(table, y).predict(table), expected)


def test_contributions_keep_the_index(model):
    assert model.contributions(X[::-7]).index.equals(X[::-7].index)


@pytest.mark.parametrize(("column", "value"), [("town", "south"), ("town", None), ("size", np.nan), ("size", None)])
def test_what_training_never_saw_gives_zero(model, column, value):
    expected = model.contributions(X)
    expected.loc[:, [column in term for term in model.terms_]] = 0.0
    assert_array_equal(model.contributions(X.assign(**{column: value})), expected)


def test_missing_has_its_own_effect_and_is_not_unseen():
    gap = np.arange(len(y)) % 5 == 0
    for column in ("town", "size"):
        gappy = X[[column]].mask(pd.Series(gap), axis=0)
        model = fit(gappy, 5.0 * gap + 0.01 * y)
        assert_allclose(model.predict(gappy), 5.0 * gap, atol=0.1)
    model = fit(X[["town"]].mask(pd.Series(gap), axis=0), 5.0 * gap + 0.01 * y)
    assert model.predict(pd.DataFrame({"town": ["south"]})) == model.intercept_


def test_predictions_are_flat_beyond_the_training_range(model):
    assert_array_equal(model.predict(X.assign(size=1e6)), model.predict(X.assign(size=X["size"].max())))


def test_integer_codes_as_categories():
    codes = pd.DataFrame({"code": np.arange(len(y)) % 7 * 10})
    model = fit(codes, codes["code"] % 20 + 0.01 * y, categorical=["code"])
    assert_allclose(model.predict(pd.DataFrame({"code": [10.0, 20.0, 15.0]})), [10, 0, model.intercept_], atol=0.01)


def test_dates_and_times_are_numerical():
    hours = np.arange(0, 2400, 2)
    stamps = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"))
    table = pd.DataFrame({"when": stamps, "clock": stamps.dt.time})
    model = fit(table, hours / 1000 + hours % 24 / 10)
    for when in (pd.Timestamp("2024-01-11"), pd.Timestamp("2024-01-11 09:00", tz="Asia/Tokyo"), "2024-01-11"):
        assert_allclose(model.predict(pd.DataFrame({"when": [when], "clock": [time(13)]})), 1.54, atol=0.01)
    with pytest.raises(TypeError, match=r"'when' holds numbers, but should hold dates"):
        model.predict(table.assign(when=3))


def test_columns_that_cannot_matter_change_nothing(model):
    padded = X.assign(constant=3.0, empty=np.nan, word="same", id=[f"person {row}" for row in range(len(y))])
    other = fit(padded, y)
    assert_same_terms(model, X, other, padded)
    assert "constant, empty, word, id" in other.summary()
    with pytest.warns(UserWarning, match="'constant' is constant"):
        assert len(fit(padded, y, interactions=[("size", "constant")]).terms_) == 4


def test_thousands_of_levels_are_shrunk():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(5000, size=20_000), rng.normal(size=5000)
    table, target = pd.DataFrame({"postcode": pd.Categorical(codes)}), effects[codes] + rng.normal(size=20_000)
    by_level = pd.Series(target).groupby(codes)
    ideal = by_level.transform("sum") / (by_level.transform("size") + 1)  # knowing both variances
    assert rmse(fit(table, target).predict(table), effects[codes]) < 1.03 * rmse(ideal, effects[codes])


def test_a_duplicated_feature_shares_the_effect(model):
    doubled = X.assign(copy=X["size"])
    with pytest.warns(ConcurvityWarning, match="'size', 'copy'"):
        other = fit(doubled, y)
    assert rmse(other.predict(doubled), model.predict(X)) < 0.1
    assert_allclose(other.importances_["copy"], other.importances_["size"], atol=1e-3)


def test_tiny_tables_and_constant_targets():
    assert_array_equal(fit(X, np.full(len(y), 0.1)).predict(X), 0.1)
    assert_array_equal(fit(X[:1], y[:1]).predict(X), y[0])
    prediction = fit(X[:5], y[:5]).predict(X)
    assert np.abs(prediction - y[:5].mean()).max() < np.ptp(y[:5])


def test_the_callers_arrays_are_never_changed():
    arrays = [X[["size", "price"]].to_numpy(copy=True), y.copy(), np.arange(len(y)) % 3.0]
    expected = fit(*arrays).predict(arrays[0])
    assert_array_equal(arrays[1], y)
    for array in arrays:
        array.flags.writeable = False
    assert_array_equal(fit(*arrays).predict(arrays[0]), expected)


def test_labels_stay_distinct():
    renamed = X.rename(columns={"town": "size & price"})
    assert fit(renamed, y).contributions(renamed).columns.is_unique


def test_numbers_stored_as_text_get_a_warning():
    with pytest.warns(UserWarning, match="'size' holds numbers as text"):
        fit(X.assign(size=X["size"].round(1).astype(str)), y)


def with_cell(values, value):
    values = np.array(values, object)
    values[[4, 9]] = value
    return values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X.assign(size=with_cell(X["size"], np.inf)), y), r"'size' is infinite in 2 rows, first in row 5"),
        ((X, with_cell(y, np.nan)), r"y is missing \(NaN\) in 2 rows, first in row 5"),
        ((X, with_cell(y, -np.inf)), r"y is infinite in 2 rows, first in row 5"),
        ((X, X["town"]), r"y \('town'\) is not a number"),
        ((X, y[1:]), r"1,499 values, but X has 1,500 rows"),
        ((X, np.column_stack([y, y])), r"1d array"),
        ((X, y, with_cell(np.ones(len(y)), -1)), r"sample_weight is negative in 2 rows, first in row 5"),
        ((X, y, np.zeros(len(y))), r"zero in every row"),
        ((X.set_axis(["a", "b", "a", "c"], axis=1), y), r"'a' appears more than once"),
        ((X.assign(tags=[["a"]] * len(y)), y), r"'tags' holds lists"),
        ((X.assign(size=1j), y), r"'size'"),
        ((X[:0], y[:0]), r"X is empty"),
        ((y, y), r"table of rows and columns"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(*arguments)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": 0}, "from 1 to 5"),
        ({"order": 6}, "from 1 to 5"),
        ({"order": 2.5}, "whole number"),
        ({"interactions": "some"}, "'auto', 'all'"),
        ({"interactions": -1}, "0 to 20,000"),
        ({"interactions": ("size", "price")}, "tuple of names"),
        ({"interactions": [("size", "size")]}, "different columns"),
        ({"interactions": [("size", "prize")]}, "Did you mean 'price'"),
        ({"categorical": ["Town"]}, "Did you mean 'town'"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(X, y, **settings)


def test_too_many_terms_are_refused():
    with pytest.raises(ValueError, match="44,850 terms"):
        fit(np.eye(300), np.arange(300), interactions="all")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (X.drop(columns="price"), "no column 'price'"),
        (X.assign(size="big"), "'size' is not a number"),
        (X.assign(size=np.inf), "'size' is infinite"),
        (np.zeros((2, 3)), "has 3 features"),
    ],
)
def test_bad_rows_to_predict_are_named(model, table, message):
    with pytest.raises(ValueError, match=message):
        model.predict(table)


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        PureGAMRegressor().predict(X)


def test_limits_are_refused_at_once():
    with pytest.raises(ValueError, match="20,001 columns, but 20,000"):
        fit(np.zeros((2, 20_001)), [0, 1])
    codes = np.arange(120_000) // 2
    with pytest.raises(ValueError, match="'x0' needs 12,000,000 effects"):
        fit(codes[:, None], np.arange(120_000) % 200, family="multiclass", categorical=[0])


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(1100, 600))
    model = fit(wide[:100], 2 * wide[:100, 7] + rng.normal(0, 0.5, 100))
    assert rmse(model.predict(wide[100:]), 2 * wide[100:, 7]) < 0.6


def test_an_identifier_and_levels_seen_once_cost_no_accuracy(model):
    fresh, truth = shop(seed=1)
    codes = np.random.default_rng(0).permutation(len(y))
    extra = {"id": codes, "name": [f"n{code % 1400}" for code in codes]}
    error = rmse(fit(X.assign(**extra), y).predict(fresh.assign(**extra)), truth)
    assert error < 1.02 * rmse(model.predict(fresh), truth)


def test_dates_and_missing_are_labelled_in_tables_and_plots(plt):
    days = pd.Series(pd.date_range("2024-01-01", periods=len(y), freq="D")).mask(np.arange(len(y)) % 9 == 0)
    model = fit(pd.DataFrame({"day": days}), y + np.arange(len(y)) / 500)
    assert model.effect("day")["day"].iloc[[0, -2, -1]].tolist() == [days[1], days.iloc[-1], pd.NaT]
    labels = [label.get_text() for label in model.plot("day").get_xticklabels()]
    assert (labels[0], labels[-1]) == ("2025-01-01", "missing")
