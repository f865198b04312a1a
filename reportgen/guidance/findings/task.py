"""Findings that the input is another kind of problem than it was taken for."""

import math
import re

import numpy as np

from reportgen.arrays import ratio
from reportgen.guidance.findings.rule import Findings, note, warning
from reportgen.result import Result
from reportgen.task import Kind

ON_NEIGHBOURS, ONE_PAIR = 0.6, 0.8
"""Shares of the errors: at least so many on neighbours, and at most so many of those between the same two."""
CLEARLY = 3
SEPARATORS = "|;,+/& "
FEWEST_JOINED, JOINED_SHARE = 3, 0.15


def order(result: Result) -> Findings:
    data, matrix = result.data, result.model.confusion
    if data.task.kind is not Kind.MULTICLASS or "task" in result.provenance.options or not result.model.wrong:
        return
    if matrix is None or not all(re.fullmatch(r"-?\d{1,9}", label) for label in data.classes):
        return
    values, mass = np.array(data.classes, int), np.array(matrix)
    near, other = np.abs(np.subtract.outer(values, values)) == 1, ~np.eye(len(values), dtype=bool)
    errors = mass * other
    # By chance, a class's errors would go to the other classes as all the answers do.
    answers = mass.sum(axis=0) * other
    by_chance = np.nansum(errors.sum(axis=1) * ratio((answers * near).sum(axis=1), answers.sum(axis=1))) / errors.sum()
    share, rows = errors[near].sum() / errors.sum(), errors.sum() / mass.sum() * data.effective_rows
    clear = share - by_chance > max(CLEARLY * math.sqrt(abs(by_chance * (1 - by_chance)) / rows), (1 - by_chance) / 3)
    if clear and share >= ON_NEIGHBOURS and (errors + errors.T)[near].max() <= ONE_PAIR * errors[near].sum():
        yield note("classes_look_ordered", "errors", share=float(share), by_chance=float(by_chance))


def joined_labels(result: Result) -> Findings:
    classes = set(result.data.classes)
    if result.data.task.kind is not Kind.MULTICLASS or "task" in result.provenance.options:
        return
    for separator in SEPARATORS:
        parts = {label: {part.strip() for part in label.split(separator)} for label in classes if separator in label}
        joined = sorted(label for label, its in parts.items() if len(its & classes) > 1)
        if len(joined) >= max(FEWEST_JOINED, JOINED_SHARE * len(classes)):
            example = min(joined, key=len)
            yield warning("looks_multilabel", "data", separator=separator, joined=len(joined), example=example)
            return
