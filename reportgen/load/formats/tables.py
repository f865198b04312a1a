"""Telling a table with a history from a plain folder. Its files hold rows that were overwritten or never committed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from reportgen.errors import InputError

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
Holds = Callable[[str, str], bool]
"""Whether a folder holds anything that matches a pattern. Each kind of storage answers in its own way."""


@dataclass(frozen=True)
class Keeper:
    """A system that knows which of a folder's files count."""

    what: str
    mark: str
    advice: str


DELTA = Keeper("a Delta table", "_delta_log", "Name the table's own folder, or one of its partitions.")
ICEBERG = Keeper(
    "an Iceberg table",
    "metadata/*.metadata.json",
    "Read it with pyiceberg (table.scan().to_arrow()) or in Spark (spark.table), and pass that to evaluate().",
)
HUDI = Keeper("a Hudi table", ".hoodie*", 'Read it with spark.read.format("hudi"), and pass the frame to evaluate().')
STREAM = Keeper(
    "the output of a Spark stream", "_spark_metadata", "Read the folder that holds _spark_metadata with --engine spark."
)
DATABRICKS = Keeper(
    "a folder with Databricks' commit files",
    "_committed_*",
    "Read it on Databricks and pass the frame to evaluate(), or copy the committed parts to a folder of their own.",
)
KEEPERS = (DELTA, ICEBERG, HUDI, STREAM, DATABRICKS)


@dataclass(frozen=True)
class KeptTable:
    keeper: Keeper
    root: str
    steps: tuple[str, ...] = ()
    """The way from the root down to the folder that was named."""

    def partition(self) -> dict[str, str | None]:
        return partition_values(self.steps)

    def refusal(self, name: str, verb: str = "is") -> InputError:
        return InputError(
            f"{name} {'is part of' if self.steps else verb} {self.keeper.what} ({self.keeper.mark}), whose files may "
            f"hold uncommitted, overwritten or deleted rows. {self.keeper.advice}"
        )


def partition_values(steps: tuple[str, ...]) -> dict[str, str | None]:
    pairs = [step.split("=", 1) for step in steps if "=" in step]
    return {unquote(key): None if value == HIVE_NULL else unquote(value) for key, value in pairs}


def table_around(folder: str, holds: Holds) -> KeptTable | None:
    """The table that this folder is, or is a partition of. Its steps are separated by slashes."""
    return next((table for table in _candidates(folder) if holds(table.root, table.keeper.mark)), None)


def _candidates(folder: str) -> Iterator[KeptTable]:
    root, steps = folder.rstrip("/"), tuple[str, ...]()
    while True:
        yield from (KeptTable(keeper, root, steps) for keeper in KEEPERS)
        root, _, step = root.rpartition("/")
        steps = (step, *steps)
        if root and step == "data":
            yield KeptTable(ICEBERG, root, steps)
        if not root or "=" not in step:
            return
