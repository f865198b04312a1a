"""Columns that hold every class's score in one cell: lists, lists written as text, and Spark vectors."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Array
from reportgen.load.cells.numbers import parse_numbers
from reportgen.load.cells.values import column_of, is_text, refuse_first
from reportgen.load.source import BadValue


def holds_lists(column: pa.Array) -> bool:
    if is_text(column):
        return bool(pc.any(pc.match_substring_regex(column.slice(0, 1000), r"^\s*\[[\d\s.,eE+-]+\]\s*$")).as_py())
    return _is_spark_vector(column) or _is_list(column)


def _is_list(column: pa.Array) -> bool:
    return hasattr(column, "value_lengths") and not pa.types.is_map(column.type)


def _is_spark_vector(column: pa.Array) -> bool:
    parts = {part.name for part in column.type} if pa.types.is_struct(column.type) else set()
    return parts >= {"type", "size", "indices", "values"} and _is_list(column.field("values"))


def matrix(table: pa.Table, name: str, width: int | None = None, missing: Sequence[str] = ()) -> Array:
    """The column as one row of scores for each row. A missing list is a row of NaN."""
    column = column_of(table, name)
    lists = column
    if _is_spark_vector(column):
        lists = pc.struct_field(column, "values")
    elif is_text(column):
        inner = pc.utf8_trim(column, "[] \n")
        lists = pc.split_pattern_regex(pc.if_else(pc.equal(inner, ""), None, inner), r"\s*,\s*|\s+")
    elif not _is_list(column):
        refuse_first(column.is_valid().to_numpy(zero_copy_only=False), column, name, "Expected a list of scores.")
        return np.full((len(column), width or 0), np.nan)

    stored = pc.list_value_length(lists).fill_null(0).to_numpy()
    lengths, sparse = stored, np.zeros(len(column), bool)
    if _is_spark_vector(column):
        sparse = pc.equal(pc.struct_field(column, "type"), 0).fill_null(False).to_numpy(zero_copy_only=False)
        lengths = np.where(sparse, pc.struct_field(column, "size").cast(pa.int64()).fill_null(0).to_numpy(), stored)
    flat = parse_numbers(lists.flatten(), missing)
    row_of = np.cumsum(stored).searchsorted
    if (bad := np.isinf(flat)).any():
        first = int(bad.argmax())
        raise BadValue(name, int(row_of(first, "right")), lists.flatten()[first].as_py(), "Expected a finite number.")
    if is_text(column):  # A word such as NA stands for the whole list.
        lengths = stored.copy()
        lengths[row_of(np.flatnonzero(np.isnan(flat)), "right")] = 0
    width = width or int(lengths[np.argmax(lengths > 0)] if len(lengths) else 0)
    refuse_first((lengths > 0) & (lengths != width), column, name, f"Expected {width} scores, as in the other rows.")
    if (stored == width).all():
        return flat.reshape(len(column), width)

    rows = np.repeat(np.arange(len(column)), stored)
    places = np.arange(len(flat)) - np.repeat(np.cumsum(stored) - stored, stored)
    if sparse[rows].any():
        places[sparse[rows]] = _sparse_places(column, name, sparse, stored, width)
    scores = np.zeros((len(column), width), flat.dtype)
    scores[lengths == 0] = np.nan
    kept = lengths[rows] > 0
    scores[rows[kept], places[kept]] = flat[kept]
    return scores


def _sparse_places(column: pa.Array, name: str, sparse: Array, stored: Array, width: int) -> Array:
    indices = pc.struct_field(column, "indices").cast(pa.list_(pa.int64()))
    broken = sparse & (pc.list_value_length(indices).fill_null(0).to_numpy() != stored)
    places = indices.filter(sparse).flatten().fill_null(-1).to_numpy()
    if not broken.any():
        broken[np.repeat(np.flatnonzero(sparse), stored[sparse])[(places < 0) | (places >= width)]] = True
    refuse_first(broken, column, name, f"A sparse vector has one index below {width} for each value.")
    return places
