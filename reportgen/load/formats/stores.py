"""Files and folders in S3 or Google Cloud Storage. They are read several times, so they are copied first."""

from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError, ReportgenError
from reportgen.load.formats.tables import DELTA, table_around
from reportgen.options.addresses import last_step, without_secrets

SCHEMES = ("s3://", "gs://")


def download(address: str, folder: Path) -> Path:
    from pyarrow import fs

    shown, copy = without_secrets(address), folder / last_step(address)
    if not address.startswith(SCHEMES):
        raise InputError(f"Cannot read {shown}: of addresses, only s3:// and gs:// are read. Download it first.")
    try:
        store, path = fs.FileSystem.from_uri(address.replace(" ", "%20"))
        found = store.get_file_info(path)
        if found.type == fs.FileType.NotFound:
            raise InputError(f"Cannot read {shown}: there is no such file or folder.")
        table = None if found.is_file else table_around(found.path, partial(_holds, store))
        if table and table.keeper is not DELTA:
            raise table.refusal(shown)
        if table and table.steps:  # A partition means nothing without the table's log.
            _copy(store, store.get_file_info(f"{table.root}/{DELTA.mark}"), folder / DELTA.mark, folder)
            copy = folder.joinpath(*table.steps)
        _copy(store, found, copy, folder)
    except pa.ArrowInvalid:
        # Arrow's message quotes pieces of the address, which may be those of a secret.
        raise InputError(f"Cannot read {shown}: the address is malformed. Write a / in a secret as %2F.") from None
    except (OSError, pa.ArrowException) as error:
        raise ReportgenError(f"Cannot read {shown}: {without_secrets(str(error)).splitlines()[0]}") from None
    return copy


def _copy(store: Any, found: Any, copy: Path, within: Path) -> None:
    from pyarrow import fs

    for file in [found] if found.is_file else store.get_file_info(fs.FileSelector(found.path, recursive=True)):
        target = Path(copy, file.path.removeprefix(found.path).lstrip("/"))
        # A key may hold "..", which in a store means nothing.
        if file.is_file and target.resolve().is_relative_to(within.resolve()):
            target.parent.mkdir(parents=True, exist_ok=True)
            fs.copy_files(file.path, str(target), source_filesystem=store)


def _holds(store: Any, folder: str, pattern: str) -> bool:
    from pyarrow import fs

    place, _, name = f"{folder}/{pattern}".rpartition("/")
    try:
        entries = store.get_file_info(fs.FileSelector(place, allow_not_found=True))
    except OSError:  # A job's rights often end at its own prefix.
        return False
    return any(fnmatchcase(entry.base_name, name) for entry in entries)
