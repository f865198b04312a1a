"""Findings about the test set: whether it can be trusted, whether it is enough, and how it was read."""

from collections.abc import Sequence

from reportgen.guidance.findings.rule import Findings, first_value, note, warning
from reportgen.guidance.lead import most_are_small
from reportgen.metrics.catalogue import FEWEST_ROWS
from reportgen.result import Result
from reportgen.task import Task

NEAR_PERFECT, NEAR_PERFECT_ROWS = 0.999, 200
FEWEST_CLUSTERS = 30
MOST_INFLATION = 2
FEWEST_FOR_AVERAGES = 30
FEWEST_FOR_BINARY = 20


def trust_in_the_test(result: Result) -> Findings:
    data = result.data
    if data.ids_in_training:
        yield warning("evaluated_on_training_rows", "training")
    elif marked := data.reading.left_for("only_training_rows"):
        yield warning("evaluated_on_training_rows", "data", column=marked[0])
    for unapplied in result.unapplied:
        yield warning("column_not_used", "data", unapplied=unapplied)
    if (truth := data.reading.choice("truth")) and truth.why == "elimination":
        yield warning("truth_assumed", "data", column=truth.columns[0])
    if sum(map(bool, data.cases)) == 1 and data.task.exclusive:
        yield warning("one_class", "data")


def doubts_about_intervals(
    task: Task, cases: Sequence[int], effective: Sequence[float], clusters: float | None
) -> Findings:
    """Where benchmarks/coverage.py finds that intervals can fall short. The sizes are those of each true class."""
    binary, smallest = task.is_binary, min(filter(None, effective))
    # A long tail of rare labels is usual, and leaves the figures that pool the labels sound.
    few = most_are_small(cases) if task.exclusive else max(cases) < FEWEST_ROWS
    if min(cases) < FEWEST_ROWS if binary else few:
        yield warning("too_little_data", "data")
    elif smallest < (FEWEST_FOR_BINARY if binary else FEWEST_FOR_AVERAGES):
        yield warning("intervals_approximate", "data", rows=smallest)
    if clusters is not None and clusters < FEWEST_CLUSTERS:
        yield warning("few_clusters", "data")


def amount_of_data(result: Result) -> Findings:
    data = result.data
    clusters = data.clusters.effective if data.clusters else None
    yield from doubts_about_intervals(data.task, data.cases, data.effective_cases, clusters)
    found = data.reading.choice("cluster")
    if data.clusters and found and found.why == "discovered" and data.clusters.inflation > MOST_INFLATION:
        sizes = data.effective_rows, min(filter(None, data.effective_cases))
        rows, smallest = (size / data.clusters.inflation for size in sizes)
        yield warning("rows_not_independent", "data", rows=rows, smallest=smallest, few=smallest < FEWEST_FOR_AVERAGES)
    best = [first_value(result, "accuracy"), first_value(result, "roc_auc", "roc_auc_macro")]
    known = [value for value in best if value is not None]
    # With 99.9% in one class, an accuracy of 0.999 is what doing nothing scores.
    earned = len(known) > 1 or (first_value(result, "balanced_accuracy", "roc_auc") or 0) >= 0.99
    if known and min(known) >= NEAR_PERFECT and earned and data.used >= NEAR_PERFECT_ROWS and max(data.shares) < 1:
        yield note("near_perfect", "data")
