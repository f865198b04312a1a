"""Answers whose scores are in order of rank."""

import json

import numpy as np
import pandas as pd
import pytest

from reportgen import evaluate
from tests.commands import write_csv
from tests.load.support import agrees, network, refusal, says

NAMES = np.array(["cat", "dog", "fox"])
Y, _, P = network()
ZERO_SHOT = [{"labels": NAMES[np.argsort(-row)].tolist(), "scores": sorted(row.tolist(), reverse=True)} for row in P]


def top(k, scores):
    return [[{"label": NAMES[at], "score": row[at]} for at in np.argsort(-row)[:k]] for row in scores]


@pytest.fixture
def lines(tmp_path):
    def write(truth, answers):
        records = ({"y_true": NAMES[code], **answer} for code, answer in zip(truth, answers, strict=True))
        (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, records)))
        return tmp_path / "p.jsonl"

    return write


@pytest.mark.parametrize("answers", [ZERO_SHOT, top(3, P)])
def test_every_class_in_python_and_under_a_key(answers, lines):
    assert agrees(evaluate(NAMES[Y], answers), Y, P)
    assert agrees(evaluate(lines(Y, [{"prediction": answer} for answer in answers])), Y, P)


def test_zero_shot_lists_beside_the_truth(lines):
    assert agrees(evaluate(lines(Y, ZERO_SHOT)), Y, P)


def test_a_list_of_the_best_answer(lines):
    truth, _, scores = network(classes=2)
    path = lines(truth, [{"prediction": answer} for answer in top(1, scores)])
    assert agrees(evaluate(path), truth, scores)


def test_ranked_lists_in_a_table_are_not_read_by_place(tmp_path):
    table = pd.DataFrame(ZERO_SHOT).assign(y_true=Y)
    for data in (table, write_csv(tmp_path / "p.csv", table)):
        assert says(refusal(data, truth="y_true"), "'labels'", "differs from row to row")
