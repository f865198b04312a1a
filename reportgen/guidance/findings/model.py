"""The findings. A rule gives a code, a severity and the numbers behind it; the sentences are in templates/."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from reportgen.analyses.groups.gaps import FEWEST_ROWS
from reportgen.guidance.lead import most_are_small
from reportgen.metrics.catalogue import sign
from reportgen.result.result import Finding, Result

DOMINANT_CLASS = 0.8
AVERAGES_APART = 0.1
NEAR_PERFECT, NEAR_PERFECT_ROWS = 0.999, 200
MANY_EXCLUDED = 0.01
WORTHWHILE_SAVING = 0.05
TRAINING_GAP = 0.05
FEWEST_CLUSTERS = 30
FEWEST_FOR_AVERAGES = 30
FEWEST_FOR_BINARY = 20
_SLACK = 1e-12

Findings = Iterator[Finding]


def _warning(code: str, section: str, **facts: Any) -> Finding:
    return Finding(code, "warning", section, facts)


def _note(code: str, section: str, **facts: Any) -> Finding:
    return Finding(code, "note", section, facts)


def _value(result: Result, *keys: str) -> float | None:
    return next((result.model.metrics[key].value for key in keys if key in result.model.metrics), None)


def _trust_in_the_test(result: Result) -> Findings:
    data = result.data
    if data.ids_in_training:
        yield _warning("evaluated_on_training_rows", "training")
    if (truth := data.reading.choice("truth")) and truth.why == "elimination":
        yield _warning("truth_assumed", "data", column=truth.columns[0])
    if sum(map(bool, data.cases)) == 1:
        yield _warning("one_class", "data")


def _skill(result: Result) -> Findings:
    metrics = result.model.metrics
    key = next(key for key in ("roc_auc", "roc_auc_macro", "balanced_accuracy") if key in metrics)
    skill, section = metrics[key], "errors" if key == "balanced_accuracy" else "ranking"
    cost = metrics.get("expected_cost")
    several = sum(map(bool, result.data.cases)) > 1
    inverted = section == "ranking" and skill.high is not None and skill.high < 0.5
    if inverted:
        yield _warning("scores_inverted", section, metric=key)
    if several and skill.low is not None and skill.baseline is not None and skill.low <= skill.baseline:
        yield _warning("no_better_than_trivial", section, metric=key, inverted=inverted)
    elif several and cost and cost.value is not None and cost.value >= (cost.baseline or 0) - _SLACK:
        yield _warning("no_better_than_trivial", "errors", metric="expected_cost", inverted=False)


def _against_others(result: Result) -> Findings:
    if worse := [one for one in result.comparisons if one.lead(result.lead)[1].verdict == "worse"]:
        yield _warning("worse_than_other", "comparison", comparisons=worse)
    if (previous := result.latest_previous) is None:
        return
    if (change := previous.changes.get(result.lead.metric)) and change.verdict == "worse":
        yield _warning("worse_than_previous", "history", previous=previous, change=change)
    if differing := [one for one in result.previous if one.differs]:
        yield _warning("previous_differs", "history", previous=previous if previous.differs else differing[-1])
    if previous.shifted:
        yield _note("data_shifted", "history", previous=previous)


def _weak_spots(result: Result) -> Findings:
    weak = [group for group in result.model.slices if group.gap and not group.explained_by]
    if weak:
        yield _warning("weak_slice", "slices", slices=sorted(weak, key=lambda group: group.gap and group.gap.p_value))
    if result.timeline and result.timeline.drop:
        yield _warning("changes_over_time", "time")
    if result.training:
        key = next(key for key in (result.lead.metric, *result.training.gaps) if key in result.training.gaps)
        gap = result.training.gaps[key]
        if gap.verdict == "worse" and -sign(key) * (gap.value or 0) >= TRAINING_GAP - _SLACK:
            yield _warning("train_test_gap", "training", metric=key, gap=gap)
        if result.training.overlap:
            yield _note("dates_overlap", "training")


def _threshold(result: Result) -> Findings:
    options, advice = result.options, result.model.recommended
    if advice is None and (options.min_recall or options.min_precision) and all(result.data.cases):
        yield _warning("constraint_infeasible", "threshold")
    if advice and (advice.saving or 0) >= WORTHWHILE_SAVING - _SLACK:
        yield _warning("threshold_costly", "threshold")
    if advice and not advice.recall_assured:
        yield _warning("recall_not_assured", "threshold")


def _classes(result: Result) -> Findings:
    per_class = result.model.per_class
    if never := [one for one in per_class if one.support and one.predicted == 0]:
        yield _warning("class_never_predicted", "errors", classes=never)
    if only := [one for one in per_class if not one.support and one.predicted]:
        yield _warning("class_only_predicted", "errors", classes=only)
    micro, macro = _value(result, "f1_micro"), _value(result, "f1_macro")
    if micro is not None and macro is not None and abs(micro - macro) >= AVERAGES_APART - _SLACK:
        yield _warning("averages_disagree", "classes")
    if "accuracy" in result.model.metrics and DOMINANT_CLASS - _SLACK <= max(result.data.shares) < 1:
        yield _note("accuracy_misleading", "lead")


def _probabilities(result: Result) -> Findings:
    if result.evidence.calibration and result.evidence.calibration.faults:
        yield _warning("miscalibrated", "calibration")
    if result.data.unsummed:
        yield _warning("probabilities_do_not_sum", "data")
    if result.data.reading.score_kind == "margin":
        yield _note("scores_not_probabilities", "data")


def doubts_about_intervals(cases: Sequence[int], effective: Sequence[float], clusters: int | None) -> Findings:
    """Where benchmarks/coverage.py finds that intervals can fall short. The sizes are those of each true class."""
    binary, smallest = len(cases) == 2, min(filter(None, effective))
    if min(cases) < FEWEST_ROWS if binary else most_are_small(cases):
        yield _warning("too_little_data", "data")
    elif smallest < (FEWEST_FOR_BINARY if binary else FEWEST_FOR_AVERAGES):
        yield _warning("intervals_approximate", "data", rows=smallest)
    if clusters is not None and clusters < FEWEST_CLUSTERS:
        yield _warning("few_clusters", "data")


def _amount_of_data(result: Result) -> Findings:
    data = result.data
    yield from doubts_about_intervals(data.cases, data.effective_cases, data.clusters)
    best = [_value(result, "accuracy"), _value(result, "roc_auc", "roc_auc_macro")]
    known = [value for value in best if value is not None]
    # With 99.9% in one class, an accuracy of 0.999 is what doing nothing scores.
    earned = len(known) > 1 or (_value(result, "balanced_accuracy", "roc_auc") or 0) >= 0.99
    if known and min(known) >= NEAR_PERFECT and earned and data.used >= NEAR_PERFECT_ROWS and max(data.shares) < 1:
        yield _note("near_perfect", "data")


def _reading(result: Result) -> Findings:
    data = result.data
    if missing := sum(rows for reason, rows in data.excluded.items() if reason.startswith("missing")):
        share = missing / (missing + data.used)
        yield (_warning if share >= MANY_EXCLUDED else _note)("rows_excluded", "data", rows=missing, share=share)
    if data.reading.differing_by_case:
        yield _warning("labels_differ_by_case", "data")
    if data.repeated_ids and not result.options.cluster:
        yield _warning("duplicate_ids", "data")
    if partial := [one for one in result.comparisons if one.left_out or one.only_theirs]:
        yield _note("rows_not_compared", "comparison", comparison=partial[0])
    if data.reading.positive_why == "rarer":
        yield _note("positive_assumed", "data")


_RULES: tuple[Callable[[Result], Findings], ...] = (
    _trust_in_the_test,
    _skill,
    _against_others,
    _weak_spots,
    _threshold,
    _classes,
    _probabilities,
    _amount_of_data,
    _reading,
)


def find(result: Result) -> tuple[Finding, ...]:
    """Warnings first, and within a severity in the order of the rules, which is that of their weight."""
    return tuple(
        sorted((finding for rule in _RULES for finding in rule(result)), key=lambda one: one.severity == "note")
    )
