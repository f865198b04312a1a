"""A finished tally is a value."""

from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from reportgen.rows import Answers, Rows
from reportgen.tally.counting import count_rows
from reportgen.tally.tally import Detail
from reportgen.task import Task

DETAIL = Detail(Task.of(["no", "yes"]), probabilities=True)
ROWS = Rows(np.array([0, 1, 1]), (Answers(None, np.array([0.2, 0.9, 0.4])),))


def test_a_finished_tally_is_frozen_and_its_accumulator_refuses_more_rows():
    running = count_rows(ROWS, DETAIL)
    running.merge(count_rows(ROWS, DETAIL))
    tally = running.finish()
    with pytest.raises(AttributeError):
        running.merge(count_rows(ROWS, DETAIL))
    with pytest.raises(FrozenInstanceError):
        tally.cases = None
    assert (tally.rows, tally.tables[1].positives.scores.tolist()) == (6, [0.4, 0.4, 0.9, 0.9])
