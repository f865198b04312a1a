"""What was checked, what that found, and what could not be checked. A report never implies more."""

from collections.abc import Callable

from reportgen.result import Check, Result

_Reason = Callable[[Result], str | None]
"""The code of why a check could not be run, if it could not."""


def _skill(result: Result) -> str | None:
    return "one_class" if result.has("one_class") else None


def _calibration(result: Result) -> str | None:
    if not result.data.task.exclusive:
        return "several_labels"
    return {None: "no_probabilities", "too_few": "too_few"}.get(result.headlines.calibration)


def _classes(result: Result) -> str | None:
    return "no_decisions" if result.model.wrong is None else _skill(result)


def _unless_looked_for(result: Result, *reasons: str) -> str:
    """The first of these for which a column was left, or else that there is none."""
    return next((why for why in (*reasons, "switched_off") if result.data.reading.left_for(why)), "no_column")


def _slices(result: Result) -> str | None:
    if result.slices_tested:
        return None
    return "too_few" if result.data.reading.choice("slice") else _unless_looked_for(result, "rare_values")


def _time(result: Result) -> str | None:
    if result.timeline:
        return None if result.timeline.tested else "too_few"
    return _unless_looked_for(result, "unclear_dates", "bad_dates", "one_period")


def _independence(result: Result) -> str | None:
    reading = result.data.reading
    known = reading.choice("cluster") or reading.left_for("unique_person")
    return None if known else _unless_looked_for(result, "few_ids", "ids_missing")


def _held_out(result: Result) -> str | None:
    known = result.data.reading.choice("split") or result.data.reading.left_for("no_training_rows")
    return None if known else _unless_looked_for(result)


def _comparison(result: Result) -> str | None:
    return None if result.comparisons or result.previous else _unless_looked_for(result, "other_model")


_CHECKS: dict[str, tuple[_Reason | None, tuple[str, ...]]] = {
    "beats_trivial": (_skill, ("scores_inverted", "no_better_than_trivial")),
    "comparison": (
        _comparison,
        ("worse_than_other", "worse_than_previous", "slice_got_worse", "class_got_worse", "previous_differs"),
    ),
    "classes": (_classes, ("weak_class", "class_never_predicted", "class_only_predicted", "averages_disagree")),
    "slices": (_slices, ("weak_slice", "group_gap")),
    "time": (_time, ("changes_over_time",)),
    "calibration": (_calibration, ("miscalibrated",)),
    "enough_rows": (None, ("too_little_data", "intervals_approximate", "few_clusters")),
    "independence": (_independence, ("rows_not_independent", "duplicate_ids", "repeats_unmatched")),
    "held_out": (_held_out, ("evaluated_on_training_rows", "train_test_gap")),
}


def checks(result: Result) -> tuple[Check, ...]:
    return tuple(_check(result, name, *how) for name, how in _CHECKS.items())


def _check(result: Result, name: str, reason: _Reason | None, codes: tuple[str, ...]) -> Check:
    why = reason(result) if reason else None
    warnings = [one for one in result.findings if one.severity == "warning"]
    found = next(
        (one for one in warnings if one.code in codes or (name == "enough_rows" and one.facts.get("few"))), None
    )
    if found and why != "one_class":
        return Check(name, "found", found.code, found.section)
    return Check(name, "not_run", why) if why else Check(name, "passed")
