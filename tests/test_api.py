"""evaluate() and its result."""

import html
import json
import re
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.options import SPECS
from reportgen.options.keywords import Keywords
from tests.commands import built, outcomes, write_csv
from tests.helpers import ROOT, binary, multiclass, result_of


def test_the_public_names_stay():
    promised = {"evaluate", "Evaluation", "ReportgenError", "InputError", "OutputError", "__version__"}
    assert set(reportgen.__all__) == promised
    assert {name for name in dir(reportgen.evaluate(outcomes())) if name[0] != "_"} == {"save", "to_dict", "to_frame"}
    assert issubclass(reportgen.InputError, ValueError)


def test_python_and_the_command_give_one_result_and_python_prints_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    path = write_csv(tmp_path / "preds.csv", binary())
    result = reportgen.evaluate(path, cost_fn=4, require="recall > 0.99")
    result.save(str(tmp_path / "r.JSON"))
    assert capfd.readouterr() == ("", "")
    expected = built("preds.csv --cost-fn 4 --require 'recall > 0.99'", tmp_path, exit_code=1)
    assert result.to_dict() == json.loads((tmp_path / "r.JSON").read_text()) == expected


def test_a_result_is_not_changed_through_its_dict():
    result = reportgen.evaluate(outcomes())
    result.to_dict()["models"][0]["confusion"][0].clear()
    assert result.to_dict()["models"][0]["confusion"] == [[290, 10], [20, 80]]


def test_keywords_take_what_python_users_have_at_hand():
    made = multiclass(classes=3)
    frame = pd.DataFrame(made["y_score"]).assign(y=made["y_true"])
    options = {"truth": "y", "score": {label: label for label in range(3)}, "classes": np.array([2.0, 1.0, 0.0])}
    result = result_of(frame, beta=np.float32(3), examples=np.int64(1), goal=None, **options)
    assert result["classes"] == ["2", "1", "0"] and "f3_macro" in result["models"][0]["metrics"]
    assert result_of({"y_true": [True, False], "y_pred": [True, True]}, positive=False)["positive"] == "False"


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"slices": "a"}, "Did you mean 'slice'"),
        ({"score": np.array([0.1, 0.9])}, "a column's name"),
        ({"truth": np.array([0, 1])}, "a column's name"),
        ({"threshold": True}, "a number"),
        ({"threshold": float("nan")}, "a finite number"),
        ({"compare": [f"m{at}" for at in range(20)]}, "at most 20 models"),
        ({"feature": "a"}, "2 to 4"),
        ({"output": "r.pdf"}, "save"),
    ],
)
def test_a_bad_keyword_is_an_input_error(options, says):
    with pytest.raises(reportgen.InputError, match=says):
        reportgen.evaluate(outcomes(), **options)


def test_save_guards_the_input_and_reports_what_it_cannot_write(tmp_path):
    outcomes().to_json(path := tmp_path / "preds.json", orient="records")
    result = reportgen.evaluate(path)
    with pytest.raises(reportgen.InputError, match="would overwrite"):
        result.save(path)
    with pytest.raises(reportgen.OutputError, match="no folder"):
        result.save(tmp_path / "gone" / "r.json")


def test_to_frame_has_one_row_for_each_figure():
    data = outcomes().assign(half=["a", "b"] * 200, day="2024-03-01", perfect=lambda rows: rows.y_true)
    frame = reportgen.evaluate(data, name="new", slice="half", time="day", compare="perfect").to_frame()
    assert list(frame) == ["model", "slice", "class", "metric", "value", "low", "high"]
    figures = frame.fillna({"slice": "", "class": ""}).set_index(["metric", "model", "slice", "class"]).value
    assert figures.index.is_unique
    recall = {("", ""): 0.8, ("", "0"): 290 / 300, ("", "1"): 0.8, ("half=a", ""): 0.8, ("half=b", ""): 0.8}
    assert figures["recall"]["new"].to_dict() == pytest.approx(recall | {("2024-03-01", ""): 0.8})
    assert figures["recall", "perfect", "", ""] == 1


def test_to_frame_shows_undefined_as_nan():
    frame = reportgen.evaluate(outcomes(tp=0, fp=0)).to_frame()
    assert np.isnan(frame[frame.metric == "precision"].value.iloc[0])


def test_a_notebook_shows_the_whole_report_in_a_frame_of_its_own(tmp_path):
    result = reportgen.evaluate(outcomes(), title='"><b>')
    result.save(tmp_path / "r.html")
    shown = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', result._repr_html_())
    assert html.unescape(shown[1]) == (tmp_path / "r.html").read_text(encoding="utf-8")


def test_every_option_is_a_typed_keyword():
    assert list(Keywords.__annotations__) == [name for name in SPECS if name != "output"]


def test_mypy_checks_a_caller_s_keywords(tmp_path):
    from mypy import api

    calls = ['slice=["a"], cost_fn=5, goal="balance"', 'threshold="high"', "treshold=0.5"]
    script = "import reportgen\n" + "".join(f"reportgen.evaluate('p.csv', {call}).to_dict()\n" for call in calls)
    with chdir(ROOT):
        report, _, _ = api.run(["--config-file=", "--follow-imports=silent", "-c", script])
    assert re.findall(r"<string>:(\d+): error", report) == ["3", "4"]
