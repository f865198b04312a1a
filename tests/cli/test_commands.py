"""Exit codes, streams, and what is left on disk."""

import errno
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import reportgen
from tests.commands import built, command, outcomes, refused, write_csv
from tests.helpers import counted, run

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits or terminals")


@pytest.fixture
def folder(tmp_path):
    write_csv(tmp_path / "preds.csv", outcomes())
    return tmp_path


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def start(setup, arguments, folder, **more):
    """The real command, after some Python of the test's own."""
    script = f"{setup}\nfrom reportgen import cli\ncli.main()"
    return subprocess.Popen([sys.executable, "-c", script, *arguments.split()], cwd=folder, **more)


def test_the_default_is_report_html_and_the_summary_goes_to_standard_error(folder):
    done = command("build preds.csv", folder)
    assert (done.exit_code, done.stdout, names(folder)) == (0, "", ["preds.csv", "report.html"])
    assert done.stderr.endswith("Wrote report.html\n")


def test_a_pipe_carries_csv_in_and_only_json_out(folder):
    done = run("build", "-", "-o", "-", cwd=folder, input=(folder / "preds.csv").read_text())
    assert json.loads(done.stdout)["models"][0]["confusion"] == [[290, 10], [20, 80]]
    assert (done.returncode, names(folder)) == (0, ["preds.csv"])


def test_a_failed_rule_exits_1_with_the_report_written(folder):
    done = command("build preds.csv -q -o r.json --require 'recall >= 0.9' --require 'recall >= 0.5'", folder)
    assert (done.exit_code, done.stderr) == (1, "FAIL recall >= 0.9: the value is 0.800.\n")
    assert [one["status"] for one in json.loads((folder / "r.json").read_text())["requirements"]] == ["fail", "pass"]


def test_quiet_says_nothing_when_all_is_well(folder):
    done = command("build preds.csv --quiet -o r.json --require 'recall >= 0.5'", folder)
    assert (done.exit_code, done.stderr, done.stdout) == (0, "", "")


@pytest.mark.parametrize(
    ("arguments", "exit_code", "says"),
    [
        ("gone.csv", 2, "Cannot read gone.csv"),
        ("preds.csv --truth y_ture", 2, "y_true"),
        ("preds.csv --require 'recal > 0.5'", 2, "recall"),
        ("preds.csv --min-recall 80", 2, "such as 0.8"),
        ("preds.csv --paper a3", 2, "'letter'"),
        ("preds.csv -o r.docx", 2, "must end in"),
        ("preds.csv -o gone/r.json", 3, "no folder gone"),
    ],
)
def test_a_failed_run_leaves_the_earlier_report(folder, arguments, exit_code, says):
    (folder / "r.json").write_text("earlier")
    assert says in refused(f"build {arguments} -o r.json", folder, exit_code)
    assert ((folder / "r.json").read_text(), names(folder)) == ("earlier", ["preds.csv", "r.json"])


@pytest.mark.parametrize("line", ["build", "build preds.csv --treshold 0.3", "build preds.csv --threshold x", "biuld"])
def test_bad_usage_exits_2(folder, line):
    assert command(line, folder).exit_code == 2


@pytest.mark.parametrize(("error", "exit_code"), [(KeyError("x"), 3), (MemoryError(), 3), (KeyboardInterrupt(), 130)])
def test_a_crash_is_never_taken_for_a_failed_rule(folder, monkeypatch, error, exit_code):
    def crash(*_):
        raise error

    monkeypatch.setattr("reportgen.pipeline.run", crash)
    done = command("build preds.csv -o r.json", folder)
    assert done.exit_code == exit_code and "Traceback" not in done.stderr


@posix_only
def test_no_input_is_ever_overwritten(folder):
    outcomes().to_json(folder / "preds.json", orient="records")
    (folder / "parts").mkdir()
    outcomes().to_parquet(folder / "parts" / "0.parquet")
    (folder / "notes.md").write_text("Ours.")
    (folder / "soft.json").symlink_to("preds.json")
    (folder / "hard.json").hardlink_to(folder / "preds.json")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    for arguments in (
        "preds.json -o parts/../preds.json",
        "preds.json -o soft.json",
        "preds.json -o hard.json",
        "preds.csv --compare-file preds.json -o preds.json",
        "preds.csv --notes notes.md -o notes.md",
        "parts -o parts/r.json",
    ):
        assert "would overwrite or join the input" in refused(f"build {arguments}", folder)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


@posix_only
def test_a_replaced_report_keeps_its_link_and_its_permissions(folder):
    (folder / "real.json").touch(0o640)
    (folder / "latest.json").symlink_to("real.json")
    command("build preds.csv -o latest.json", folder)
    assert (folder / "latest.json").is_symlink() and (folder / "real.json").stat().st_mode & 0o777 == 0o640
    assert json.loads((folder / "real.json").read_text())["task"] == "binary"


@posix_only
@pytest.mark.parametrize(("name", "exit_code"), [("SIGKILL", -9), ("SIGTERM", 143)])
def test_a_run_killed_as_it_writes_leaves_the_earlier_report(folder, name, exit_code):
    (folder / "r.json").write_text("earlier")
    setup = f"import os\nos.fsync = lambda _: os.kill(os.getpid(), {int(getattr(signal, name))})"
    assert start(setup, "build preds.csv -o r.json", folder).wait() == exit_code
    assert (folder / "r.json").read_text() == "earlier"
    assert name == "SIGKILL" or names(folder) == ["preds.csv", "r.json"]


def test_a_disk_that_fills_on_the_second_output_leaves_both_earlier_reports(folder, monkeypatch):
    flushed = []

    def fsync(descriptor):
        if flushed:
            raise OSError(errno.ENOSPC, "No space left on device")
        flushed.append(descriptor)

    for name in ("r.json", "r.md"):
        (folder / name).write_text("earlier")
    monkeypatch.setattr(os, "fsync", fsync)
    assert "Cannot write r.md: No space left" in refused("build preds.csv -o r.json -o r.md", folder, 3)
    assert [(folder / name).read_text() for name in names(folder)[1:]] == ["earlier", "earlier"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "full", "code"),
    [
        ("build preds.csv -o r.json", "stderr", 0),
        ("build preds.csv -o -", "stdout", 3),
        ("inspect preds.csv", "stdout", 3),
    ],
)
def test_a_full_disk_behind_a_buffered_stream_gives_a_documented_exit_code(folder, monkeypatch, line, full, code):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Path("/dev/full").open("w") as stream:
        assert start("", line, folder, **{full: stream}).wait() == code


@posix_only
def test_a_write_cut_short_exits_3_even_if_the_log_cannot_be_written(folder):
    (folder / "r.json").write_text("earlier")
    setup = "import resource, sys\nsys.dont_write_bytecode = True\nresource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))"
    with (folder / "log").open("w") as log:
        assert start(setup, "build preds.csv -o r.json", folder, stderr=log).wait() == 3
    assert ((folder / "r.json").read_text(), names(folder)) == ("earlier", ["log", "preds.csv", "r.json"])


def test_without_pango_html_works_and_pdf_says_what_to_install(folder, tmp_path_factory):
    stand_in = tmp_path_factory.mktemp("no_pango")
    (stand_in / "weasyprint.py").write_text("print('advice')\nraise OSError('cannot load library libpango-1.0-0')")
    environment = {"PYTHONPATH": os.pathsep.join([str(stand_in), *sys.path])}
    assert run("build", "preds.csv", cwd=folder, env=environment).returncode == 0
    done = run("build", "preds.csv", "-o", "r.pdf", cwd=folder, env=environment)
    assert (done.returncode, done.stdout, names(folder)) == (3, "", ["preds.csv", "report.html"])
    assert "apt-get install libpango" in done.stderr and "Traceback" not in done.stderr


@posix_only
def test_a_terminal_gets_a_progress_bar_that_clears_itself(folder):
    ours, theirs = os.openpty()
    setup = "from reportgen.cli import progress\nprogress.ROWS_WORTH_A_BAR = 100"
    environment = os.environ | {"TERM": "xterm"}
    process = start(setup, "build preds.csv -o -", folder, stderr=theirs, stdout=subprocess.DEVNULL, env=environment)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux ends a terminal with an error.
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    assert process.wait() == 0
    bar, _, summary = shown.decode().rpartition("\x1b[2K")
    assert "Counting: 400 rows" in bar and "100%" in bar and "\x1b[?25h" in bar
    assert summary.startswith("preds.csv") and "\x1b" not in summary


def test_a_log_gets_no_progress_bar(folder, monkeypatch):
    monkeypatch.setattr("reportgen.cli.progress.ROWS_WORTH_A_BAR", 1)
    assert "Counting" not in command("build preds.csv -o -", folder).stderr


def test_inspect_writes_nothing_and_prints_in_any_encoding(folder):
    write_csv(folder / "preds.csv", {"y_true": ["猫", "犬"], "y_pred": ["猫", "猫"]})
    done = run("inspect", "preds.csv", cwd=folder, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, names(folder)) == (0, ["preds.csv"])
    assert "--truth y_true" in done.stdout and "\\u732b" in done.stdout


def test_help_loads_no_heavy_library(folder):
    setup = "import sys\nsys.modules.update(dict.fromkeys(['numpy', 'pyarrow', 'pandas', 'matplotlib', 'jinja2']))"
    assert start(setup, "build --help", folder, stdout=subprocess.DEVNULL).wait() == 0


def test_version(folder):
    assert command("--version", folder).stdout == f"reportgen {reportgen.__version__}\n"


def test_repeated_flags_reach_the_options(folder):
    write_csv(folder / "table.csv", counted({("b", "b"): 5, ("a", "b"): 1, ("c", "c"): 2}))
    result = built("table.csv --count n --class c --class b --class a --beta 3 --beta 4", folder)
    assert result["provenance"]["options"] == {"count": "n", "classes": ["c", "b", "a"], "beta": [3, 4]}
    assert result["classes"] == ["c", "b", "a"]
