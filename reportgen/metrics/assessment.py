"""From the counts of the main scan to every number in the result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import ratio
from reportgen.background import in_background
from reportgen.errors import InputError, quote
from reportgen.evidence import Evidence, Features
from reportgen.load.reading import Settled
from reportgen.load.source import Engine, IdCheck
from reportgen.metrics import review
from reportgen.metrics.differences import by_joint_cells, comparable
from reportgen.metrics.influences import Spreads, inflations, scan_influences
from reportgen.metrics.measure import estimates
from reportgen.metrics.measured import Measured, measure_tally
from reportgen.metrics.models import gather_evidence, model_result
from reportgen.options import Options
from reportgen.result import Comparison, Data, Disparity, ModelResult, Timeline, Training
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

    def measure(chosen: Iterable[Scope]) -> dict[Scope, Measured]:
        return {
            scope: measure_tally(
                counts.tallies[scope],
                options,
                plan.models[scopes.answering(scope)].threshold,
                not scope.where and scope.part != "train",
            )
            for scope in chosen
        }

    # The last scan needs the slices and periods only for clusters. Otherwise they are measured while it runs.
    groups = in_background(partial(measure, [scope for scope in counts.tallies if scope.where]))
    measured = measure(scope for scope in counts.tallies if not scope.where)
    if plan.clusters:
        measured |= groups.result()
    whole = [measured[Scope(model)] for model in range(len(plan.models))]
    shared = {model: measured.get(Scope(model, part="shared"), whole[0]) for model in rivals}
    spreads = _last_scan(engine, scopes, counts, measured, shared)
    measured |= groups.result()

    models, timelines = [], []
    for index, model in enumerate(plan.models):
        periods, timeline = review.periods(plan, measured, index)
        result = model_result(model, plan.classes, whole[index])
        models.append(replace(result, slices=review.slices(plan, measured, index), periods=periods))
        timelines.append(timeline)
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
        timeline=timelines[0],
        training=review.training(plan, trained, models[0]) if trained else None,
        clusters=spreads.clusters(Scope(0)),
        first=whole[0],
    )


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
