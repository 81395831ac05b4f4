"""Plots, the report, pruning and coarse tables say what the model says."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss
from tables import FAMILIES, HOSTILE, assert_pure, draw, fit, hostile_table, messy_of, rmse, shop

from puregam import PureGAMRegressor, load
from puregam.datasets import make_survey

X, SCORE = shop()


@pytest.fixture(scope="module")
def model():
    return fit(X, SCORE)


def assert_legible(figure):
    """No text leaves the figure, and no two labels of an axis touch."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout")
        warnings.filterwarnings("ignore", "Glyph")
        figure.draw_without_rendering()
        ink, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
        assert page.contains(*ink.p0) and page.contains(*ink.p1)
        for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
            boxes = [label.get_window_extent().padded(-0.5) for label in axis.get_ticklabels() if label.get_text()]
            assert not any(one.overlaps(other) for one, other in itertools.pairwise(boxes)), axis.get_ticklabels()


@pytest.mark.parametrize("seed", range(12))
def test_every_term_of_any_table_is_legible(seed, plt):
    X, y, weights = messy_of(FAMILIES[seed % 6], seed)
    model = fit(X, y, weights, family=FAMILIES[seed % 6], order=3, interactions="all")
    for term in model.terms_[:: 1 + len(model.terms_) // 5]:
        assert_legible(np.ravel(model.plot(*term))[0].figure)


def test_a_heat_map_shows_the_term_where_there_are_rows(model, plt):
    mesh = model.plot("price", "size").collections[0]
    corners, shown = mesh.get_coordinates(), mesh.get_array()
    centres = ((corners[1:, 1:] + corners[:-1, :-1]) / 2).reshape(-1, 2)
    rows = pd.DataFrame(centres, columns=["size", "price"]).assign(town="east", member=True)
    assert rmse(shown.compressed(), model.contributions(rows)["size & price"][~shown.mask.ravel()]) < 0.03
    assert shown.mask[0, -1] and shown.mask[-1, 0] and not shown.mask[len(shown) // 2, len(shown) // 2]


def test_plots_use_the_axes_that_they_are_given(model, plt):
    _, axes = plt.subplots(2, 3)
    drawn = [model.plot("size", ax=axes[0, 0]), model.plot_prediction(X.iloc[0], ax=axes[0, 1])]
    drawn += [model.plot_coarse(X, {"size": [0], "price": [0]}, ax=axes[0, 2])]
    drawn += [
        model.plot_importances(kind, ax=ax) for kind, ax in zip(["terms", "features", "heatmap"], axes[1], strict=True)
    ]
    assert drawn == list(axes.flat) and len(plt.get_fignums()) == 1
    assert_allclose(sorted(bar.get_width() for bar in axes[1, 1].patches), sorted(model.feature_importances_))


@pytest.mark.parametrize("row", [X[3:4], X.iloc[3], X.iloc[3].to_dict(), X.iloc[3].tolist()])
def test_a_waterfall_ends_at_the_prediction(model, row, plt):
    ax = model.plot_prediction(row, top=3)
    assert_allclose(model.intercept_ + sum(bar.get_width() for bar in ax.patches), model.predict(X)[3])
    assert_legible(ax.figure)


def test_hostile_text_stays_text_in_plots_and_the_report(tmp_path, plt):
    X, y = hostile_table()
    model = fit(X, y, family="multiclass", interactions=[HOSTILE[:2], HOSTILE[::2][:2], HOSTILE[1:4:2]])
    for ax in [model.plot(HOSTILE[2])[0], model.plot_prediction(X[:1]), model.plot_importances("heatmap")]:
        assert_legible(ax.figure)
    assert len(model.plot(HOSTILE[1], HOSTILE[3])[2].get_legend().get_texts()) == 2
    model.report(tmp_path / "report.html", X, y)
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.find_all("script") and not BeautifulSoup(model._repr_html_(), "html.parser").find_all("script")
    assert {HOSTILE[0], *HOSTILE[2:]} <= {text.text.strip() for text in page.find_all("text")}
    assert set(HOSTILE[:4]) <= {cell.text for cell in page.find_all("td")}
    links = [value for tag in page.find_all() for key, value in tag.attrs.items() if key.endswith(("href", "src"))]
    assert all(link.startswith("data:") or page.find(id=link.removeprefix("#")) for link in links)


@pytest.mark.parametrize("family", ["gaussian", "tweedie", "binary"])
def test_a_saved_model_gives_the_same_report(family, tmp_path, plt):
    y = draw(family, np.tanh(SCORE), np.random.default_rng(0))
    model = fit(X[:1000], y[:1000], family=family)
    model.save(tmp_path / "model.json")
    pages = []
    for each in (model, load(tmp_path / "model.json")):
        each.report(tmp_path / "report.html", X[1000:], y[1000:], top=2)
        pages.append((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert pages[0] == pages[1] and not plt.get_fignums()
    if family == "binary":
        assert f"<td>{log_loss(y[1000:], model.predict_proba(X[1000:])):.4g}</td>" in pages[0]


def test_a_model_with_nothing_to_show_still_reports(tmp_path):
    fit(X, np.ones(len(X))).report(tmp_path / "report.html", X, np.ones(len(X)))
    assert "Columns" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_jupyter_shows_a_fitted_models_summary(model):
    assert "size &amp; price" in model._repr_mimebundle_()["text/html"]
    assert "size" not in PureGAMRegressor()._repr_mimebundle_()["text/plain"]
    assert "PureGAMRegressor" in PureGAMRegressor()._repr_html_()


@pytest.mark.parametrize("family", ["gaussian", "poisson", "multiclass"])
def test_pruning_reports_its_cost_and_leaves_the_rest(family, tmp_path):
    model = fit(X, draw(family, 2 * np.tanh(SCORE / 2), np.random.default_rng(0)), family=family)
    before = model.contributions(X)
    model.prune(0.02, ["member"]).save(tmp_path / "model.json")
    smaller = load(tmp_path / "model.json")
    after = smaller.contributions(X.drop(columns="member"))
    assert after.equals(before[after.columns]) and model.contributions(X).equals(before)
    assert "member" in smaller.pruned_.terms and not any("member" in term for term in smaller.terms_)
    assert_pure(smaller, X, np.ones(len(X)))
    whole, kept = (each.to_numpy().reshape(len(X), np.size(model.intercept_), -1) for each in (before, after))
    assert_allclose(smaller.pruned_.cost, rmse(whole.sum(axis=2), kept.sum(axis=2)), rtol=1e-4)
    covariances = np.einsum("rst,rs->t", kept, kept.sum(axis=2))
    assert_allclose(smaller.importances_ / smaller.importances_.sum(), covariances / covariances.sum(), atol=1e-4)
    assert np.isfinite(smaller.predict_interval(X)).all()


def test_a_coarse_table_holds_weighted_means(model):
    weights = np.random.default_rng(0).lognormal(size=len(X))
    table = model.coarsen(X, {"member": None, "price": [1, -0.5]}, weights)
    box = X["member"] & (X["price"] >= -0.5) & (X["price"] < 1)
    expected = np.average(model.contributions(X)["price & member"][box], weights=weights[box])
    assert_allclose(table.loc["True", "-0.5 to <1"], expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_planted_impatience_table_comes_back(seed):
    survey = make_survey(random_state=seed)
    model = fit(survey.X, survey.y)
    assert model.importances_.filter(like="&").idxmax() == "choice_questions & text_questions"
    found = model.coarsen(survey.X, {"choice_questions": [15], "text_questions": [5]}).to_numpy()

    # The planted term's pure part, by least squares on every value of either count.
    pair = survey.X[["choice_questions", "text_questions"]]
    lower, planted = pd.get_dummies(pair.astype(str), dtype=float), survey.planted[tuple(pair)]
    pure = pd.Series(planted - lower @ np.linalg.lstsq(lower, planted)[0])
    expected = pure.groupby([pair.iloc[:, 0] >= 15, pair.iloc[:, 1] >= 5]).mean().unstack().to_numpy()
    assert np.sign(found).tolist() == [[-1, 1], [1, -1]]
    assert_allclose(found, expected, rtol=0.15)
