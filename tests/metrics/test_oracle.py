"""Every metric against scikit-learn, or against its plain definition where scikit-learn has none."""

from itertools import permutations

import numpy as np
import pytest
from scipy.special import logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from reportgen.metrics.catalogue import catalogue
from tests.metrics.support import OF_A_USE, awkward, evaluated, rows_of

BETAS = (1, 0.5, 2, 3)
BY_PURPOSE = {"precision_at_recall", "recall_at_precision", "precision_at_top"}


def of_one_class(truth, pred, score, w):
    (tn, fp), (fn, tp) = sk.confusion_matrix(truth, pred, sample_weight=w)
    return {
        "precision": sk.precision_score(truth, pred, sample_weight=w),
        "recall": sk.recall_score(truth, pred, sample_weight=w),
        "specificity": tn / (tn + fp),
        "npv": tn / (tn + fn),
        "fpr": fp / (fp + tn),
        "fnr": fn / (fn + tp),
        **{f"f{beta}": sk.fbeta_score(truth, pred, beta=beta, sample_weight=w) for beta in BETAS},
        "roc_auc": sk.roc_auc_score(truth, score, sample_weight=w),
        "average_precision": sk.average_precision_score(truth, score, sample_weight=w),
    }


def of_both_tasks(truth, pred, score, w):
    return {
        "accuracy": sk.accuracy_score(truth, pred, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, pred, sample_weight=w),
        "mcc": sk.matthews_corrcoef(truth, pred, sample_weight=w),
        "kappa": sk.cohen_kappa_score(truth, pred, sample_weight=w),
        "log_loss": sk.log_loss(truth, score, sample_weight=w),
        "brier": sk.brier_score_loss(truth, score, sample_weight=w),
    }


def ece(outcome, score, w):
    bins = sum(score >= edge / 10 for edge in range(1, 10))
    return np.abs(np.bincount(bins, w * (outcome - score))).sum() / w.sum()


def binary_oracle(truth, score, w):
    pred = score >= 0.4
    found = of_one_class(truth, pred, score, w) | of_both_tasks(truth, pred, score, w)
    (_, fp), (fn, tp) = sk.confusion_matrix(truth, pred, sample_weight=w) / w.sum()
    fpr, tpr, _ = sk.roc_curve(truth, score, sample_weight=w)
    fit = LogisticRegression(C=1e300, solver="newton-cholesky", tol=1e-13)
    uncertain = (score > 0) & (score < 1)
    fit.fit(logit(score[uncertain])[:, np.newaxis], truth[uncertain], w[uncertain])
    return found | {
        "expected_cost": 2 * fp + 7 * fn,
        "net_benefit": tp - fp * 0.4 / 0.6,
        "gini": 2 * found["roc_auc"] - 1,
        "ks": np.abs(tpr - fpr).max(),
        "ece": ece(truth, score, w),
        "observed_expected": (w @ truth) / (w @ score),
        "calibration_slope": fit.coef_[0, 0],
    }


def multiclass_oracle(truth, score, w):
    pred, classes = score.argmax(axis=1), score.shape[1]
    members = np.eye(classes)[truth]
    found = of_both_tasks(truth, pred, score, w) | {"ece": ece(pred == truth, score.max(axis=1), w)}
    for how in ("micro", "macro", "weighted"):
        given = {"average": how, "sample_weight": w}
        for beta in BETAS:
            precision, recall, f, _ = sk.precision_recall_fscore_support(truth, pred, beta=beta, **given)
            found |= {f"precision_{how}": precision, f"recall_{how}": recall, f"f{beta}_{how}": f}
        found[f"roc_auc_{how}"] = sk.roc_auc_score(members, score, **given)
        found[f"average_precision_{how}"] = sk.average_precision_score(members, score, **given)
    for k in (2, 3, 5):
        if k < classes:
            found[f"top_{k}_accuracy"] = sk.top_k_accuracy_score(truth, score, k=k, sample_weight=w)
    return found


def assert_agree(metrics, expected):
    assert {key: one.value for key, one in metrics.items()} == pytest.approx(expected, abs=1e-9, rel=0)


def parts_of(model, data):
    """The whole, each slice and each period, with a mask of its rows."""
    assert [group.name for group in model.slices + model.periods] == ["group=a", "group=b", "2024-03-01", "2024-03-02"]
    yield model, slice(None)
    yield from ((group, data["group"] == group.where["group"]) for group in model.slices)
    yield from ((group, data["day"] == group.name) for group in model.periods)


def weighted_or_not(data, weight):
    return data if weight else data | {"w": np.ones(len(data["w"]))}


@pytest.mark.parametrize(("seed", "weight"), [(0, None), (1, None), (2, "w"), (3, "w")])
def test_binary_whole_slices_and_periods(seed, weight):
    data = weighted_or_not(awkward(2, seed), weight)
    options = {"threshold": 0.4, "beta": 3, "cost_fp": 2, "cost_fn": 7, "slice": "group", "time": "day"}
    model = evaluated(data, weight=weight, **options).model
    assert set(model.metrics) == {one.key for one in catalogue("binary", BETAS)} - BY_PURPOSE - OF_A_USE
    for part, chosen in parts_of(model, data):
        rows = rows_of(data, chosen)
        assert_agree(part.metrics, binary_oracle(rows["y_true"], rows["y_score"], rows["w"]))
        matrix = sk.confusion_matrix(rows["y_true"], rows["y_score"] >= 0.4, sample_weight=rows["w"])
        assert np.array(part.confusion) == pytest.approx(matrix)


def test_the_negative_class_has_its_own_figures():
    data = awkward(2, 4)
    negative = evaluated(data, weight="w", beta=3).model.per_class[0]
    expected = of_one_class(data["y_true"] == 0, data["y_score"] < 0.5, -data["y_score"], data["w"])
    del expected["average_precision"]
    assert_agree(negative.metrics, expected)


@pytest.mark.parametrize(("classes", "seed", "weight"), [(3, 0, "w"), (4, 1, None), (6, 2, "w")])
def test_multiclass_whole_and_each_class(classes, seed, weight):
    data = weighted_or_not(awkward(classes, seed), weight)
    truth, score, w = data["y_true"], data["y_score"], data["w"]
    model = evaluated(data, weight=weight, beta=3).model
    pairs = [(label, np.isin(truth, (label, rival))) for label, rival in permutations(range(classes), 2)]
    ovo = np.mean([sk.roc_auc_score(truth[at] == one, score[at, one], sample_weight=w[at]) for one, at in pairs])
    assert_agree(model.metrics, multiclass_oracle(truth, score, w) | {"roc_auc_ovo": ovo})
    if not weight:  # scikit-learn's own takes no weights.
        assert ovo == pytest.approx(sk.roc_auc_score(truth, score, multi_class="ovo"), abs=1e-12)
    if classes > 5:
        assert set(model.metrics) == {one.key for one in catalogue("multiclass", BETAS)} - OF_A_USE - {"expected_cost"}
    for label, one in enumerate(model.per_class):
        assert_agree(one.metrics, of_one_class(truth == label, score.argmax(axis=1) == label, score[:, label], w))
        assert one.support == pytest.approx(w[truth == label].sum())


def test_multiclass_slices_and_periods():
    data = awkward(3, 5)
    for part, chosen in list(parts_of(evaluated(data, weight="w", beta=3, slice="group", time="day").model, data))[1:]:
        rows = rows_of(data, chosen)
        assert_agree(part.metrics, multiclass_oracle(rows["y_true"], rows["y_score"], rows["w"]))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_classes_that_are_only_true_or_only_predicted_count_as_zero():
    random = np.random.default_rng(0)
    truth, pred, w = random.integers(0, 4, 60), random.integers(1, 6, 60), random.random(60)
    metrics = evaluated({"y_true": truth, "y_pred": pred, "w": w}, weight="w").model.metrics
    for how in ("micro", "macro", "weighted"):
        expected = sk.precision_recall_fscore_support(truth, pred, average=how, sample_weight=w, zero_division=0)
        assert [metrics[f"{key}_{how}"].value for key in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    assert metrics["balanced_accuracy"].value == pytest.approx(sk.balanced_accuracy_score(truth, pred, sample_weight=w))
    assert metrics["mcc"].value == pytest.approx(sk.matthews_corrcoef(truth, pred, sample_weight=w))


def test_the_slope_on_enough_rows_to_start_from_a_rough_fit():
    data = awkward(2, 6, rows=20_000)
    data["y_score"] = (data["y_score"] + np.random.default_rng(0).random(20_000) / 50) ** 2 / 1.05
    fit = LogisticRegression(C=1e300, solver="newton-cholesky", tol=1e-13)
    fit.fit(logit(data["y_score"])[:, np.newaxis], data["y_true"])
    assert evaluated(data).model.metrics["calibration_slope"].value == pytest.approx(fit.coef_[0, 0], abs=1e-9)
