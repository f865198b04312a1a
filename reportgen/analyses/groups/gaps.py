"""Which slices and periods are clearly worse than the rest."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from scipy import special

from reportgen.metrics.catalogue import FEWEST_ROWS, Denominator, metric, sign
from reportgen.metrics.measurement import Measurement
from reportgen.metrics.uncertainty.intervals import auc_size
from reportgen.result import Gap
from reportgen.tally.scopes import Where

AUC_GAP, RATE_GAP = 0.03, 0.05
FALSE_ALARMS = 0.02
"""The chance that a sound model draws a finding: once for all slices, and once for all periods."""
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Pool:
    """One metric over some groups, as sums, so that "the rest" is a subtraction."""

    weight: float = 0.0
    total: float = 0.0
    noise: float = 0.0
    """Of weight² times the variance (ROC-AUC), or of weight² over the effective size (a rate)."""
    positives: float = 0.0
    negatives: float = 0.0

    def plus(self, other: Self, times: int = 1) -> "Pool":
        return Pool(*(a + times * b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def value(self) -> float:
        return min(max(self.total / self.weight, 0.0), 1.0)


def tested_metrics(measured: Measurement) -> list[str]:
    """Those that do not move with prevalence, where there are such."""
    keys = ("roc_auc", "recall", "fpr") if measured.tally.task.is_binary else ("accuracy",)
    return [key for key in keys if key in measured.measures]


def judged_metrics(measured: Measurement) -> frozenset[str]:
    """The metrics for which a group has enough rows."""
    cases = measured.tally.cases

    def rows_behind(key: str) -> float:
        over = metric(key).over if measured.tally.task.is_binary else Denominator.ALL
        if over in (Denominator.FLAGGED, Denominator.CLEARED):
            return float(measured.measures[key].size)
        by_class = {Denominator.NEGATIVES: cases[0], Denominator.POSITIVES: cases[1], Denominator.ALL: cases.sum()}
        return float(by_class.get(over, cases.min()))

    return frozenset(key for key in measured.measures if rows_behind(key) >= FEWEST_ROWS - 1e-9)


def _pool(measured: Measurement, key: str) -> Pool:
    measure, inflation = measured.measures[key], measured.inflation.get(key, 1.0)
    if math.isnan(measure.value):
        return Pool()
    weight, value = float(measure.base), float(measure.value)
    if key != "roc_auc":
        return Pool(weight, weight * value, weight**2 * inflation / float(measure.size))
    table = measured.tally.tables[1]
    sizes = table.positives.size / inflation, table.negatives.size / inflation
    return Pool(weight, weight * value, weight**2 * float(measure.variance) * inflation, *sizes)


def _added(pools: Iterable[Pool]) -> Pool:
    total = Pool()
    for pool in pools:
        total = total.plus(pool)
    return total


def _test(key: str, part: Pool, rest: Pool) -> Gap | None:
    """One-sided: is the part worse? None if either side is too small to say."""
    if min(part.weight, rest.weight) <= 1e-9 * (part.weight + rest.weight):
        return None
    if key == "roc_auc":
        both = part.plus(rest).value
        variance = sum(
            max(side.noise / side.weight**2, both * (1 - both) / auc_size(both, side.positives, side.negatives))
            for side in (part, rest)
        )
        p = float(special.ndtr((part.value - rest.value) / math.sqrt(variance))) if variance > 0 else 1.0
    else:
        sizes = [max(round(side.weight**2 / side.noise), 1) for side in (part, rest)]
        good = [side.value if sign(key) > 0 else 1 - side.value for side in (part, rest)]
        p = fisher_lower_tail(round(good[0] * sizes[0]), sizes[0], round(good[1] * sizes[1]), sizes[1])
    return Gap(key, part.value, rest.value, p)


def fisher_lower_tail(hits: int, rows: int, other_hits: int, other_rows: int) -> float:
    """The chance of so few hits in the first group if both have one rate."""
    total, all_hits = rows + other_rows, hits + other_hits
    mean = rows * all_hits / total
    deviation = math.sqrt(mean * (1 - all_hits / total) * other_rows / (total - 1))
    if deviation > 100:
        return float(special.ndtr((hits + 0.5 - mean) / deviation))
    first = max(0, all_hits - other_rows, int(min(hits, mean) - 12 * deviation - 20))
    counts = np.arange(first, min(hits, int(mean + 12 * deviation + 20)) + 1)

    def ways(out_of: int, chosen: Any) -> Any:
        return -special.betaln(out_of - chosen + 1, chosen + 1) - math.log(out_of + 1)

    logs = ways(rows, counts) + ways(other_rows, all_hits - counts) - ways(total, all_hits)
    return min(float(np.exp(logs).sum()), 1.0)


def _matters(gap: Gap) -> bool:
    return sign(gap.metric) * (gap.rest - gap.value) >= (AUC_GAP if gap.metric == "roc_auc" else RATE_GAP) - 1e-12


def _holm(tests: Sequence[tuple[Key, Gap | None]]) -> dict[Key, Gap]:
    """For each key, its clearest gap that survives Holm's correction and is large enough to matter."""
    made = sorted(((key, gap) for key, gap in tests if gap), key=lambda test: test[1].p_value)
    found: dict[Key, Gap] = {}
    for rank, (key, gap) in enumerate(made):
        if gap.p_value > FALSE_ALARMS / (len(made) - rank):
            break
        if _matters(gap):
            found.setdefault(key, gap)
    return found


def weak_slices(slices: dict[Where, Measurement]) -> tuple[dict[Where, Gap], dict[Where, Where]]:
    """The weak slices, and for those that are weak only through another, that other."""
    pools = {where: {key: _pool(one, key) for key in tested_metrics(one)} for where, one in slices.items()}
    totals: dict[tuple[tuple[int, ...], str], Pool] = defaultdict(Pool)
    for where, by_metric in pools.items():
        for key, pool in by_metric.items():
            totals[_columns(where), key] = totals[_columns(where), key].plus(pool)

    def rest(where: Where, key: str) -> Pool:
        return totals[_columns(where), key].plus(pools[where][key], -1)

    judged = {where: judged_metrics(one) for where, one in slices.items()}
    weak = _holm(
        [
            (where, _test(key, pool, rest(where, key)))
            for where, by_metric in pools.items()
            for key, pool in by_metric.items()
            if key in judged[where]
        ]
    )

    def weak_without(single: Where, pair: Where) -> bool:
        key = weak[single].metric
        others = (
            where for where in pools if _columns(where) == _columns(pair) and single[0] in where and where != pair
        )
        remainder = _added(pools[where][key] for where in others)
        gap = _test(key, remainder, rest(single, key))
        return gap is None or (gap.p_value < FALSE_ALARMS and _matters(gap))

    explained: dict[Where, Where] = {}
    pairs = sorted((where for where in weak if len(where) == 2), key=lambda where: weak[where].p_value)
    singles = [where for where in weak if len(where) == 1]
    for single in singles:
        if narrower := next((pair for pair in pairs if single[0] in pair and not weak_without(single, pair)), None):
            explained[single] = narrower
    for pair in set(pairs) - set(explained.values()):
        if wider := next((single for single in singles if single[0] in pair), None):
            explained[pair] = explained.get(wider, wider)
    return weak, explained


def _columns(where: Where) -> tuple[int, ...]:
    return tuple(column for column, _ in where)


def weak_periods(periods: Sequence[Measurement]) -> tuple[dict[int, Gap], tuple[int, int, Gap] | None]:
    """The weak periods, and the clearest drop: one period, or a run from the first period or up to the last."""
    count = len(periods)
    runs = {(at, at) for at in range(count)} | {(at, count - 1) for at in range(1, count)}
    runs |= {(0, at) for at in range(count - 1)}
    tests = []
    for key in tested_metrics(periods[0]) if periods else ():
        pools = [_pool(period, key) for period in periods]
        total = _added(pools)
        for first, last in sorted(runs):
            if first < last or key in judged_metrics(periods[first]):
                part = _added(pools[first : last + 1])
                enough = key != "roc_auc" or min(part.positives, part.negatives) >= FEWEST_ROWS
                tests.append(((first, last), _test(key, part, total.plus(part, -1)) if enough else None))
    weak = _holm(tests)
    if not weak:
        return {}, None
    # Far in the tail every p-value is 0, so there the larger shortfall over more periods decides.
    (first, last), drop = min(
        weak.items(),
        key=lambda run: (run[1].p_value, -abs(run[1].rest - run[1].value) * (run[0][1] - run[0][0] + 1) ** 0.5),
    )
    alone = {start: gap for (start, end), gap in weak.items() if start == end}
    return {**dict.fromkeys(range(first, last + 1), drop), **alone}, (first, last, drop)
