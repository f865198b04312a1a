"""One model's slices and periods."""

from dataclasses import replace
from typing import NamedTuple

from reportgen.analyses.groups import gaps
from reportgen.analyses.performance import confusion_matrix
from reportgen.load.plan import Plan
from reportgen.metrics.measurement import Measurement
from reportgen.result import Disparity, Group, Timeline
from reportgen.tally.counts import Counts
from reportgen.tally.scopes import Scope, Where


class Groups(NamedTuple):
    """Those of one model."""

    slices: tuple[Group, ...]
    periods: tuple[Group, ...]
    timeline: Timeline | None


def _group(plan: Plan, where: Where, measured: Measurement) -> Group:
    tally = measured.tally
    conditions = {plan.groupings[column].column: plan.groupings[column].values[value] for column, value in where}
    name = ", ".join(f"{column}={value}" for column, value in conditions.items())
    support, matrix = tally.support, confusion_matrix(tally)
    return Group(
        name=next(iter(conditions.values())) if plan.groupings[where[0][0]].unit else name,
        where=conditions,
        rows=tally.rows,
        prevalence=float(support[1] / support.sum()) if plan.task.is_binary else None,
        flagged_share=float((matrix[0][1] + matrix[1][1]) / support.sum()) if plan.task.is_binary and matrix else None,
        confusion=matrix,
        metrics=measured.metrics(),
        error_bound=tally.error_bound,
        judged=gaps.judged_metrics(measured),
    )


def _groups_of(plan: Plan, measured: dict[Scope, Measurement], model: int, dated: bool) -> dict[Where, Measurement]:
    mine = {scope.where: one for scope, one in measured.items() if scope.model == model and scope.where}
    ordered = sorted(mine, key=lambda where: (len(where), [column for column, _ in where], where))
    return {where: mine[where] for where in ordered if bool(plan.groupings[where[0][0]].unit) == dated}


def _slices(plan: Plan, measured: dict[Scope, Measurement], model: int) -> tuple[Group, ...]:
    chosen = _groups_of(plan, measured, model, dated=False)
    groups = {where: _group(plan, where, one) for where, one in chosen.items()}
    weak, explained = gaps.weak_slices(chosen)
    return tuple(
        replace(group, gap=weak.get(where), explained_by=groups[explained[where]].name if where in explained else None)
        for where, group in groups.items()
    )


def _periods(
    plan: Plan, measured: dict[Scope, Measurement], model: int, rows: int
) -> tuple[tuple[Group, ...], Timeline | None]:
    dates = plan.dates
    chosen = _groups_of(plan, measured, model, dated=True)
    if not (dates and dates.unit and chosen):
        return (), None
    weak, drop = gaps.weak_periods(list(chosen.values()))
    groups = tuple(replace(_group(plan, *item), gap=weak.get(at)) for at, item in enumerate(chosen.items()))
    timeline = Timeline(dates.column, dates.unit, rows - sum(one.rows for one in groups))
    if drop:
        timeline = replace(timeline, first=groups[drop[0]].name, last=groups[drop[1]].name, drop=drop[2])
    return groups, timeline


def review_groups(plan: Plan, measured: dict[Scope, Measurement], model: int, counts: Counts) -> Groups:
    return Groups(_slices(plan, measured, model), *_periods(plan, measured, model, counts.tallies[Scope(model)].rows))


def disparities(groups: tuple[Group, ...], columns: list[str]) -> tuple[Disparity, ...]:
    """The widest gaps among the values of each slice column that have enough rows."""
    found = []
    for column in columns:
        among = [group for group in groups if list(group.where) == [column]]
        binary = any(group.prevalence is not None for group in among)
        for key in ("recall", "fpr", "flagged") if binary else ("accuracy",):
            rates = [
                (rate, group.where[column])
                for group in among
                if ("accuracy" if key == "flagged" else key) in group.judged
                and (rate := group.flagged_share if key == "flagged" else group.metrics[key].value) is not None
            ]
            if len(rates) > 1:
                found.append(Disparity(column, key, min(rates)[::-1], max(rates)[::-1]))
    return tuple(found)
