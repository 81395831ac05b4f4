"""Seeded tables, and slow and obvious references, for the tests."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from puregam import PureGAMClassifier, PureGAMRegressor

FAMILIES = ["gaussian", "poisson", "gamma", "tweedie", "binary", "multiclass"]


def fit(X, y, sample_weight=None, offset=None, family="gaussian", **settings):
    if family in ("binary", "multiclass"):
        return PureGAMClassifier(verbose=False, **settings).fit(X, y, sample_weight, offset)
    return PureGAMRegressor(family=family, verbose=False, **settings).fit(X, y, sample_weight, offset)


def draw(family, score, rng):
    """A target whose mean has this score. The middle of three classes is likeliest where the score is near 0."""
    score = np.asarray(score)
    if family == "multiclass":
        noisy = np.array([-score, 0.5 + 0 * score, score]) + rng.gumbel(size=(3, len(score)))
        return np.array(["low", "mid", "top"])[noisy.argmax(axis=0)]
    return {
        "gaussian": lambda: score + rng.normal(size=len(score)),
        "poisson": lambda: rng.poisson(np.exp(score)),
        "gamma": lambda: rng.gamma(3, np.exp(score) / 3),
        "tweedie": lambda: rng.gamma(rng.poisson(np.exp(score / 2)), np.exp(score / 2)),
        "binary": lambda: score + rng.logistic(size=len(score)) > 0,
    }[family]()


def messy_of(family, seed):
    """A messy table, and a target that the family can fit."""
    X, y, weights = messy(seed)
    if len(y) < 7:
        return messy_of(family, seed + 1000)
    y = draw(family, 2 * np.tanh(y / 4), np.random.default_rng(seed))
    y[:3] = {"binary": [False, True, True], "multiclass": ["low", "mid", "top"]}.get(family, 1)
    return X, y, weights


def means(model, X, **options):
    return getattr(model, "predict_proba", model.predict)(X, **options)


def rmse(prediction, truth):
    return np.sqrt(np.mean((np.asarray(prediction) - np.asarray(truth)) ** 2))


def shop(n_rows=1500, seed=0):
    """Two dependent numbers and two dependent categories, with an interaction of each kind."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=n_rows)
    price = 0.6 * size + 0.8 * rng.normal(size=n_rows)
    town = np.array(["east", "north", "west"])[np.digitize(size + rng.normal(size=n_rows), [-0.6, 0.7])]
    member = rng.random(n_rows) < np.where(town == "east", 0.7, 0.3)
    y = np.sin(2 * size) + size * price + price * member + 2 * member * (town == "west") + rng.normal(0, 0.3, n_rows)
    return pd.DataFrame({"size": size, "price": price, "town": town, "member": member}), y


def messy(seed):
    """A table of random size, with random kinds of column, gaps and weights."""
    rng = np.random.default_rng(seed)
    n_rows = int(rng.choice([1, 2, 7, 40, 300, 1500]))
    shared = rng.normal(size=n_rows)
    kinds = [
        lambda z: z * 10.0 ** rng.integers(-9, 9),
        lambda z: np.exp(4 * z),
        lambda z: np.round(z),
        lambda z: np.where(z > 1.5, z, 0),
        lambda z: z > 0.5,
        lambda z: np.round(z * rng.choice([1, 4, 60])).astype(int).astype(str).astype(object) + "k",
        lambda z: pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(100 * z), "D"),
        lambda z: shared,
        lambda z: np.ones(n_rows),
    ]
    X, latents = {}, []
    for place in range(rng.integers(1, 7)):
        latents.append(rng.choice([0, 1, 5]) * shared + rng.normal(size=n_rows))
        latents[-1] /= 1 + np.abs(latents[-1]).mean()
        cells = pd.Series(kinds[rng.integers(len(kinds))](latents[-1]))
        X[f"c{place}"] = cells.mask(rng.random(n_rows) < rng.choice([0, 0, 0.05, 0.6]))
    y = 5 * np.prod(latents[:3], axis=0) + latents[0] * latents[-1] + rng.choice([0, 0.1, 1]) * rng.normal(size=n_rows)
    weights = [np.ones(n_rows), rng.integers(1, 4, n_rows), rng.lognormal(0, 2, n_rows)][rng.integers(3)]
    return pd.DataFrame(X), y, weights


HOSTILE = [
    "<script>alert(1)</script>",
    "it's \"); DROP TABLE data; --",
    "$5 to $\\frac{",
    "=1+1",
    "_a & b",
    "#N/A",
    "東京",
]


def hostile_table():
    """Names, levels and classes that a page, a plot, a query or a spreadsheet might take for code."""
    X, score = shop(1500)
    levels = np.array(HOSTILE)[np.arange(1500) % 7]
    X = X.assign(town=levels, member=np.where(X["member"], HOSTILE[2], HOSTILE[4])).set_axis(HOSTILE[:4], axis=1)
    labels = pd.qcut(score + (np.arange(1500) % 7) * X.iloc[:, 0], 3, labels=False)
    return X, pd.Series(np.array(HOSTILE)[labels], name=HOSTILE[0] + "$x$")


def shuffle_columns(X):
    """A messy table with each column shuffled by itself: new combinations of seen values."""
    return X.apply(lambda cells: cells.sample(frac=1, random_state=int(cells.name[1:])).array)


def hats(axis, values):
    """Each row's weight on each slot of an axis."""
    if axis.categorical:
        slots = [values == code for code in axis.knots]
    else:
        slots = [np.where(np.isnan(values), 0, np.interp(values, axis.knots, unit)) for unit in np.eye(len(axis.knots))]
    return np.column_stack(slots + [np.isnan(values)] * axis.has_missing).astype(float)


def design(grid, values):
    """Each row's weight on each cell of a grid."""
    matrix = np.ones((len(values[0]), 1))
    for axis in grid:
        matrix = np.einsum("ij,ik->ijk", matrix, hats(axis, values[axis.feature])).reshape(len(matrix), -1)
    return matrix


def assert_pure(model, X, weights, tolerance=1e-7):
    """Each term is orthogonal to every table on its grid that ignores an axis."""
    values, shares = model.model_.encode(X), weights / np.sum(weights)
    terms = model.model_.terms * len(model.model_.intercepts)
    for term, (label, effect) in zip(terms, model.contributions(X).items(), strict=True):
        for ignored in term.grid:
            overlaps = (shares * effect.to_numpy()) @ design([a for a in term.grid if a is not ignored], values)
            assert_allclose(overlaps, 0, atol=tolerance * model.model_.training.spread, err_msg=str(label))


def assert_same_terms(one, X_one, other, X_other, atol=1e-10):
    assert one.terms_ == other.terms_
    assert_allclose(one.intercept_, other.intercept_, rtol=0, atol=atol)
    assert_allclose(one.contributions(X_one), other.contributions(X_other), rtol=0, atol=atol)
