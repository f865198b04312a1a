"""The commands, run inside the test's process, which is several times quicker than a process of their own."""

import json
import shlex
from contextlib import chdir

import pandas as pd
from typer.testing import CliRunner

from reportgen.cli import app
from tests.helpers import counted


def command(line, cwd):
    with chdir(cwd):
        return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


def built(arguments, cwd, exit_code=0):
    """The JSON of a build."""
    done = command(f"build {arguments} -o -", cwd)
    assert done.exit_code == exit_code, done.stderr
    return json.loads(done.stdout)


def refused(line, cwd, exit_code=2):
    """The one message of a command that fails."""
    done = command(line, cwd)
    assert done.exit_code == exit_code, done.stderr
    assert done.stderr.startswith("Error: ") and "bug" not in done.stderr and not done.stdout
    return done.stderr


def write_csv(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def outcomes(tp=80, fn=20, fp=10, tn=290):
    """Binary labels with these cells: by default, a recall of 0.8 and a precision of 8/9."""
    table = pd.DataFrame(counted({(1, 1): tp, (1, 0): fn, (0, 1): fp, (0, 0): tn}))
    return table.loc[table.index.repeat(table.pop("n"))].reset_index(drop=True)
