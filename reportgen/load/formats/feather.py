"""Feather, which is Arrow's own file format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from reportgen.load.source import Chunk, Source, TableSource, refusing_damage, shifted


class FeatherSource(Source):
    def __init__(self, path: Path, name: str) -> None:
        self.name, self.files, self._path, self.notes = name, [path], path, {}
        with refusing_damage(name, "Feather"), pa.OSFile(str(path)) as stream:
            self.columns = pa.ipc.open_file(stream).schema.names

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        wanted = pa.ipc.IpcReadOptions(included_fields=[self.columns.index(column) for column in columns])
        with refusing_damage(self.name, "Feather"), pa.OSFile(str(self._path)) as stream:
            reader, start = pa.ipc.open_file(stream, options=wanted), 0
            for index in range(reader.num_record_batches):
                table = pa.Table.from_batches([reader.get_batch(index)])
                table.validate(full=True)
                place = shifted(lambda row: f"{self.name}, row {row + 1}", start)
                yield from TableSource(self.name, table, place=place).chunks(columns)
                start += len(table)
