"""Classes, the positive class, missing values and the kind of score."""

import numpy as np
import pytest

from tests.helpers import binary, codes, result_of, values
from tests.load.layouts import CONFIDENCE, MARGINS, OTHER
from tests.load.support import CSV, PRED, SCORES, TABLE, TRUTH, read, refusal, says


def labels(truth, pred):
    return {"y_true": truth.split("|"), "y_pred": pred.split("|")}


def named(column, low, high):
    return [(low, high)[int(label)] for label in column]


@pytest.mark.parametrize(
    ("truth", "pred", "classes"),
    [
        ("1|0", "1.0|0.00", ["0", "1"]),
        ("1|0", "1.000000000000000000e+00|0.000000000000000000e+00", ["0", "1"]),
        ("TRUE|false", "true|False", ["False", "True"]),
        ("1|0", "TRUE|FALSE", ["0", "1"]),
        ("Cat|Dog", "cat|dog", ["Cat", "Dog"]),
        (" café|thé\xa0", "cafe\u0301|thé", ["café", "thé"]),
        ("7|007|1.10|1.1", "7|007|1.10|1.1", ["1.1", "1.10", "007", "7"]),
        ("None|NA|mild", "None|NA|mild", ["mild", "NA", "None"]),
        ("a|A|b", "a|A|b", ["A", "a", "b"]),
        ("c10|c2|c1", "c10|c2|c1", ["c1", "c2", "c10"]),
        ("9007199254740993|9007199254740992",) * 2 + (["9007199254740992", "9007199254740993"],),
        ("1" * 5000 + "|a",) * 2 + (["1" * 5000, "a"],),
    ],
    ids=lambda value: str(value)[:20],
)
def test_spellings(truth, pred, classes):
    found = read(labels(truth, pred))
    assert found.classes == classes
    assert found.truth == found.pred
    assert found.excluded == {}


def test_two_cases_in_one_column_are_reported():
    assert "labels_differ_by_case" in codes(result_of(labels("a|A|b", "a|a|b")))


@pytest.mark.parametrize(
    ("data", "options", "parts"),
    [
        (labels("cat|dog", "0|1"), {}, ["share no label", "'cat', 'dog'", "'0', '1'"]),
        (labels("a|y_true|b", "a|y_pred|b"), {}, ["row 2", "header is repeated"]),
        (labels("a|b|c", "a|b|b"), {"classes": ["a", "b"]}, ["row 3", "'y_true'", "'c'", "--class"]),
        (labels("|", "a|b"), {}, ["'y_true' is missing on every row"]),
        (labels("a|", "|a"), {}, ["no rows left"]),
        ({"y_true": np.arange(30) + 0.5, "y_pred": np.arange(30) + 0.25}, {}, ["regression"]),
        ({"y_true": range(60), "y_pred": [0, 1] * 30}, {}, ["as an id does", "--truth"]),
    ],
)
def test_refused_labels(data, options, parts):
    assert says(refusal(data, **options), *parts)


def test_stated_classes_set_the_order_and_may_be_absent():
    assert read(labels("low|high", "low|low"), classes=["low", "mid", "high"]).classes == ["low", "mid", "high"]


class TestRowOfTotals:
    def test_summed_labels_are_no_class(self, file):
        header, body = CSV.split("\n", 1)
        assert says(refusal(file(f"{header}\n{body * 3}6,9,9.63\n")), "line 20", "'6'", "row of totals")

    def test_a_rare_top_class_is_no_total(self):
        assert read(labels("0|1|1|2", "0|1|1|2")).classes == ["0", "1", "2"]

    def test_summed_scores_do_not_turn_probabilities_into_margins(self, file):
        found = read(file(CSV + "Total,,3.21\n"))
        assert (found.reading.score_kind, found.scores) == ("probability", SCORES)
        assert (found.classes, found.excluded) == (["0", "1"], {"missing_prediction": 1})


class TestMissing:
    @pytest.mark.parametrize("word", ["", "NA", "NaN", "null", "n/a", "?", "#N/A"])
    def test_each_row_is_counted_once(self, file, word):
        found = read(file(CSV + f"{word},{word},0.5\n1,{word},{word}\n1,1,{word}\n1,1, {word} \n"))
        assert found.scores == SCORES
        assert found.excluded == {"missing_truth": 1, "missing_prediction": 1, "missing_score": 2}

    def test_among_words_in_one_column_only(self):
        data = labels("EU|NA|AS", "EU|AS|AS")
        assert read(data).excluded == {"missing_truth": 1}
        assert read(data).reading.missing_words == ("NA",)
        assert read(data, classes=["EU", "NA", "AS"]).truth == ["EU", "NA", "AS"]

    def test_stated_words_and_codes(self, file):
        found = read(file(CSV + "-1,1,0.5\n1,1,-1.0\n1,1,Skipped\n"), missing=["-1", "skipped"])
        assert (found.scores, found.reading.score_kind) == (SCORES, "probability")
        assert found.excluded == {"missing_truth": 1, "missing_score": 2}

    def test_infinity_may_be_named_as_missing(self, file):
        assert read(file(CSV + "1,1,Inf\n"), missing="Inf").excluded == {"missing_score": 1}

    def test_a_class_on_excluded_rows_only_is_no_class(self, file):
        assert read(file(CSV + "2,2,\n")).classes == ["0", "1"]

    def test_a_gap_in_an_unused_score_costs_no_class(self):
        found = read({**labels("a|b|c|d", "a|b|c|d"), "score": [0.5, 0.5, 0.5, None]})
        assert (found.truth, found.excluded) == (list("abcd"), {})

    def test_a_gap_in_an_unused_prediction_costs_no_row(self, file):
        assert read(file(CSV + "1,,0.5\n"), threshold=0.3).truth == [*TRUTH, "1"]
        assert "3 classes" in refusal(file(CSV + "2,,0.5\n"), threshold=0.3, score_kind="probability")


class TestPositiveClass:
    @pytest.mark.parametrize(
        "pair", [("0", "1"), ("-1", "1"), ("False", "True"), ("NO", "YES"), ("negative", "positive")]
    )
    def test_conventional_even_when_commoner(self, pair):
        found = read({"y": named(TRUTH, *reversed(pair)), "score": SCORES})
        assert (found.classes, found.reading.positive_why, found.scores) == (list(pair), "convention", SCORES)

    def test_named_by_the_score(self):
        found = read({"y": TRUTH, "p_0": OTHER})
        assert (found.classes, found.scores) == (["1", "0"], OTHER)
        assert read({"y": TRUTH, "p_0": OTHER}, positive=1).scores == SCORES

    @pytest.mark.parametrize("pair", [("ham", "spam"), ("spam", "ham")])
    def test_the_prediction_that_a_lone_score_rises_with(self, pair):
        found = read({"y": named(TRUTH, *reversed(pair)), "pred": named(PRED, *pair), "score": SCORES})
        assert (found.classes, found.reading.positive_why) == (list(pair), "rises")

    def test_the_rarer_or_else_the_later(self):
        assert read(labels("a|b|b", "a|a|b")).classes == ["b", "a"]
        assert read(labels("b|a", "a|a")).classes == ["a", "b"]
        assert read({**labels("a|b|b", "a|a|b"), "n": [5, 1, 1]}, count="n").classes == ["a", "b"]
        assert "positive_assumed" in codes(result_of(labels("a|b|b", "a|a|b")))

    def test_nothing_tells(self):
        data = {"y": named(TRUTH, "ham", "spam"), "score": SCORES}
        assert "--positive" in refusal(data)
        assert read(data, positive="Spam").classes == ["ham", "spam"]

    def test_against_the_convention(self):
        assert says(refusal(TABLE, positive=0), "'y_score'", "--score 1=y_score")
        assert read(TABLE, positive=0, score="1=y_score").scores == OTHER
        assert read(TABLE, positive=0, score="0=y_score").scores == SCORES

    def test_no_such_class(self):
        assert "Did you mean 'spam'" in refusal(labels("ham|spam", "ham|ham"), positive="spm")
        assert "for two classes" in refusal(labels("a|b|c", "a|b|c"), positive="a")

    def test_one_label_implies_its_partner(self):
        assert read(labels("No|No", "No|No")).classes == ["No", "Yes"]
        assert read(labels("1|1", "0|0")).classes == ["0", "1"]


class TestScoreKind:
    @pytest.mark.parametrize(("top", "kind"), [(1, "probability"), (1.0005, "probability"), (1.01, "margin")])
    def test_by_range(self, top, kind):
        assert read({**TABLE, "y_score": [top, *SCORES[1:]]}).reading.score_kind == kind

    def test_a_margin_decides_nothing_without_a_threshold(self):
        assert read({"y": TRUTH, "score": MARGINS}).pred == []
        assert read({"y": TRUTH, "score": MARGINS}, threshold=0).pred == PRED

    def test_a_stated_probability_out_of_range(self):
        message = refusal({**TABLE, "y_score": [0.5, 1.5, 0, 0, 0, 0]}, score_kind="probability")
        assert says(message, "row 2", "'1.5'", "--score-kind margin")

    def test_the_prediction_column_is_kept_unless_a_threshold_is_stated(self):
        assert read({**TABLE, "y_pred": TRUTH}).pred == TRUTH
        assert read({**TABLE, "y_pred": TRUTH}, threshold=0.86).pred == list("100010")

    def test_possible_confidences(self):
        data = {"y": TRUTH * 4, "pred": PRED * 4, "score": CONFIDENCE * 4}
        assert "--score-kind confidence" in refusal(data)
        assert read(data, score_kind="confidence").scores == SCORES * 4
        assert read(data, score_kind="probability").scores == CONFIDENCE * 4
        assert "needs one score column and the predicted labels" in refusal(
            data, score="score", score_kind="confidence"
        )

    def test_high_scores_that_separate_the_predictions_are_probabilities(self):
        high = [round(0.5 + score / 2, 3) for score in SCORES] * 4
        assert read({"y": TRUTH * 4, "pred": PRED * 4, "score": high}).scores == high

    def test_one_score_for_three_classes(self):
        assert says(refusal({"y": list("abc"), "score": [0.5, 0.6, 0.7]}), "single score", "3 classes")

    @pytest.mark.parametrize("as_list", [False, True])
    def test_two_margins_are_read_as_their_difference(self, as_list):
        shift = np.array([-9, 9, 0, 5, -5, 2])
        logits = np.column_stack([shift, shift + MARGINS])
        scores = {"scores": logits} if as_list else {"score_0": logits[:, 0], "score_1": logits[:, 1]}
        found = read({"y": TRUTH, **scores})
        assert (found.scores, found.pred) == (pytest.approx(MARGINS), PRED)
        assert read({"y": TRUTH, **scores}, positive=0).scores == pytest.approx(np.negative(MARGINS))

    @pytest.mark.parametrize("name", ["logits", "scores"])
    def test_two_logits_on_a_grid(self, monkeypatch, name):
        monkeypatch.setattr("reportgen.tally.scopes.EXACT_ROWS", 10)
        data = binary(2000)
        margin = np.log(data["y_score"] / (1 - data["y_score"]))
        shift = np.random.default_rng(1).normal(100, 5, 2000)
        found = result_of({"y": data["y_true"], name: np.column_stack([shift, shift + margin])})
        assert values(found)["roc_auc"] == pytest.approx(values(result_of(data))["roc_auc"], abs=1e-3)

    def test_two_percentages_keep_their_scale(self):
        data = {"y": TRUTH, "score_0": np.multiply(OTHER, 100), "score_1": np.multiply(SCORES, 100)}
        found = read(data, threshold=50)
        assert (found.scores, found.pred) == ([91, 12, 43, 25, 86, 64], PRED)
