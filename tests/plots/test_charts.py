import matplotlib as mpl
import numpy as np
import pytest
from sklearn import metrics

import reportgen
from reportgen import pipeline
from reportgen.options import Options
from reportgen.plots.charts import describe_charts
from reportgen.plots.drawing import draw
from tests.helpers import SAMPLES, binary, run


def line_of(chart):
    return next(mark for mark in chart.marks if mark.style == "series0")


@pytest.mark.parametrize(("rows", "slack"), [(60, 1e-9), (50_000, 0.005)])
def test_the_drawn_curves_enclose_the_stated_areas(rows, slack):
    data = binary(rows)
    charts = describe_charts(pipeline.run(data, Options()))
    for name, oracle in (("roc", metrics.roc_auc_score), ("pr", metrics.average_precision_score)):
        line = line_of(charts[name])
        assert len(line.x) < 500
        assert np.trapezoid(line.y, line.x) == pytest.approx(oracle(*data.values()), abs=slack)


def test_the_operating_point_is_that_of_the_threshold():
    truth, score = (data := binary()).values()
    roc = describe_charts(pipeline.run(data, Options(threshold=0.3)))["roc"]
    point = next(mark for mark in roc.marks if mark.style == "now")
    assert [*point.x, *point.y] == pytest.approx([np.mean(score[truth == label] >= 0.3) for label in (0, 1)])


def test_the_callers_style_is_neither_used_nor_changed():
    chart = describe_charts(pipeline.run(binary(), Options()))["roc"]
    usual = draw(chart)
    with mpl.rc_context({"lines.solid_capstyle": "butt", "svg.hashsalt": "theirs"}):
        assert draw(chart) == usual
        assert mpl.rcParams["svg.hashsalt"] == "theirs"


def test_the_painter_process_draws_what_this_one_would(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    assert run("build", SAMPLES / "digits.parquet", cwd=tmp_path).returncode == 0
    reportgen.evaluate(SAMPLES / "digits.parquet").save(tmp_path / "here.html")
    assert (tmp_path / "report.html").read_bytes() == (tmp_path / "here.html").read_bytes()
