"""Past the exact size, scores merge on a grid. The stated bound must hold, and the rest stay exact."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics

import reportgen
from reportgen.load import source
from reportgen.load.survey import Sample
from reportgen.tally import scopes
from reportgen.tally.score_tables import Pile, ScoreTable, make_grid
from tests.helpers import binary, multiclass, result_of, values

SCALES = {
    "spread out": lambda scores: scores,
    "crowded near 0": lambda scores: scores * 1e-12,
    "crowded near 1": lambda scores: 1 - (1 - scores) * 1e-7,
    "crowded at both ends": lambda scores: expit(12 * logit(scores) + 10),
    "margins": lambda scores: 1e4 * logit(scores) ** 3,
    "float32": lambda scores: scores.astype(np.float32),
    "half of them tied": lambda scores: np.maximum(scores, np.median(scores)),
}


@pytest.fixture
def coarse(monkeypatch):
    monkeypatch.setattr(scopes, "EXACT_ROWS", 1000)
    monkeypatch.setattr(scopes, "GRID_CELLS", 500)
    monkeypatch.setattr(source, "chunk_rows", lambda values_per_row: 3000)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_bound_holds_and_counts_stay_exact(coarse, scale, weighted):
    truth, scores = binary(20_000, 0.1).values()
    scores, shop = SCALES[scale](scores), np.arange(20_000) % 2
    weights = np.random.default_rng(0).random(20_000) + 0.5 if weighted else np.ones(20_000)
    data, cut = {"y_true": truth, "y_score": scores, "w": weights, "shop": shop}, float(np.quantile(scores, 0.8))
    options = {"score_kind": "margin" if scale == "margins" else "probability", "weight": "w" if weighted else None}
    model = result_of(data, threshold=cut, slice="shop", **options)["models"][0]
    for part, rows in ((model, shop >= 0), (model["slices"][1], shop == 1)):
        exact = metrics.roc_auc_score(truth[rows], scores[rows], sample_weight=weights[rows])
        assert abs(part["metrics"]["roc_auc"]["value"] - exact) <= part["roc_auc_error_bound"] < 2 / 500
        matrix = metrics.confusion_matrix(truth[rows], scores[rows] >= cut, sample_weight=weights[rows])
        assert np.array(part["confusion"]) == pytest.approx(matrix, rel=1e-12)
    if scale != "margins":
        brier = np.average((scores.astype(float) - truth) ** 2, weights=weights)
        assert model["metrics"]["brier"]["value"] == pytest.approx(brier, rel=1e-12)


@pytest.mark.parametrize("scale", SCALES)
def test_the_real_grid_keeps_the_bound_under_a_hundred_thousandth(scale):
    """The grid comes from other rows than those counted, as nearly all of a billion are."""
    truth, scores = binary(1_500_000, 0.054, 2.2).values()
    scores = SCALES[scale](scores)
    grid = make_grid(np.append(scores[: scopes.GRID_CELLS], scores.min()), scopes.GRID_CELLS, [])
    truth, scores = truth[scopes.GRID_CELLS :], scores[scopes.GRID_CELLS :]
    table = ScoreTable(*(Pile(scores[truth == label], None, None, grid).finish() for label in (1, 0)), grid)
    assert 0 < table.auc_error_bound() <= 1e-5


def test_few_distinct_scores_stay_exact(coarse):
    data = binary(20_000) | {"y_score": binary(20_000)["y_score"].round(1)}
    model = result_of(data)["models"][0]
    assert model["roc_auc_error_bound"] == 0
    assert model["metrics"]["roc_auc"]["value"] == pytest.approx(metrics.roc_auc_score(*data.values()), abs=1e-12)


def test_the_bound_covers_every_class(coarse):
    result = result_of(data := multiclass(20_000))
    for key, how in (("roc_auc_macro", "ovr"), ("roc_auc_ovo", "ovo")):
        error = abs(values(result)[key] - metrics.roc_auc_score(*data.values(), multi_class=how))
        assert 0 < error <= result["models"][0]["roc_auc_error_bound"]


def test_the_report_states_the_bound(coarse, tmp_path):
    evaluation = reportgen.evaluate(binary(20_000), cost_fn=5)
    evaluation.save(tmp_path / "report.html")
    stated = (tmp_path / "report.html").read_text().split("ROC-AUC is off by at most ")[1].split("<")[0]
    assert 1 <= float(stated) / evaluation.to_dict()["models"][0]["roc_auc_error_bound"] < 1.1


def test_the_sample_behind_the_grid_is_even_over_the_chunks():
    """In a file sorted by score, favouring early or late chunks would leave wide cells."""
    chunks = np.array_split(np.arange(200_000.0), 170)
    sample = Sample.of(chunks[0], 5000)
    for chunk in chunks[1:]:
        sample.merge(Sample.of(chunk, 5000))
    assert 2500 <= len(np.unique(sample.values)) == len(sample.values) <= 5000
    assert np.histogram(sample.values, 10, (0, 200_000))[0] == pytest.approx(len(sample.values) / 10, rel=0.15)


def test_a_few_positives_among_many_rows_keep_their_exact_ranks(coarse):
    truth, scores = binary(200_000, 0.0002, 3.5).values()
    model = result_of({"y_true": truth, "y_score": scores})["models"][0]
    assert not model["exact"]
    assert model["metrics"]["average_precision"]["value"] == pytest.approx(
        metrics.average_precision_score(truth, scores)
    )
    assert model["metrics"]["roc_auc"]["value"] == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-12)
