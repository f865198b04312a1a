"""reportgen.toml, [tool.reportgen] and `reportgen init`."""

import re
import tomllib

import pandas as pd
import pytest

from reportgen.options import SPECS, checked
from tests.commands import built, command, outcomes, refused, write_csv
from tests.helpers import binary, multiclass, result_of


@pytest.fixture
def folder(tmp_path):
    write_csv(tmp_path / "preds.csv", outcomes())
    return tmp_path


def test_flags_win_but_rules_add_up(folder):
    (folder / "reportgen.toml").write_text('goal = "balance"\nbeta = [3, 4]\nname = "v2"\nrequire = "recall >= 0.9"')
    result = built("preds.csv --goal few-misses --beta 5 --require 'precision >= 0.5'", folder, exit_code=1)
    rules = ["recall >= 0.9", "precision >= 0.5"]
    assert result["provenance"]["options"] == {"goal": "few-misses", "beta": [5], "name": "v2", "require": rules}


def test_which_file_is_read(folder):
    def name(arguments=""):
        return built(f"preds.csv {arguments}", folder)["models"][0]["name"]

    (folder / "pyproject.toml").write_text('[project]\nname = "theirs"\n[tool.ruff]')
    assert name() == "this model"
    assert "no [tool.reportgen]" in refused("build preds.csv --config pyproject.toml", folder)
    (folder / "pyproject.toml").write_text('[project]\nname = "theirs"\n[tool.reportgen]\nname = "project"')
    assert name() == "project"
    (folder / "reportgen.toml").write_text('name = "own"', encoding="utf-8-sig")
    assert name() == "own"
    (folder / "other.toml").write_text('[tool.reportgen]\nname = "named"')
    assert name("--config other.toml") == "named"


def test_paths_are_relative_to_the_file(folder):
    write_csv(folder / "team" / "old.csv", outcomes())
    (folder / "team" / "notes.md").write_text("Ours.")
    (folder / "team" / "r.toml").write_text('compare_file = "old.csv"\nnotes = "notes.md"\noutput = ["r.json", "-"]')
    done = command("build preds.csv --config team/r.toml --quiet", folder)
    assert done.stdout == (folder / "team" / "r.json").read_text() and '"against": "old.csv"' in done.stdout


def test_python_reads_only_the_file_that_it_is_given(folder, monkeypatch):
    (folder / "reportgen.toml").write_text('goal = "few-misses"\noutput = "r.json"\nquiet = true')
    monkeypatch.chdir(folder)
    assert result_of("preds.csv")["lead"]["metric"] == "accuracy"
    assert result_of("preds.csv", config="reportgen.toml")["lead"]["metric"] == "recall"
    assert not (folder / "r.json").exists()


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"treshold = 0.3", "Did you mean 'threshold'"),
        (b"cost-fp = 2", "Did you mean 'cost_fp'"),
        (b"class = ['a']", "Did you mean 'classes'"),
        (b"require = 'recall > 0.9'\n[tool.reportgen]\nname = 'x'", "no option 'tool'"),
        (b"[tool.reportgn]\nname = 'x'", "no [tool.reportgen]"),
        (b"tool = 3", "no [tool.reportgen]"),
        (b"threshold = 'high'", "takes a number"),
        (b"name = 1.10", "text in quotes"),
        (b"truth = ['a', 'b']", "a column's name"),
        (b"ci_level = 95", "such as 0.95"),
        (b"\ngoal = balance", "line 2"),
        (b"config = 'other.toml'", "cannot name another"),
        (b"title = '\xe9'", "UTF-8"),
    ],
)
def test_a_mistake_in_the_file_names_the_file(folder, content, says):
    (folder / "reportgen.toml").write_bytes(content)
    message = refused("build preds.csv", folder)
    assert says in message and "reportgen.toml" in message


def layouts():
    two, many = pd.DataFrame(binary(100)), multiclass(100, 3)
    words = two.y_true.map({0: 'no "way"', 1: "a=b\\é"})
    called = (two.y_score > 0.5).map({False: 'no "way"', True: "a=b\\é"})
    by_class = {f"p_{label}": many["y_score"][:, label] for label in range(3)}
    confidence = {"churn": words, "prediction_label": called, "prediction_score": 0.5 + abs(two.y_score - 0.5)}
    return [
        ("a.csv", lambda path: two.to_csv(path, sep=";", decimal=",", index=False), "--threshold 0.3 --cost-fn 4"),
        ("b.tsv", lambda path: path.write_text("Scores of May\n" + two.to_csv(sep="\t", index=False)), ""),
        ("c.csv", lambda path: write_csv(path, {"y": words, "pred": called, "score": two.y_score}), ""),
        ("d.csv", lambda path: write_csv(path, {"y_true": many["y_true"], **by_class}), "--goal balance"),
        ("e.parquet", pd.DataFrame({"label": many["y_true"], "prob": list(many["y_score"])}).to_parquet, ""),
        ("f.csv", lambda path: write_csv(path, confidence), "--truth churn"),
        ("g.csv", lambda path: write_csv(path, two.assign(y_score=two.y_score * 9 - 4)), "--threshold 0"),
        ("h.xlsx", lambda path: two.to_excel(path, sheet_name="May", index=False), ""),
        ("i.csv", lambda path: write_csv(path, {"y": words, "pred": called, "score": two.y_score}), "--threshold 0.2"),
    ]


@pytest.mark.parametrize(("name", "write", "flags"), layouts(), ids=[layout[0] for layout in layouts()])
def test_what_init_writes_gives_the_same_result(tmp_path, name, write, flags):
    write(tmp_path / name)
    expected = built(f"{name} {flags}", tmp_path)
    assert command(f"init {name} {flags}", tmp_path).exit_code == 0
    configured = built(name, tmp_path)
    assert "truth" in configured["provenance"]["options"]
    for field in ("rows", "classes", "positive", "columns", "lead", "models"):
        assert configured[field] == expected[field]


def test_init_shows_every_option_in_a_form_that_can_be_switched_on(folder):
    command("init preds.csv", folder)
    switched_on = tomllib.loads(re.sub(r"(?m)^# (?=\w+ = )", "", (folder / "reportgen.toml").read_text()))
    assert checked(switched_on).keys() - {"own_thresholds"} == SPECS.keys() - {"config"}


def test_init_elsewhere_keeps_its_paths_right_and_its_own_quiet_out(folder):
    (folder / "team").mkdir()
    command("init preds.csv --quiet --config team/r.toml --notes notes.md -o team/r.pdf", folder)
    written = tomllib.loads((folder / "team" / "r.toml").read_text())
    assert (written["notes"], written["output"], "quiet" in written) == ("../notes.md", ["r.pdf"], False)


def test_init_keeps_the_rules_of_the_pyproject_that_it_hides(folder):
    (folder / "pyproject.toml").write_text('[tool.reportgen]\nrequire = ["recall >= 0.9"]')
    command("init preds.csv", folder)
    assert built("preds.csv", folder, exit_code=1)["requirements"][0]["rule"] == "recall >= 0.9"


def test_init_marks_its_guesses(folder):
    write_csv(folder / "guess.csv", {"kind": ["cat", "dog", "dog"], "y_pred": ["cat", "dog", "cat"]})
    command("init guess.csv", folder)
    assert re.findall(r"CHECK THIS.*\n(\w+)", (folder / "reportgen.toml").read_text()) == ["truth", "positive"]


def test_init_refuses_a_bad_rule_and_never_overwrites(folder):
    assert "recall" in refused("init preds.csv --require 'recal > 0.5'", folder)
    assert "[tool.reportgen]" in refused("init preds.csv --config pyproject.toml", folder)
    assert not list(folder.glob("*.toml"))
    (folder / "reportgen.toml").write_text("# ours")
    assert "already exists" in refused("init preds.csv", folder)
    assert (folder / "reportgen.toml").read_text() == "# ours"
