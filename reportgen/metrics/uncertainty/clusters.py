"""Sums of the rows' influences on a metric, which give its variance with and without clusters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Array, dot, ratio
from reportgen.rows import Rows

FEWEST_FREEDOM = 10
"""Below this the cause is a handful of errors, which each interval already allows for."""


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
