"""Awkward random predictions, and the result as the pipeline gives it."""

import numpy as np

from reportgen.options import resolve_options
from reportgen.pipeline import run
from tests.helpers import binary, multiclass


def evaluated(data, **options):
    return run(data, resolve_options(options))


def awkward(classes, seed, rows=240):
    """Tied scores, with a weight `w`, a slice `group` and a date `day`."""
    random = np.random.default_rng([seed, classes])
    if classes == 2:
        data = binary(rows, prevalence=random.uniform(0.25, 0.6), separation=random.uniform(0.5, 2), seed=seed)
        data["y_score"] = data["y_score"].round(2 - seed % 2)
    else:
        data = multiclass(rows, classes, separation=1.2, seed=seed)
        data["y_score"] = random.multinomial(16, data["y_score"]) / 16
    return data | {
        "w": random.lognormal(0, 1, rows),
        "group": random.choice(["a", "b"], rows),
        "day": random.choice(["2024-03-01", "2024-03-02"], rows),
    }


def rows_of(data, chosen):
    return {name: np.asarray(column)[chosen] for name, column in data.items()}


def numbers(metrics, parts=("value", "low", "high", "baseline")):
    found = {f"{key}.{part}": getattr(one, part) for key, one in metrics.items() for part in parts}
    return {name: number for name, number in found.items() if number is not None}


def table_of(tn=0, fp=0, fn=0, tp=0):
    """Binary labels. Evaluate them with count="n"."""
    return {"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 0, 1], "n": [tn, fp, fn, tp]}


def scored(*lines):
    """Binary scores from lines of (score, negatives, positives). Evaluate them with count="n"."""
    return {
        "y_true": [0, 1] * len(lines),
        "y_score": [score for score, *_ in lines for _ in range(2)],
        "n": [count for _, *counts in lines for count in counts],
    }


def codes_of(result):
    return {finding.code for finding in result.findings}


OF_A_USE = {"coverage", "accuracy_overall", "coverage_at_accuracy", "flag_rate", "value_caught"}
"""Metrics that need unanswered rows, protected groups or a column of costs. tests/analyses holds their oracles."""
