"""One-hot truths and long tables."""

import numpy as np
import pandas as pd
import pytest

from reportgen import evaluate
from tests.commands import built, command, write_csv
from tests.load.support import agrees, network, read, refusal, said, says

Y, _, P = network()
NAMES = np.array(["cat", "dog", "fox"])
ONE_HOT = pd.DataFrame(np.eye(3, dtype=int)[Y], columns=NAMES).add_prefix("true_")
ONE_HOT = ONE_HOT.join(pd.DataFrame(P, columns=NAMES).add_prefix("prob_")).assign(site="a")


def long_table(rows=150, classes=3):
    truth, _, scores = network(rows, classes)
    ids = np.arange(rows).repeat(classes)
    columns = {"id": ids, "y_true": NAMES[truth][ids], "class": np.tile(NAMES[:classes], rows), "prob": scores.ravel()}
    return pd.DataFrame(columns), truth, scores


LONG = long_table()[0].sample(frac=1, random_state=0)


class TestOneHot:
    def test_columns(self):
        assert agrees(evaluate(ONE_HOT), Y, P) and "one column for each class" in said(evaluate(ONE_HOT))
        assert read(ONE_HOT).reading.unused == ("site",)
        assert agrees(evaluate(ONE_HOT.rename(columns=lambda name: name.replace("true", "is")), truth="is_*"), Y, P)

    def test_only_beside_it_are_numbered_predictions_scores(self):
        truth = {f"y_true_{label}": label == Y for label in range(3)}
        assert agrees(evaluate(truth | {f"y_pred_{label}": P[:, label] for label in range(3)}), Y, P)
        assert read({"y_true": [0, 1], "y_pred": [0, 1], "y_pred_1": [1, 1]}).reading.unused == ("y_pred_1",)

    @pytest.mark.parametrize("written", [list, str, lambda row: str(row.astype(int).tolist())])
    def test_lists(self, written):
        assert agrees(evaluate({"y_true": list(map(written, np.eye(3)[Y])), "y_score": P}), Y, P)

    def test_one_hot_predictions_beside_it_are_labels(self):
        found = read({"y_true": np.eye(3)[[0, 1, 2]], "y_pred": np.eye(3)[[0, 2, 2]]})
        assert found.rows == (["0", "1", "2"], ["0", "2", "2"], [])

    @pytest.mark.parametrize("marks", [[1, 1, 0], [0, 0, 0], [0.5, 0.5, 0]])
    def test_any_other_row_is_refused(self, marks):
        table = ONE_HOT.astype({f"true_{name}": float for name in NAMES})
        table.iloc[120, :3] = marks
        assert says(refusal(table), "row 121", "one-hot")
        assert "not one-hot" in refusal({"y_true": table.iloc[:, :3].to_numpy(), "y_score": P})


class TestLong:
    @pytest.mark.parametrize("classes", [2, 3])
    @pytest.mark.parametrize(
        "names",
        [
            {},
            {"class": "label", "prob": "score"},
            {"class": "variable", "prob": "value"},
            {"class": "prediction"},
            {"class": "animal"},
            {"id": "image"},
        ],
    )
    def test_gives_the_figures_of_the_wide_one(self, names, classes):
        table, truth, scores = long_table(classes=classes)
        found = evaluate(table.sample(frac=1, random_state=0).rename(columns=names))
        assert agrees(found, truth, scores) and "one row for each id" in said(found)

    def test_one_class_after_the_other(self):
        table, truth, scores = long_table(1500)
        assert agrees(evaluate(table.sort_values("class").rename(columns={"class": "pred"})), truth, scores)

    def test_a_truth_that_marks_its_row(self):
        assert agrees(evaluate(LONG.assign(y_true=LONG.y_true == LONG["class"])), Y, P)

    def test_spaces_around_a_label(self):
        padded = {name: LONG[name].mask(LONG.index % 2 == 0, " " + LONG[name]) for name in ("y_true", "class")}
        assert agrees(evaluate(LONG.assign(**padded)), Y, P)

    def test_columns_that_hold_for_a_whole_id_stay(self):
        table = LONG.assign(site=LONG.id % 2, rank=range(len(LONG)), y_pred="cat")
        found = read(table)
        assert [one.column for one in found.reading.discovered] == ["site"] and set(found.pred) == {"cat"}
        assert read(table, slice="site").groups.count("1") == 75

    @pytest.mark.parametrize(
        ("table", "part"),
        [
            (LONG[1:], "lack some"),
            (LONG.assign(**{"class": LONG["class"].mask(LONG.index == 0)}), "lack some"),
            (pd.concat([LONG, LONG[:1]]), "twice"),
            (LONG.assign(y_true=LONG.y_true.mask(LONG.index == 0, NAMES[(Y[0] + 1) % 3])), "differ in 'y_true'"),
        ],
    )
    def test_a_faulty_one_is_refused(self, table, part):
        assert says(refusal(table), "a row for each 'id' and 'class'", part)

    @pytest.mark.parametrize(("name", "truth_varies"), [("epoch", False), ("category", True)])
    def test_a_binary_problem_with_repeated_ids_is_left_alone(self, name, truth_varies):
        random = np.random.default_rng(0)
        truth = random.integers(2, size=300) if truth_varies else random.integers(2, size=100).repeat(3)
        table = {"id": np.arange(100).repeat(3), name: [0, 1, 2] * 100, "y_true": truth, "score": random.random(300)}
        assert read(table).truth == list(map(str, truth))


@pytest.mark.parametrize("table", [ONE_HOT, LONG, LONG.rename(columns={"id": "image"}).assign(y_pred="cat")])
def test_the_configuration_that_init_writes_reads_the_same(table, tmp_path):
    write_csv(tmp_path / "p.csv", table)
    before = built("p.csv", tmp_path)["models"]
    assert command("init p.csv", tmp_path).exit_code == 0
    assert built("p.csv", tmp_path)["models"] == before


@pytest.mark.parametrize("names", [{"id": "image", "class": "class_id"}, {"id": "image", "class": "k"}])
def test_a_long_table_of_two_classes_under_other_names(names):
    truth, _, scores = network(150, 2)
    table = pd.DataFrame({"id": np.arange(150).repeat(2), "y_true": truth.repeat(2), "class": [0, 1] * 150})
    assert agrees(evaluate(table.assign(prob=scores.ravel()).rename(columns=names)), truth, scores)


def test_two_one_hot_arrays_are_labels():
    found = evaluate(np.eye(3)[Y], np.eye(3)[P.argmax(axis=1)]).metrics
    assert found["accuracy"] == pytest.approx((P.argmax(axis=1) == Y).mean()) and "log_loss" not in found


def test_columns_that_were_put_together_are_not_discovered():
    for table in (ONE_HOT, LONG.assign(site="a")):
        assert [one["column"] for one in evaluate(table).to_dict()["discovered"]] == ["site"]
