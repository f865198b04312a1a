"""Which ids occur more than once, exactly and in bounded memory."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Array
from reportgen.engines.spilling import database, load
from reportgen.load.cells.hashes import hashed_text
from reportgen.load.cells.values import column_of
from reportgen.load.engine import IdCheck

Scan = Callable[[Callable[[pa.Table], Any]], Iterator[Any]]
"""Runs a function on each chunk of `id` and `train`."""
MOST_HASHES = 30_000_000
_MARK_BITS = 24
_REPEATS = """
    SELECT count(*) FILTER (evaluated > 1), count(*) FILTER (evaluated > 0 AND trained > 0), min(id)
    FROM (SELECT id, sum(1 - train) AS evaluated, sum(train) AS trained FROM ids GROUP BY id HAVING count(*) > 1)
"""


def find_repeats(scan: Scan) -> tuple[IdCheck, str]:
    """Also gives one such id. Sorting hashes is far quicker than grouping text, and mostly leaves none to group."""
    suspects = _suspects(scan)
    if suspects is not None and not suspects.any():
        return IdCheck(0, 0), ""
    with database() as connection:
        load(connection, "ids", scan(partial(_suspected, suspects)))
        ((repeated, in_training, example),) = connection.sql(_REPEATS).fetchall()
    return IdCheck(repeated, in_training), example or ""


def _suspects(scan: Scan) -> Array | None:
    """Marks the first bits of each hash that repeats. None if there are too many to hold."""
    parts: list[Array] = []
    for part in scan(_hashes):
        parts.append(part)
        if sum(map(len, parts)) > MOST_HASHES:
            return None
    hashes, marks = np.concatenate(parts), np.zeros(1 << _MARK_BITS, bool)
    parts.clear()
    hashes.sort()
    marks[_first_bits(hashes[1:][hashes[1:] == hashes[:-1]])] = True
    return marks


def _hashes(table: pa.Table) -> Array:
    return hashed_text(column_of(table, "id"))


def _first_bits(hashes: Array) -> Array:
    return hashes >> np.uint64(64 - _MARK_BITS)


def _suspected(suspects: Array | None, table: pa.Table) -> pa.Table:
    return table if suspects is None else table.filter(suspects[_first_bits(_hashes(table))])
