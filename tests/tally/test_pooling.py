"""The table behind the micro averages, where the negatives are too many to copy."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from reportgen.tally import score_tables
from tests.helpers import multiclass, result_of


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("digits", "kind"), [(2, np.float64), (15, np.float64), (3, np.float32)])
def test_micro_areas_are_scikit_learns(monkeypatch, digits, kind, weighted):
    data = multiclass(400, 6)
    data |= {"y_score": data["y_score"].round(digits).astype(kind), "w": np.random.default_rng(0).lognormal(size=400)}
    options = {"weight": "w"} if weighted else {"ignore": "w"}
    copied = result_of(data, **options)["models"][0]["metrics"]
    monkeypatch.setattr(score_tables, "POOLED_AT_ONCE", 800)
    counted = result_of(data, **options)["models"][0]["metrics"]
    truth, weights = np.eye(6)[data["y_true"]], data["w"] if weighted else None
    for key, oracle in (("roc_auc_micro", roc_auc_score), ("average_precision_micro", average_precision_score)):
        expected = oracle(truth, data["y_score"], average="micro", sample_weight=weights)
        assert counted[key]["value"] == pytest.approx(expected, abs=1e-12)
        assert counted[key] == pytest.approx(copied[key], abs=1e-3)
