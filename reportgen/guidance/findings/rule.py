"""What the rules share."""

from collections.abc import Iterator
from typing import Any

from reportgen.result import Finding, Result

SLACK = 1e-12
Findings = Iterator[Finding]


def warning(code: str, section: str, **facts: Any) -> Finding:
    return Finding(code, "warning", section, facts)


def note(code: str, section: str, **facts: Any) -> Finding:
    return Finding(code, "note", section, facts)


def first_value(result: Result, *keys: str) -> float | None:
    return next((result.model.metrics[key].value for key in keys if key in result.model.metrics), None)
