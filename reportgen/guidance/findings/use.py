"""Findings about the gap between the test and the model's use."""

from reportgen.guidance.findings.rule import SLACK, Findings, note, warning
from reportgen.guidance.lead import leaves_many_unanswered
from reportgen.result import Result

BALANCED_ROWS, BALANCED_WITHIN = 1000, 0.01


def answers(result: Result) -> Findings:
    purpose, automated = result.purpose, result.model.in_use.automation
    if leaves_many_unanswered(result.data) and not purpose.abstains and "coverage" in result.model.metrics:
        yield warning("unanswered_rows", "answers")
    if purpose.min_accuracy and automated is None:
        yield warning("accuracy_out_of_reach", "answers")


def floors(result: Result) -> Findings:
    """A cut from the validation rows can miss its floor on the test rows."""
    purpose, advice, automated = result.purpose, result.model.recommended, result.model.in_use.automation
    for key, floor, chosen, section in (
        ("recall", purpose.min_recall, advice, "threshold"),
        ("precision", purpose.min_precision, advice, "threshold"),
        ("accuracy", purpose.min_accuracy, automated, "answers"),
    ):
        figure = chosen.metrics[key] if chosen and chosen.chosen_on == "validation" else None
        if floor and figure and figure.high is not None and figure.high < floor:
            yield warning("floor_not_held", section, metric=key, floor=floor, figure=figure)
            return


def mix(result: Result) -> Findings:
    data = result.data
    even = data.is_binary and abs(data.shares[1] - 0.5) <= BALANCED_WITHIN + SLACK
    if even and data.used >= BALANCED_ROWS and data.sampled_shares is None:
        yield note("balanced_test_set", "errors")
