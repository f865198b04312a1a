"""The JSON: its published schema, its size inside a page, and what version 1 promised."""

import copy
import json
import re
import tomllib

import jsonschema
import pytest

import reportgen
from reportgen.archive.document import LARGEST_EMBEDDED, for_the_page
from reportgen.options import checked
from tests.commands import outcomes
from tests.helpers import ROOT, binary, counted, multiclass, result_of

SCHEMA = json.loads((ROOT / "docs" / "result.schema.json").read_text())
FIXTURES = ROOT / "tests" / "fixtures"


def closed(schema):
    """The schema allows new fields. Here they fail, so that none goes out undescribed."""
    if not isinstance(schema, dict):
        return schema
    described = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | described


def validate(document):
    jsonschema.Draft202012Validator(closed(SCHEMA)).validate(json.loads(json.dumps(document, allow_nan=False)))


def paths(value, path=""):
    """Every field's place, with all the items of a list alike."""
    if isinstance(value, dict):
        return {path}.union(*(paths(item, f"{path}/{key}") for key, item in value.items()))
    return {path}.union(*(paths(item, f"{path}/*") for item in value)) if isinstance(value, list) else {path}


@pytest.fixture(scope="module")
def review():
    return result_of(FIXTURES / "v1_predictions.csv", config=FIXTURES / "v1_reportgen.toml")


def test_the_schema_is_one_and_rejects_a_wrong_result(review):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    wrong = copy.deepcopy(review)
    wrong["models"][0]["metrics"]["recall"]["value"] = None
    with pytest.raises(jsonschema.ValidationError):
        validate(wrong)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (binary(), {"min_recall": 0.8}),
        (binary(), {"min_precision": 1, "min_recall": 1}),
        (multiclass(), {}),
        (outcomes(0, 0, 0, 5), {"require": "recall[*] > 0"}),
        ({"y_true": [0, 1, 1, 0], "y_score": [-2.0, 3.0, 0.5, 1.0]}, {}),
        (counted({(label, label // 2): 2 for label in range(101)}), {"count": "n"}),
    ],
    ids=["binary", "infeasible", "multiclass", "one class", "margins", "101 classes"],
)
def test_results_fit_the_schema(data, options):
    validate(result_of(data, **options))


def test_a_full_review_fits_the_schema(review):
    first = review["models"][0]
    assert all(review[name] for name in ("comparisons", "previous", "findings", "requirements"))
    assert all(first[name] for name in ("slices", "periods", "recommended"))
    validate(review)


def test_the_version_1_configuration_still_gives_every_field_and_figure(review):
    old = json.loads((FIXTURES / "v1_report.json").read_text())
    assert paths(old) <= paths(review)
    assert review["models"][0]["confusion"] == old["models"][0]["confusion"]
    assert [one["status"] for one in review["requirements"]] == ["pass"] * 4


def test_every_version_1_option_is_still_taken():
    switched_on = re.sub(r"(?m)^# (?=\w+ = )", "", (FIXTURES / "v1_reportgen.toml").read_text())
    options = tomllib.loads(switched_on)
    assert len(options) == 44
    assert len(checked(options).keys() - {"own_thresholds"}) == 44


def test_version_1_reports_open_whole(review):
    old = json.loads((FIXTURES / "v1_report.json").read_text())
    jsonschema.validate(old, SCHEMA)
    values = {key: one["value"] for key, one in old["models"][0]["metrics"].items()}
    assert [one["name"] for one in review["previous"]] == ["v1_report.json", "v1_report.html", "v1_report.pdf"]
    for previous in review["previous"]:
        assert {key: one["value"] for key, one in previous["metrics"].items()} == values
        assert all(abs(one["change"]) < 1e-9 for one in previous["metrics"].values())
    assert not {"previous_differs", "data_shifted"} & {one["code"] for one in review["findings"]}


def swollen(review, field, times, model=0):
    document = copy.deepcopy(review)
    (document if model is None else document["models"][model])[field] *= times
    return document


def embedded(document):
    text = for_the_page(document)
    assert len(text.encode()) <= LARGEST_EMBEDDED and "<" not in text
    return json.loads(text)


def test_a_page_gives_up_no_more_of_its_json_than_it_must(review):
    assert embedded(review) == review
    others_cut = embedded(swollen(review, "slices", 200, model=1))
    assert others_cut["abridged"] and others_cut["models"][0] == review["models"][0]
    slices_cut = embedded(swollen(review, "slices", 200))
    assert slices_cut["models"][0]["periods"] == review["models"][0]["periods"]
    validate(slices_cut)


@pytest.mark.parametrize(("field", "model"), [("periods", 0), ("per_class", 0), ("models", None), ("previous", None)])
def test_whatever_grows_an_abridged_page_is_still_a_baseline(review, tmp_path, field, model):
    abridged = embedded(swollen(review, field, 300 if field != "models" else 60, model))
    validate(abridged)
    (tmp_path / "old.json").write_text(json.dumps(abridged))
    previous = result_of(FIXTURES / "v1_predictions.csv", previous=tmp_path / "old.json")["previous"][0]
    assert previous["metrics"]["roc_auc"]["change"] == 0


def test_a_page_with_no_room_for_its_classes_says_which_report_to_use(review, tmp_path):
    abridged = embedded(review | {"classes": [f"<猫{label:030}" for label in range(25_000)]})
    (tmp_path / "old.json").write_text(json.dumps(abridged))
    with pytest.raises(reportgen.InputError, match=re.escape(".json or .pdf")):
        reportgen.evaluate(outcomes(), previous=tmp_path / "old.json")
