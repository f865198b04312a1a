"""What the rules share."""

from collections.abc import Iterator
from typing import Any

from reportgen.metrics.catalogue import Family, metric
from reportgen.result import Finding, Result

SLACK = 1e-12
Findings = Iterator[Finding]


def warning(code: str, section: str, **facts: Any) -> Finding:
    return Finding(code, "warning", section, facts)


def note(code: str, section: str, **facts: Any) -> Finding:
    return Finding(code, "note", section, facts)


def first_value(result: Result, *keys: str) -> float | None:
    return next((result.model.metrics[key].value for key in keys if key in result.model.metrics), None)


def has_skill(result: Result) -> bool:
    """Of a binary model's scores."""
    auc = result.model.metrics.get("roc_auc")
    return bool(auc and (auc.low or 0) > 0.5)


def is_only_a_ranking(result: Result) -> bool:
    """Nobody has asked for decisions: the threshold is the default, and the metric to go by is not about it."""
    return result.has_default_threshold and metric(result.lead.metric).family is not Family.DECISIONS
