"""Arrow's extension types whose storage is not their meaning: January 2024 is stored as 648, and a UUID as bytes."""

import json
import re
from collections.abc import Callable
from typing import Any
from uuid import UUID

import pyarrow as pa

from reportgen.load.cells.values import workable

_RENAMED_UNITS = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
"""Files from before pandas 2.2 use the names on the left."""


def as_meant(table: pa.Table) -> pa.Table:
    """The table with those columns as the text that their writer would print."""
    for place, field in enumerate(table.schema):
        name, settings = _extension_of(field)
        if name in _SPELLERS:
            column = table.column(place).combine_chunks()
            encoded = getattr(column, "storage", column).dictionary_encode()
            texts = pa.array(_SPELLERS[name](encoded.dictionary, settings), pa.string())
            table = table.set_column(place, field.name, texts.take(encoded.indices))
        elif not name and field.type in (pa.string_view(), pa.binary_view()):  # Arrow cannot pick rows from a view.
            table = table.set_column(place, field.name, table.column(place).cast(workable(field.type)))
    return table


def _extension_of(field: pa.Field) -> tuple[str, bytes]:
    """Until its library has registered the type in this process, only the field's metadata tells of it."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    if isinstance(field.type, pa.BaseExtensionType):
        return field.type.extension_name, b""
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode(errors="replace")
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def period_text(period: Any) -> str:
    """A fiscal 2024Q1 or 2024 would pass for the calendar's, so it is given as its first and last days."""
    if re.search(r"[QY]-(?!DEC)", period.freqstr):
        return f"{period.asfreq('D', 'start')}/{period.asfreq('D', 'end')}"
    return str(period)


def _periods(ordinals: pa.Array, settings: bytes) -> list[str]:
    import pandas as pd

    unit = re.sub(r"^(\d*)([AHTSLUN])\b", lambda old: old[1] + _RENAMED_UNITS[old[2]], json.loads(settings)["freq"])
    return [period_text(pd.Period(ordinal=ordinal, freq=unit)) for ordinal in ordinals.to_pylist()]


def _uuids(stored: pa.Array, _: bytes) -> list[str]:
    return [str(UUID(bytes=value)) for value in stored.to_pylist()]


_SPELLERS: dict[str, Callable[[pa.Array, bytes], list[str]]] = {"pandas.period": _periods, "arrow.uuid": _uuids}
