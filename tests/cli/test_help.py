"""--help and shell completion."""

import re

import pytest

from reportgen.options import SPECS, flag
from tests.commands import command, write_csv
from tests.helpers import binary, run


def test_each_option_is_under_its_group(tmp_path):
    parts = re.split(r"^(\w[\w ]*):\n", command("build --help", tmp_path).stdout, flags=re.M)
    groups = dict(zip(parts[1::2], parts[2::2], strict=True))
    for name, spec in SPECS.items():
        assert re.search(rf"^  (\S+[ /,]+)?{flag(name)}\s", groups[spec.group], re.M), name


@pytest.mark.parametrize("line", ["--help", "build --help"])
def test_help_opens_with_three_examples(line, tmp_path):
    opening = command(line, tmp_path).stdout.split("\n\n")[1]
    assert len(re.findall(r"^  reportgen build ", opening, re.M)) == 3


def test_the_examples_run(tmp_path):
    write_csv(tmp_path / "preds.csv", binary(200, separation=4))
    for line in re.findall(r"^  reportgen (build .*)", command("--help", tmp_path).stdout, re.M):
        assert command(line, tmp_path).exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {"preds.csv", "report.pdf", "report.html", "rules.xml"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("reportgen bu", ["build"]),
        ("reportgen build preds.csv --min-r", ["--min-recall"]),
        ("reportgen build preds.csv --goal few", ["few-false-alarms", "few-misses"]),
    ],
)
def test_the_shell_completes_commands_options_and_choices(typed, offered, tmp_path):
    asked = {"_REPORTGEN_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert run(cwd=tmp_path, env=asked).stdout.split() == offered
