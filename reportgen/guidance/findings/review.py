"""Findings from setting the model against others, its groups and its training rows."""

from reportgen.guidance.findings.rule import SLACK, Findings, note, warning
from reportgen.metrics.catalogue import sign
from reportgen.result import Result

TRAINING_GAP = 0.05


def against_others(result: Result) -> Findings:
    if worse := [one for one in result.comparisons if one.lead(result.lead)[1].verdict == "worse"]:
        yield warning("worse_than_other", "comparison", comparisons=worse)
    if (previous := result.latest_previous) is None:
        return
    if (change := previous.changes.get(result.lead.metric)) and change.verdict == "worse":
        yield warning("worse_than_previous", "history", previous=previous, change=change)
    if differing := [one for one in result.previous if one.differs]:
        yield warning("previous_differs", "history", previous=previous if previous.differs else differing[-1])
    if previous.shifted:
        yield note("data_shifted", "history", previous=previous)


def weak_spots(result: Result) -> Findings:
    weak = [group for group in result.model.slices if group.gap and not group.explained_by]
    if weak:
        yield warning("weak_slice", "slices", slices=sorted(weak, key=lambda group: group.gap and group.gap.p_value))
    if result.timeline and result.timeline.drop:
        yield warning("changes_over_time", "time")
    if result.training:
        key = next(key for key in (result.lead.metric, *result.training.gaps) if key in result.training.gaps)
        gap = result.training.gaps[key]
        if gap.verdict == "worse" and -sign(key) * (gap.value or 0) >= TRAINING_GAP - SLACK:
            yield warning("train_test_gap", "training", metric=key, gap=gap)
        if result.training.overlap:
            yield note("dates_overlap", "training")
