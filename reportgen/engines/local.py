"""The engine for one machine: one thread reads chunks while others count them."""

import os
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Array
from reportgen.engines.reshaping import AsMeant, Derived, Filtered, Narrowed, Widened, pivoted
from reportgen.errors import InputError, quote
from reportgen.load.cells.values import column_of, identifiers
from reportgen.load.engine import HEAD_ROWS, IdCheck, Partial, repeated_key
from reportgen.load.source import BadValue, Chunk, Source, TableSource, no_rows, refuse_twin_columns

Progress = Callable[[str, int, int | None], None]
"""Told the scan's title, the rows done and the rows in all, if that is known."""
Value = TypeVar("Value")
WORKERS = min(os.cpu_count() or 1, 4)


class LocalEngine:
    def __init__(self, source: Source, progress: Progress | None = None) -> None:
        self._source: Source = AsMeant(source)
        self._progress = progress
        self.name, self.columns, self.notes = source.name, source.columns, source.notes
        self._kept: list[Chunk] = []
        self._rows = source.rows
        self._original = source

    def sha256(self) -> str | None:
        return self._original.sha256()

    def head(self, columns: Sequence[str]) -> pa.Table:
        with closing(self._chunks(columns)) as chunks:
            for chunk in chunks:
                return chunk.table.slice(0, HEAD_ROWS)
        raise no_rows(self.name)

    def fold(self, count: Callable[[pa.Table], Partial], columns: Sequence[str], title: str) -> Partial:
        total, done = None, 0
        for rows, part in self._map(count, columns):
            if total is None:
                total = part
            else:
                total.merge(part)
            done += rows
            if self._progress:
                self._progress(title, done, self._rows)
        if total is None:
            raise no_rows(self.name)
        self._rows = done
        return total

    def _map(self, count: Callable[[pa.Table], Value], columns: Sequence[str]) -> Iterator[tuple[int, Value]]:
        """Results come in the order of the chunks, so that sums and errors do not depend on timing."""

        def work(chunk: Chunk) -> tuple[int, Value]:
            try:
                return len(chunk.table), count(chunk.table)
            except BadValue as bad:
                raise bad.at(chunk.locate(bad.row)) from None

        pending: deque[Future[tuple[int, Value]]] = deque()
        with ThreadPoolExecutor(WORKERS) as pool, closing(self._chunks(columns)) as chunks:
            for chunk in chunks:
                pending.append(pool.submit(work, chunk))
                while pending and (len(pending) > WORKERS or pending[0].done()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _chunks(self, wanted: Sequence[str]) -> Generator[Chunk, None, None]:
        columns = list(dict.fromkeys(wanted))
        if self._kept and set(columns) <= set(self._kept[0].table.column_names):
            yield from self._kept
            return
        refuse_twin_columns(self.name, self.columns, columns)
        kept: list[Chunk] = []
        size = 0
        for chunk in self._source.chunks(columns):
            if len(chunk.table):
                size += chunk.table.nbytes
                kept = [*kept, chunk] if size <= self._source.kept_bytes else []
                yield chunk
        self._kept = kept

    def _collect(self, convert: Callable[[pa.Table], pa.Table], columns: Sequence[str]) -> pa.Table:
        tables = [table for _, table in self._map(convert, columns)]
        return pa.concat_tables(tables, promote_options="permissive")

    def drop(self, columns: Collection[str]) -> None:
        self._read_from(Narrowed(self._source, columns))

    def keep(self, column: str, wanted: Callable[[pa.Table], Array]) -> None:
        self._read_from(Filtered(self._source, column, wanted))
        self._rows = None

    def join(self, other: Self, renamed: dict[str, str], keys: tuple[str, str] | None) -> int:
        theirs = other._collect(lambda table: table.select(list(renamed)), list(renamed))
        theirs = theirs.rename_columns(list(renamed.values()))
        if keys is None:
            if unordered := next((one for one in (self, other) if not one._original.ordered), None):
                raise InputError(
                    f"{unordered.name} keeps no order of rows. Name the column to match them on with --id."
                )
            if self._rows is None:
                self._rows = sum(rows for rows, _ in self._map(len, self.columns[:1]))
            if len(theirs) != self._rows:
                raise InputError(
                    f"{self.name} has {self._rows:,} rows and {other.name} has {len(theirs):,}, so they cannot be "
                    "matched by order. Name the column that identifies a row with --id."
                )
            matches = pa.array(np.arange(len(theirs)))
        else:
            matches = pc.index_in(self._unique_ids(keys[0]), other._unique_ids(keys[1]), skip_nulls=True)
            if matches.null_count == len(matches):
                raise InputError(f"{self.name} and {other.name} share no value of {quote(keys[0])}. Check --id.")
        self._read_from(Widened(self._source, theirs.take(matches)))
        return len(theirs) - (len(matches) - matches.null_count)

    def derive(self, name: str, columns: Sequence[str], values_of: Callable[[pa.Table], pa.Array]) -> None:
        self._read_from(Derived(self._source, name, columns, values_of))

    def pivot(self, key: str, by: str, values: str, names: Mapping[str, str]) -> None:
        wide = pivoted(self._collect(lambda table: table.select(self.columns), self.columns), key, by, values, names)
        self._read_from(TableSource(self.name, wide, place=lambda row: f"{self.name}, id {quote(wide[key][row])}"))
        self._rows = len(wide)

    def _read_from(self, source: Source) -> None:
        self._source, self._kept, self.columns = source, [], source.columns

    def _unique_ids(self, column: str) -> pa.ChunkedArray:
        ids = self._collect(lambda table: pa.table({"id": identifiers(column_of(table, column))}), [column])["id"]
        counted = pc.value_counts(ids.drop_null())
        if len(repeated := counted.filter(pc.greater(counted.field("counts"), 1))):
            raise repeated_key(self.name, column, repeated.field("values")[0].as_py(), len(repeated))
        return ids

    def check_ids(self, ids_of: Callable[[pa.Table], pa.Table], columns: Sequence[str]) -> IdCheck:
        marked = self._collect(ids_of, columns)
        encoded = marked["id"].cast(pa.large_string()).combine_chunks().dictionary_encode()
        codes, train = encoded.indices.to_numpy(), marked["train"].to_numpy() == 1
        evaluated, trained = (np.bincount(codes[rows], minlength=len(encoded.dictionary)) for rows in (~train, train))
        return IdCheck(int((evaluated > 1).sum()), int(((evaluated > 0) & (trained > 0)).sum()))
