"""What an engine offers: it runs a function over every chunk of a source, and adds up the results."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

import pyarrow as pa

from reportgen.errors import InputError, quote

HEAD_ROWS = 1000


class Mergeable(Protocol):
    def merge(self, other: Self) -> None: ...


Partial = TypeVar("Partial", bound=Mergeable)


@dataclass(frozen=True)
class IdCheck:
    repeated: int
    """Evaluated ids that occur on more than one evaluated row."""
    in_training: int
    """Evaluated ids that also occur on a training row."""


class Engine(Protocol):
    """Runs a counting function over every chunk of a source and adds up the results."""

    name: str
    columns: list[str]
    notes: dict[str, str]

    def head(self, columns: Sequence[str]) -> pa.Table: ...

    def fold(self, count: Callable[[pa.Table], Partial], columns: Sequence[str], title: str) -> Partial: ...

    def sha256(self) -> str | None: ...

    def drop(self, columns: Collection[str]) -> None:
        """Never read these columns again, nor list them."""

    def join(self, other: Self, renamed: dict[str, str], keys: tuple[str, str] | None) -> int:
        """Add the other's columns under new names, matched on keys or else by position. Returns its unmatched rows."""

    def check_ids(self, ids_of: Callable[[pa.Table], pa.Table], columns: Sequence[str]) -> IdCheck:
        """`ids_of` turns a chunk into a table of `id` (text) and `train` (0 or 1)."""


def repeated_key(name: str, column: str, value: str) -> InputError:
    return InputError(
        f"{name}, column {quote(column)}: {quote(value)} occurs more than once, so rows cannot be matched on it. "
        "Name a unique column with --id, or leave --id out to match by order."
    )


@dataclass(frozen=True)
class Scan(Generic[Partial]):
    """One pass over the input, described by whoever needs it and run by the pipeline."""

    count: Callable[[pa.Table], Partial]
    columns: Sequence[str]
    title: str

    def on(self, engine: Engine) -> Partial:
        return engine.fold(self.count, self.columns, self.title)
