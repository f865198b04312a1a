"""Reading the group that each row is in: its slice, period, split or cluster."""

import zlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.arrays import Array, in_precision_of
from reportgen.load.cells.dates import day_column
from reportgen.load.cells.numbers import numbers
from reportgen.load.cells.values import column_of, encode, refuse_first
from reportgen.load.labels.spellings import MISSING

CLUSTER_BUCKETS = 2048
NO_VALUE = "(missing)"
EVALUATED, TRAIN, OTHER_SPLIT = range(3)


@dataclass(frozen=True)
class Grouping:
    """Gives each row the index of one of `values`, or MISSING for a row with no date."""

    column: str
    values: tuple[str, ...]
    sizes: tuple[int, ...]
    codes: dict[str, int]
    edges: tuple[float, ...] | None = None
    """The lower edge of each band of numbers but the first."""
    unit: str | None = None
    """For dates, the length of a period."""
    overlap: tuple[str, str] | None = None
    """The first evaluated day and the last training day, if they come in that order."""

    def read(self, table: pa.Table, missing: tuple[str, ...]) -> Array:
        if self.edges is not None:
            values = numbers(table, self.column, missing)
            bands = np.searchsorted(in_precision_of(values, self.edges), values, side="right")
            return np.where(np.isnan(values), len(self.edges) + 1, bands).astype(np.int16)
        column = column_of(table, self.column)
        return encode(day_column(column) if self.unit else column, lambda text: self.codes.get(text, MISSING))


@dataclass(frozen=True)
class Clusters:
    """Numbers the clusters. Many are pooled at random, which leaves a variance unbiased and the tally small."""

    column: str
    codes: dict[str, int] | None

    def read(self, table: pa.Table) -> Array:
        def code_of(text: str) -> int:
            if self.codes is not None:
                return self.codes.get(text, MISSING)
            return zlib.crc32(text.encode()) * 2654435761 % 2**32 * CLUSTER_BUCKETS >> 32 if text else MISSING

        column = column_of(table, self.column)
        codes = encode(column, code_of)
        refuse_first(codes == MISSING, column, self.column, "With --cluster, every row needs a cluster.")
        return codes
