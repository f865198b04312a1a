"""Made-up predictions, and short ways to run the program on them."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax

import reportgen

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"


def binary(rows=400, prevalence=0.3, separation=1.5, seed=0):
    """A calibrated model."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < prevalence).astype(int)
    evidence = separation * (random.normal(size=rows) + separation * truth) - separation**2 / 2
    return {"y_true": truth, "y_score": expit(np.log(prevalence / (1 - prevalence)) + evidence)}


def multiclass(rows=600, classes=4, separation=2.0, seed=0):
    """A calibrated model, with its scores as one matrix."""
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=rows)
    seen = random.normal(size=(rows, classes)) + separation * np.eye(classes)[truth]
    return {"y_true": truth, "y_score": softmax(separation * seen, axis=1)}


def counted(cells):
    """Labels from {(truth, prediction): cases}. Evaluate them with count="n"."""
    truth, pred = zip(*cells, strict=True)
    return {"y_true": list(truth), "y_pred": list(pred), "n": list(cells.values())}


def result_of(data, **options):
    return reportgen.evaluate(data, **options).to_dict()


def values(result, model=0):
    return {key: figure["value"] for key, figure in result["models"][model]["metrics"].items()}


def codes(result):
    return {finding["code"] for finding in result["findings"]}


def run(*arguments, cwd, env=None, **more):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "reportgen", *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600, **more)


def need(present, what):
    """Skip where an optional tool is missing, except in CI, which must run everything."""
    if not present:
        (pytest.fail if os.environ.get("REPORTGEN_TEST_EVERYTHING") else pytest.skip)(f"needs {what}")


def installed(module):
    return importlib.util.find_spec(module) is not None
