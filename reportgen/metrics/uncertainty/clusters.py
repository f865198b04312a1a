"""The last scan, for clusters and comparisons: each row's influence is looked up in the finished tallies and summed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from reportgen.arrays import Array, dot, ratio
from reportgen.load.columns.groups import CLUSTER_BUCKETS
from reportgen.load.plan.plan import Rows
from reportgen.load.source import Engine
from reportgen.metrics.measure import Influence, Measure
from reportgen.metrics.measurement import Measured
from reportgen.metrics.uncertainty.intervals import t_of, z_of
from reportgen.tally.counts import merge_by_key, scoped_rows
from reportgen.tally.scopes import Scope, Scopes

MOST_CLASSES_APART = 30
"""With more classes, each class's inflation is taken from the matching overall metric."""
FEWEST_FREEDOM = 10
"""Below this the cause is a handful of errors, which each interval already allows for."""
ROWS = "rows"


@dataclass
class Spread:
    """Sums of weighted influences: squared row by row, and within each cluster."""

    independent: float
    by_cluster: Array | None

    @classmethod
    def of(cls, influence: Array, rows: Rows, clusters: int) -> Self:
        mass, squares = rows.mass, rows.squares
        weighted = influence if mass is None else influence * mass
        independent = dot(weighted if squares is None else influence * squares, influence)
        return cls(independent, None if rows.cluster is None else np.bincount(rows.cluster, weighted, clusters))

    def merge(self, other: Self) -> None:
        self.independent += other.independent
        if self.by_cluster is not None:
            self.by_cluster = self.by_cluster + other.by_cluster

    @property
    def clusters(self) -> int:
        if self.by_cluster is None:
            return 0
        # Influences that cancel leave 0 or a rounding error, depending on the order of the rows.
        return int(np.count_nonzero(self.by_cluster**2 > 1e-24 * self.independent))

    def freedom(self, clusters: int) -> float:
        """Satterthwaite's degrees of freedom: fewer when a few clusters hold most of the variance."""
        assert self.by_cluster is not None
        squared = self.by_cluster**2
        parts = np.fmax(ratio(squared, squared.sum()), 0)
        return min(max(2 / max(dot(parts, parts) - 1 / clusters, 1e-12), FEWEST_FREEDOM), clusters - 1)

    def design_effect(self, clusters: int) -> float:
        """Never under 1: rows that are not independent should not look more certain by luck."""
        if self.by_cluster is None:
            return 1.0
        clustered = dot(self.by_cluster, self.by_cluster) * clusters / max(clusters - 1, 1)
        return max(clustered / self.independent, 1.0)


@dataclass
class Spreads:
    alone: dict[tuple[Scope, str, int], Spread]
    paired: dict[tuple[int, str], Spread]

    def merge(self, other: Self) -> None:
        merge_by_key(self.alone, other.alone)
        merge_by_key(self.paired, other.paired)

    def add(self, scope: Scope, influences: dict[str, Influence], rows: Rows, clusters: int) -> None:
        self.alone[scope, ROWS, 0] = Spread.of(np.ones(len(rows)), rows, clusters)
        for key, influence in influences.items():
            for place, values in enumerate(influence(rows)):
                self.alone[scope, key, place] = Spread.of(values, rows, clusters)

    def clusters(self, scope: Scope) -> int | None:
        found = self.alone.get((scope, ROWS, 0))
        return found.clusters if found else None


_Alone = dict[Scope, dict[str, Influence]]
_Paired = dict[int, dict[str, tuple[Influence, Influence]]]


def scan_influences(
    engine: Engine,
    scopes: Scopes,
    measured: dict[Scope, Measured],
    pairs: dict[int, dict[str, tuple[Measure, Measure]]],
) -> Spreads:
    alone = {scope: dict(own_influences(one)) for scope, one in measured.items()} if scopes.plan.clusters else {}
    paired = {
        model: {key: (a.influence, b.influence) for key, (a, b) in pair.items() if a.influence and b.influence}
        for model, pair in pairs.items()
    }
    if not alone and not any(paired.values()):
        return Spreads({}, {})
    return engine.fold(partial(_sum_influences, scopes, alone, paired), scopes.plan.columns, "Weighing the noise")


def own_influences(measured: Measured) -> Iterator[tuple[str, Influence]]:
    few = measured.tally.detail.classes <= MOST_CLASSES_APART
    named = {**measured.measures, **{f"{key}[]": one for key, one in measured.per_class.items() if few}}
    for key, measure in named.items():
        if measure.influence and not np.isnan(measure.value).all():
            yield key, measure.influence


def _sum_influences(scopes: Scopes, alone: _Alone, paired: _Paired, table: pa.Table) -> Spreads:
    batch, spreads, known = scopes.plan.decode(table), Spreads({}, {}), scopes.plan.clusters
    clusters = len(known.codes) if known and known.codes else CLUSTER_BUCKETS
    for scope, rows in scoped_rows(scopes, batch) if alone else ():
        if scope in alone:
            spreads.add(scope, alone[scope], rows, clusters)
    for model, influences in paired.items():
        rows = batch.rows.of_models(0, model)
        for key, (mine, theirs) in influences.items():
            difference = next(mine(rows.of_models(0))) - next(theirs(rows.of_models(1)))
            spreads.paired[model, key] = Spread.of(difference, rows, clusters)
    return spreads


def inflations(spreads: Spreads, scope: Scope, measured: Measured) -> dict[str, Any]:
    """For each measure, the design effect times the allowance for a t quantile in place of a normal one."""
    everything = spreads.alone.get((scope, ROWS, 0))
    if everything is None:
        return {}
    level = measured.options.ci_level

    def inflation(key: str, place: int = 0) -> float:
        spread = spreads.alone.get((scope, key, place), everything)
        # With no errors or a single cluster there is no telling, so each cluster counts as one case.
        if spread.independent < 1e-24 or everything.clusters < 2:
            spread = everything
        clusters = spread.clusters if spread.clusters > 1 else everything.clusters
        return spread.design_effect(clusters) * (t_of(level, spread.freedom(clusters)) / z_of(level)) ** 2

    found: dict[str, Any] = {
        key: inflation(key if measure.influence else measure.like or key) for key, measure in measured.measures.items()
    }
    for key, measure in measured.per_class.items():
        if (scope, f"{key}[]", 0) in spreads.alone:
            found[f"{key}[]"] = np.array([inflation(f"{key}[]", place) for place in range(len(measure.value))])
        else:
            found[f"{key}[]"] = found.get(f"{key}_macro", found.get(measure.like or "", inflation(ROWS)))
    return found
