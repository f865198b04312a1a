"""The sample files hold what their descriptions say."""

import pandas as pd
import pytest

from sample_data import make_samples
from tests.helpers import SAMPLES, result_of


def test_iris_confuses_versicolor_and_virginica():
    result = result_of(SAMPLES / "iris.csv")
    assert result["classes"] == ["setosa", "versicolor", "virginica"]
    assert result["models"][0]["confusion"] == [[7, 0, 0], [0, 11, 2], [0, 1, 9]]


def test_breast_cancer_misses_eight_malignant_samples():
    result = result_of(SAMPLES / "breast_cancer.csv", positive="malignant")
    assert result["classes"] == ["benign", "malignant"]
    assert result["models"][0]["confusion"] == [[89, 1], [8, 45]]


def test_the_review_finds_the_planted_fault_and_no_other():
    result = result_of(SAMPLES / "purchases_synthetic.parquet", config=SAMPLES / "purchases.toml")
    warnings = {finding["code"] for finding in result["findings"] if finding["severity"] == "warning"}
    assert warnings == {"weak_slice", "slice_got_worse", "threshold_costly"}
    assert "country=BR, device=android" in [one["name"] for one in result["models"][0]["slices"] if one["flagged"]]


@pytest.mark.parametrize("name", ["iris", "breast_cancer"])
def test_the_script_makes_the_file(name):
    made = getattr(make_samples, name)()
    pd.testing.assert_frame_equal(made, pd.read_csv(SAMPLES / f"{name}.csv"), check_dtype=False, atol=1e-3)


def test_the_tags_have_one_swap_and_one_label_that_needs_its_own_threshold():
    result = result_of(SAMPLES / "tags_synthetic.parquet")
    swap, advice = result["models"][0]["top_errors"][0], result["label_sets"]["thresholds"][0]
    assert (swap["truth"], swap["pred"], advice["class"]) == ("mysql", "sql", "regex")


def test_the_ratings_lean_high():
    result = result_of(SAMPLES / "ratings_synthetic.parquet", task="ordinal")
    assert result["models"][0]["metrics"]["bias"]["low"] > 0 and not result["findings"]
