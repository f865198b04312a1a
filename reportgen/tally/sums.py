"""The counts that are not score tables: cells of a confusion matrix, and running sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Array, dot

DENSE_CELLS = 1 << 16


@dataclass(frozen=True)
class Cells:
    """The weight and the squared weight of each numbered cell that occurs."""

    keys: Array
    mass: Array
    squares: Array

    @classmethod
    def count(cls, keys: Array, cells: int, mass: Array | None, squares: Array | None) -> Self:
        distinct = None
        if cells > DENSE_CELLS:
            distinct, keys = np.unique(keys, return_inverse=True)
        if mass is None and cells <= 8:  # A few comparisons beat bincount, which first widens every key.
            totals = np.array([np.count_nonzero(keys == key) for key in range(cells)], np.float64)
        else:
            totals = np.bincount(keys, mass).astype(np.float64)
        filled = np.flatnonzero(totals)
        squared = totals if squares is None else np.bincount(keys, squares)
        return cls(filled if distinct is None else distinct[filled], totals[filled], squared[filled])

    def __add__(self, other: "Cells") -> "Cells":
        keys, places = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        mass = np.bincount(places, np.concatenate([self.mass, other.mass]))
        return Cells(keys, mass, np.bincount(places, np.concatenate([self.squares, other.squares])))

    def dense(self, cells: int) -> tuple[Array, Array]:
        return np.bincount(self.keys, self.mass, cells) * 1.0, np.bincount(self.keys, self.squares, cells) * 1.0


def cell_keys(classes: int, *labels: Array) -> Array:
    """One number for each combination of labels, the first label most significant."""
    kind = np.int16 if classes ** len(labels) < 1 << 15 else np.int64
    keys: Array = labels[0].astype(kind)
    for more in labels[1:]:
        keys *= classes
        keys += more
    return keys


@dataclass(frozen=True)
class Moments:
    """Running sums of one value for each row, x, under weights w."""

    sums: Array
    """Of w, w², wx, w²x and w²x²."""
    largest: float

    @classmethod
    def of(cls, values: Array, mass: Array | None, squares: Array | None) -> Self:
        largest = float(values.max(initial=0))
        if mass is None:
            total = float(values.sum(dtype=np.float64))
            return cls(np.array([len(values), len(values), total, total, dot(values, values)]), largest)
        squares = mass if squares is None else squares
        sums = [mass.sum(), squares.sum(), dot(mass, values), dot(squares, values), dot(squares * values, values)]
        return cls(np.array(sums), largest)

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.sums + other.sums, max(self.largest, other.largest))

    @property
    def mean(self) -> float:
        return float(self.sums[2] / self.sums[0])

    @property
    def size(self) -> float:
        return float(self.sums[0] ** 2 / self.sums[1])

    @property
    def variance(self) -> float:
        """Of the mean."""
        mass, squares, _, first, second = self.sums
        return max(float(second - 2 * self.mean * first + self.mean**2 * squares), 0.0) / float(mass) ** 2
