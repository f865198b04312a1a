"""From the counts of the main scan to every number in the result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.analyses.comparison.differences import by_joint_cells, comparable
from reportgen.analyses.groups import slices as review
from reportgen.analyses.performance import gather_evidence, model_result
from reportgen.arrays import ratio
from reportgen.background import in_background, in_second_process
from reportgen.errors import InputError, quote
from reportgen.load.settle import Settled
from reportgen.load.source import Engine, IdCheck
from reportgen.metrics.measure import estimates
from reportgen.metrics.measurement import Measured, measure_tally
from reportgen.metrics.uncertainty.clusters import Spreads, inflations, scan_influences
from reportgen.options.table import Options
from reportgen.result.evidence import Evidence, Features
from reportgen.result.result import Comparison, Data, Disparity, ModelResult, Timeline, Training
from reportgen.tally.counts import Counts
from reportgen.tally.scopes import Scope, Scopes
from reportgen.tally.tally import Tally

GROWTH_STEPS = (2, 2.5, 3, 3.5, 4, 5, 6, 8)


@dataclass(frozen=True)
class Assessment:
    models: tuple[ModelResult, ...]
    evidence: Evidence
    comparisons: tuple[Comparison, ...]
    disparities: tuple[Disparity, ...]
    timeline: Timeline | None
    training: Training | None
    clusters: int | None
    first: Measured


def describe_data(name: str, settled: Settled, counts: Counts, ids: IdCheck | None) -> Data:
    tally, plan = counts.tallies[Scope(0)], settled.plan
    support, squares = tally.truth.dense(len(plan.classes))
    if not 0 < squares.sum() < 1e150:
        raise InputError(f"{name} has no rows left to evaluate, or weights too large or too small to square.")
    return Data(
        name=name,
        reading=settled.reading,
        classes=plan.classes,
        cases=tuple(map(int, tally.cases)),
        shares=tuple((support / support.sum()).tolist()),
        effective_rows=float(support.sum() ** 2 / squares.sum()),
        effective_cases=effective_cases(tally),
        read=counts.read,
        excluded=dict(sorted(counts.excluded.items())),
        unsummed=counts.unsummed,
        repeated_ids=ids.repeated if ids else 0,
        ids_in_training=ids.in_training if ids else 0,
        clusters_pooled=plan.clusters is not None and plan.clusters.codes is None,
    )


def effective_cases(tally: Tally) -> tuple[float, ...]:
    """Kish's effective rows of each true class."""
    support, squares = tally.truth.dense(tally.detail.classes)
    return tuple(np.fmax(ratio(support**2, squares), 0).round(6).tolist())


def assess(engine: Engine, settled: Settled, scopes: Scopes, counts: Counts, options: Options) -> Assessment:
    plan = scopes.plan
    rivals = range(1, len(plan.models))
    if silent := [plan.models[model].name for model in rivals if not counts.tallies[Scope(model)].rows]:
        raise InputError(f"{quote(silent[0])} has no answer for any evaluated row, so there is nothing to compare.")
    groups_beside_the_scan = None if plan.clusters else _start_on_groups(scopes, counts, options)
    needed = (scope for scope in counts.tallies if plan.clusters or not scope.where)
    measured = _measure(needed, scopes, counts, options)
    whole = [measured[Scope(model)] for model in range(len(plan.models))]
    shared = {model: measured.get(Scope(model, part="shared"), whole[0]) for model in rivals}
    spreads = _last_scan(engine, scopes, counts, measured, shared)

    if groups_beside_the_scan:
        groups = groups_beside_the_scan()
    else:
        groups = [review.review_groups(plan, measured, model, counts) for model in range(len(plan.models))]
    models = [
        replace(model_result(model, plan.classes, one), slices=its.slices, periods=its.periods)
        for model, one, its in zip(plan.models, whole, groups, strict=True)
    ]
    evidence = gather_evidence(whole, models[0])
    if sample := counts.features:
        evidence = replace(evidence, features=Features(plan.features, sample.values, sample.truth, sample.wrong))
    comparisons = tuple(
        review.comparison(
            plan, model, shared[model], whole[model], counts, spreads, settled.unmatched.get(plan.models[model].name, 0)
        )
        for model in rivals
    )
    trained = measured.get(Scope(0, part="train"))
    return Assessment(
        models=tuple(models),
        evidence=evidence,
        comparisons=comparisons,
        disparities=review.disparities(models[0].slices, [one.column for one in plan.groupings if not one.unit]),
        timeline=groups[0].timeline,
        training=review.training(plan, trained, models[0]) if trained else None,
        clusters=spreads.clusters(Scope(0)),
        first=whole[0],
    )


def _measure(chosen: Iterable[Scope], scopes: Scopes, counts: Counts, options: Options) -> dict[Scope, Measured]:
    return {
        scope: measure_tally(
            counts.tallies[scope],
            options,
            scopes.plan.models[scopes.answering(scope)].threshold,
            not scope.where and scope.part != "train",
        )
        for scope in chosen
    }


def _start_on_groups(scopes: Scopes, counts: Counts, options: Options) -> Callable[[], list[review.Groups]]:
    """Without clusters, slices and periods need nothing from the last scan. Gives a function that waits for them."""

    def of(models: range) -> list[review.Groups]:
        chosen = (scope for scope in counts.tallies if scope.where and scope.model in models)
        measured = _measure(chosen, scopes, counts, options)
        return [review.review_groups(scopes.plan, measured, model, counts) for model in models]

    everyone = range(len(scopes.plan.models))
    if len(everyone) == 1 or not scopes.plan.groupings:
        return partial(of, everyone)
    half = len(everyone) // 2
    # In this order, so that the thread holds no lock when the process forks.
    later = in_second_process(partial(of, everyone[half:]))
    earlier = in_background(partial(of, everyone[:half]))
    return lambda: earlier.result() + later()


def _last_scan(
    engine: Engine, scopes: Scopes, counts: Counts, measured: dict[Scope, Measured], shared: dict[int, Measured]
) -> Spreads:
    pairs = {}
    for model, mine in shared.items():
        settled = by_joint_cells(mine, model in counts.joint)
        pairs[model] = {
            key: pair for key, pair in comparable(mine, measured[Scope(model)]).items() if key not in settled
        }
    spreads = scan_influences(engine, scopes, measured, pairs)
    for scope, one in measured.items():
        one.inflation = inflations(spreads, scope, one)
        if one.inflation and scope == Scope(scope.model):
            one.decide()
    return spreads


def growth_to_halve(measured: Measured, key: str) -> float | None:
    """How many times as many rows would halve a metric's interval: about four, and fewer near a bound."""
    measure, inflation = measured.measures[key], measured.inflation.get(key, 1.0)

    def width(growth: float) -> float:
        estimate = estimates(key, measure, measured.options.ci_level, inflation / growth)[0]
        return 0.0 if estimate.low is None or estimate.high is None else estimate.high - estimate.low

    half = width(1) / 2
    return next((growth for growth in GROWTH_STEPS if width(growth) <= half * 1.03), GROWTH_STEPS[-1]) if half else None
