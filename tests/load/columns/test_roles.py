"""Which column gets which role, and which class each score belongs to."""

import json

import numpy as np
import pyarrow as pa
import pytest

from tests.helpers import result_of, values
from tests.load.layouts import LAYOUTS, OTHER, YES_PRED, YES_TRUTH
from tests.load.support import PRED, ROWS, SCORES, TABLE, TRUTH, read, refusal, says, write_parts

THREE = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.2, 0.3, 0.5], [0.5, 0.1, 0.4]]


def columns(names, matrix=THREE):
    return dict(zip(names, np.transpose(matrix), strict=True))


@pytest.mark.parametrize("tool", LAYOUTS)
def test_exporters_need_no_options(tool):
    found = read(LAYOUTS[tool])
    assert found.scores == SCORES
    assert (found.truth, found.pred) in [(TRUTH, PRED), (YES_TRUTH, YES_PRED)]
    assert found.classes in (["0", "1"], ["no", "yes"])


@pytest.mark.parametrize(
    "pattern",
    [
        "p_{}",
        "Prob {}",
        "proba_{}",
        ".pred_{}",
        "prob.{}",
        "prediction_{}",
        "confidence({})",
        "P (y={})",
        "{}",
        'Scored Probabilities for Class "{}"',
    ],
)
def test_scores_bind_by_name_and_never_by_position(pattern):
    scores = columns([pattern.format(label) for label in ("cat", "F", "sea lion")])
    found = read({**scores, "y": ["cat", "F", "sea lion", "F"]})
    assert found.classes == ["cat", "F", "sea lion"]
    assert found.scores == THREE
    assert read({**dict(reversed(scores.items())), "y": found.truth}).scores == THREE


@pytest.mark.parametrize("labels", [("-1", "1"), ("<=50K", ">50K"), ("A", "a")])
def test_classes_that_differ_only_a_little(labels):
    low, high = labels
    data = {"y": [labels[int(x)] for x in TRUTH], f"p_{high}": SCORES, f"p_{low}": OTHER}
    assert read(data, positive=high).scores == SCORES
    assert read(data, positive=low).scores == OTHER


@pytest.mark.parametrize(
    "names",
    [("prob_a", "prob_b", "prob_s"), ("p_red", "p_rob", "p_x"), ("pred_proba_a", "pred_proba_b", "pred_proba_c")],
)
def test_a_prefix_and_a_class_may_spell_another_name(names):
    classes = [name.rpartition("_")[2] for name in names]
    assert read({"y": [*classes, classes[0]], **columns(names)}).scores == THREE


def test_a_scored_class_that_never_occurs():
    found = read({"y": list("abab"), **columns(["p_a", "p_b", "p_c"]), "pred": list("abba")})
    assert (found.classes, found.scores) == (["a", "b", "c"], THREE)


class TestWhatIsNoScore:
    @pytest.mark.parametrize(
        "extra",
        [
            {"p_value": SCORES},
            {"0": [0, 1, 0, 1, 1, 1], "1": TABLE["y_true"]},
            {"0": SCORES, "1": SCORES},
            {"p1": SCORES, "p2": SCORES, "p3": OTHER},
            {"score_1": SCORES, "score_2": SCORES},
            {"score": list("hlhlhl")},
        ],
        ids=["p-value", "one-hot truth", "no sum of 1", "features", "folds", "words"],
    )
    def test_left_alone(self, extra):
        found = read({"y_true": TRUTH, "y_pred": PRED, **extra})
        assert found.rows == (TRUTH, PRED, [])
        assert [one.column for one in found.reading.discovered] == list(extra)

    @pytest.mark.parametrize("name", ["y_score", "p_1", "prediction"])
    @pytest.mark.parametrize("pattern", ["score({})", "({})"])
    def test_garbled_scores_are_not_dropped_in_silence(self, name, pattern):
        data = {"y_true": TRUTH, name: [pattern.format(score) for score in SCORES]}
        data |= {} if name == "prediction" else {"y_pred": PRED}
        assert says(refusal(data), repr(name), pattern.format(0.12 if name == "prediction" else 0.91))

    def test_whole_number_scores_are_not_many_classes(self):
        data = {"y_true": [0, 1] * 50, "prediction": range(100)}
        assert says(refusal(data), "'prediction'", "100 different numbers", "--score")
        assert read(data, score="prediction").scores == list(range(100))


class TestNaming:
    def test_names_match_loosely(self):
        data = {"Has Cancer": TRUTH, "RISK-2": SCORES}
        assert read(data, truth="has_cancer", score="risk 2").scores == SCORES

    def test_an_unknown_name(self):
        assert says(refusal(TABLE, truth="y_ture"), "'y_ture'", "--truth", "Did you mean 'y_true'")

    def test_naming_one_answer_leaves_the_other_out(self):
        assert read(TABLE, pred="y_pred").rows == (TRUTH, PRED, [])
        assert read({**TABLE, "y_pred": TRUTH}, score="y_score").pred == PRED
        assert read(TABLE, truth="y_true").rows == ROWS

    @pytest.mark.parametrize(
        ("twin", "like", "option"),
        [("label", "y_true", "--truth"), ("prediction", "y_pred", "--pred"), ("prob", "y_score", "--score")],
    )
    def test_two_candidates(self, twin, like, option):
        assert says(refusal({**TABLE, twin: TABLE[like]}), repr(twin), repr(like), option)

    def test_values_rule_a_candidate_out(self):
        data = {"y": np.linspace(0.01, 0.99, 30), "label": TRUTH * 5, "pred": PRED * 5}
        assert read(data).truth == TRUTH * 5

    def test_class_and_column(self):
        data = {"y": ["a=1", "b"], "P (y=b)": [0.2, 0.7], "first": [0.8, 0.3]}
        assert read(data, score="a=1=first").scores == [0.8, 0.3]
        assert read(data, score="b=P (y=b)").scores == [0.2, 0.7]
        assert says(refusal(data, score="c=first"), "'c'", "'a=1', 'b'")

    def test_scores_that_name_no_class(self):
        data = {"y": list("abca"), **columns(["p_x", "p_y", "p_z"])}
        assert "--score CLASS=COL" in refusal(data)
        assert read(data, score={"c": "p_z", "a": "p_x", "b": "p_y"}).scores == THREE

    def test_a_class_with_no_score(self):
        assert "none for 'd'" in refusal({"y": list("abcd"), **columns(["p_a", "p_b", "p_c"])})

    def test_one_column_in_two_roles(self):
        assert "both the truth" in refusal(TABLE, truth="y_true", pred="y_true")

    def test_no_answers(self):
        assert says(refusal({"y_true": TRUTH, "guess": PRED}), "'guess'", "--pred or --score")


class TestTruthByElimination:
    def test_the_one_column_that_holds_the_classes(self):
        found = read({"age": range(6), "sex": list("mfmfmf"), "ill": TRUTH, "y_pred": PRED})
        assert found.truth == TRUTH
        assert found.reading.choice("truth").why == "elimination"

    def test_embeddings_are_passed_over(self):
        embeddings = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((6, 4)))
        assert read({"embedding": embeddings, "ill": TRUTH, "y_pred": PRED}).truth == TRUTH

    def test_two_such_columns(self):
        assert says(refusal({"smoker": PRED, "ill": TRUTH, "y_pred": PRED}), "'smoker', 'ill'", "--truth")

    def test_none(self):
        assert says(refusal({"age": range(20, 26), "y_pred": PRED}), "clearly the truth", "--truth")


class TestLists:
    def test_numbered_classes(self):
        scores = np.eye(12)[[10, 2]]
        found = read({"y": [10, 2], "probs": scores})
        assert (found.classes, found.pred) == (list(map(str, range(12))), ["10", "2"])

    def test_stated_order(self):
        found = read({"y": list("cabc"), "probs": THREE}, classes=list("cab"))
        assert (found.scores, found.pred) == (THREE, list("cabc"))

    def test_sorted_order_must_agree_with_the_prediction(self):
        assert read({"y": list("abca"), "pred": list("abca"), "probs": THREE}).scores == THREE
        assert "--class" in refusal({"y": list("abca"), "pred": list("cabc"), "probs": THREE})
        assert "--class" in refusal({"y": list("abca"), "probs": THREE})

    def test_classes_from_1_are_not_read_as_from_0(self):
        scores = [THREE[0], THREE[1]]
        assert "--class" in refusal({"y": [1, 2], "pred": [1, 2], "probs": scores})
        assert read({"y": [1, 2], "pred": [1, 2], "probs": THREE[1:3]}).classes == ["0", "1", "2"]

    @pytest.mark.parametrize("spell", [str, lambda row: str(np.array(row)), lambda row: str(row).replace(" ", "")])
    def test_lists_as_text(self, spell):
        found = read({"y": [0, 1, 2, 0, 1, 1], "probs": [*map(spell, THREE), "", "NA"]})
        assert (found.scores, found.excluded) == (THREE, {"missing_score": 2})

    def test_gaps(self):
        found = read({"y": [1, 1, 0, 1, 2, 0], "probs": [None, [None, 0.5, 0.5], *THREE]})
        assert (found.scores, found.excluded) == (THREE, {"missing_score": 2})

    def test_one_score_in_a_list(self):
        wrapped = [[score] for score in SCORES]
        result = result_of({**TABLE, "y_score": wrapped, "old": wrapped}, compare="old")
        assert values(result, 0)["roc_auc"] == values(result, 1)["roc_auc"] == 0.75

    def test_ragged(self):
        assert says(refusal({"y": [0, 1, 2], "probs": [*THREE[:2], [0.5, 0.5]]}), "row 3", "'probs'", "Expected 3")


def dense(values):
    return {"type": 1, "size": None, "indices": None, "values": values}


def sparse(indices, values):
    return {"type": 0, "size": 3, "indices": indices, "values": values}


class TestSparkVectors:
    TYPE = pa.struct({"type": "i1", "size": "i4", "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())})

    def folder(self, path, vectors):
        table = pa.table({"label": [0.0, 2.0, 1.0, 1.0], "probability": pa.array(vectors, self.TYPE)})
        return write_parts(path, {"part-0.parquet": table})

    def test_dense_and_sparse_in_one_column(self, tmp_path):
        found = read(self.folder(tmp_path, [dense(THREE[0]), sparse([0, 2], [0.1, 0.9]), None, sparse([1], [1.0])]))
        assert found.scores == [THREE[0], [0.1, 0, 0.9], [0, 1, 0]]
        assert found.excluded == {"missing_score": 1}

    @pytest.mark.parametrize("broken", [sparse([3], [1.0]), sparse([-1], [1.0]), sparse([0, 1], [1.0])])
    def test_broken_indices(self, tmp_path, broken):
        message = refusal(self.folder(tmp_path, [dense(THREE[0]), broken, None, None]))
        assert says(message, "row 2", "'probability'", "sparse vector")

    def test_as_spark_writes_json(self, file):
        rows = [{"label": n % 3, "probability": {"type": 1, "values": row}} for n, row in enumerate(THREE)]
        assert read(file("\n".join(map(json.dumps, rows)), "p.json")).scores == THREE
