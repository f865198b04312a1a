"""The findings. A rule gives a code, a severity and the numbers behind it; the sentences are in templates/."""

from collections.abc import Callable

from reportgen.guidance.findings import data, model, reading, review
from reportgen.guidance.findings.rule import Findings
from reportgen.result import Finding, Result

_RULES: tuple[Callable[[Result], Findings], ...] = (
    data.trust_in_the_test,
    model.skill,
    review.against_others,
    review.weak_spots,
    model.threshold,
    model.classes,
    model.probabilities,
    review.against_training,
    data.amount_of_data,
    reading.reading,
)


def find(result: Result) -> tuple[Finding, ...]:
    """Warnings first, and within a severity in the order of the rules, which is that of their weight."""
    found = (finding for rule in _RULES for finding in rule(result))
    return tuple(sorted(found, key=lambda one: one.severity == "note"))
