"""Families of classes, and the lead metric in the verdict."""

import json

import jsonschema
import numpy as np
import pytest

from tests.helpers import ROOT, multiclass, result_of
from tests.tasks.support import grades, tags, text_of


def confused(classes, within, seed, rows=4000):
    """A third of the answers are drawn at random: this share of them among the classes with the same last digit."""
    random = np.random.default_rng(seed)
    shares = np.geomspace(4, 1, classes)
    truth, anywhere = random.choice(classes, (2, rows), p=shares / shares.sum())
    wrong = np.where(
        random.random(rows) < within, truth % 10 + 10 * random.integers(classes // 10, size=rows), anywhere
    )
    return {"y_true": truth, "y_pred": np.where(random.random(rows) < 1 / 3, wrong, truth)}


def test_planted_families_are_named_and_order_the_matrix(tmp_path):
    data = confused(40, 0.8, 0)
    families = result_of(data)["families"]
    assert sorted(one["classes"] for one in families) == [
        [str(at + ten) for ten in (0, 10, 20, 30)] for at in range(10)
    ]
    wrong = data["y_true"] != data["y_pred"]
    within = ((data["y_true"] - data["y_pred"]) % 10 == 0)[wrong].mean()
    assert sum(one["share_of_errors"] for one in families) == pytest.approx(within)
    text = text_of(data, tmp_path)
    assert "20 of the 40 classes, family by family" in text and f"#2 “{families[0]['classes'][1]}”" in text
    assert result_of(data | {"w": np.full(4000, 0.01)}, weight="w")["families"][0]["classes"] == families[0]["classes"]


@pytest.mark.parametrize("classes", [10, 40, 200])
def test_errors_at_random_make_no_family(classes):
    assert "families" not in result_of(confused(classes, 0, classes))


@pytest.mark.parametrize("rows", [60, 3000])
@pytest.mark.parametrize(("key", "name"), [("top_3_accuracy", "top-3 accuracy"), ("log_loss", "log loss")])
def test_the_verdict_gives_the_lead_metric_even_after_a_warning(rows, key, name):
    result = result_of(multiclass(rows, 12), metric=key, classes=range(12))
    assert (result["verdict"]["led_by"] == "too_little_data") == (rows == 60)
    shown = float(result["verdict"]["text"].partition(f"; {name} is ")[2].split()[0])
    assert shown == pytest.approx(result["models"][0]["metrics"][key]["value"], abs=0.05) and "&lt;" not in str(result)


def test_the_new_fields_fit_the_schema():
    schema = json.loads((ROOT / "docs/result.schema.json").read_text())
    (truth, scores), (stars, said, _) = tags(), grades()
    for field, result in (
        ("families", result_of(confused(40, 0.8, 0))),
        ("grades", result_of({"y_true": stars, "y_pred": said}, task="ordinal")),
        ("label_sets", result_of({"y_true": truth, "y_score": scores})),
    ):
        jsonschema.validate(result, schema | {"required": [field]})
