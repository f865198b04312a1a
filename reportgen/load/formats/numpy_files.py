"""NumPy's .npy and .npz. Nothing is ever unpickled, since that would run code from the file."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import InputError, quote
from reportgen.load.formats.objects import ColumnsSource
from reportgen.load.formats.spreadsheets.header import known_names
from reportgen.load.source import Source
from reportgen.options import Options

_PICKLED = (
    "holds Python objects, which need unpickling. That can run code, so reportgen never does it. "
    "Save plain numbers or text, as with array.astype(str)."
)


def read_npy(path: Path, name: str, options: Options) -> Source:
    """One column, named after the file; or one for each field of a structured array."""
    with _refusing_damage(name), path.open("rb") as stream:
        array = _plain_array(stream)
    if array is None:
        raise InputError(f"{name} {_PICKLED}")
    if not array.ndim:
        raise InputError(f"{name} holds a single value. Expected one for each row.")
    fields = array.dtype.names
    return ColumnsSource({field: array[field] for field in fields} if fields else {path.stem: array}, name, [path])


def read_npz(path: Path, name: str, options: Options) -> Source:
    """One column for each array. Those that cannot be one, such as a Trainer's metrics, are left out."""
    arrays = {}
    with _refusing_damage(name), zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as stream:
                arrays[member.removesuffix(".npy")] = _plain_array(stream)
    plain = {key: array for key, array in arrays.items() if array is not None and array.ndim}
    needed = [key for key in arrays if known_names([key], options)] or list(arrays)
    if pickled := [key for key in needed if arrays[key] is None]:
        raise InputError(f"{name}, array {quote(pickled[0])} {_PICKLED}")
    rows = max((len(plain[key]) for key in needed if key in plain), default=0)
    has_role = {key for key in plain if known_names([key], options)}
    kept = {key: array for key, array in plain.items() if key in has_role or (len(array) == rows and array.ndim <= 2)}
    source = ColumnsSource(kept, name, [path])
    if left_out := [key for key in arrays if key not in kept]:
        source.notes["left_out"] = ", ".join(left_out)
    return source


def _plain_array(stream: IO[bytes]) -> Array | None:
    try:
        return np.lib.format.read_array(stream, allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} is cut short, damaged or not NumPy's ({str(error).splitlines()[0]}). Write it again with "
            "numpy.save or numpy.savez."
        ) from None
