"""Work in a second process gives what it would have given in this one."""

import json
import os
import signal
import sys

import pytest

from reportgen import background
from tests.commands import write_csv
from tests.helpers import binary, result_of, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_a_library_call_stays_in_its_process():
    assert background.in_second_process(os.getpid)() == os.getpid()


def test_the_command_s_work_runs_in_a_child(monkeypatch):
    monkeypatch.setattr(background, "may_fork", True)
    assert background.in_second_process(os.getppid)() == os.getpid()


def test_the_work_of_a_killed_child_is_done_again(monkeypatch):
    monkeypatch.setattr(background, "may_fork", True)
    parent = os.getpid()

    def work():
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return "done"

    assert background.in_second_process(work)() == "done"


def test_an_error_in_the_child_is_raised_here(monkeypatch):
    monkeypatch.setattr(background, "may_fork", True)
    with pytest.raises(ZeroDivisionError):
        background.in_second_process(lambda: 1 / 0)()


def test_the_command_gives_each_of_three_models_the_slices_and_periods_that_python_does(tmp_path):
    data = binary(600)
    data |= {"older": data["y_score"] ** 2, "oldest": data["y_score"] ** 0.5, "shop": ["a", "b", "c"] * 200}
    path = write_csv(tmp_path / "preds.csv", data | {"day": ["2026-01-05", "2026-01-06"] * 300})
    done = run(
        "build", path, "--compare=older", "--compare=oldest", "--slice=shop", "--time=day", "-o", "-", cwd=tmp_path
    )
    models = json.loads(done.stdout)["models"]
    assert [(len(model["slices"]), len(model["periods"])) for model in models] == [(3, 2)] * 3
    assert models == result_of(path, compare=["older", "oldest"], slice="shop", time="day")["models"]
