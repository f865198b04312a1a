"""Ids to numbers that look random, and are the same in every format and on every machine."""

import numpy as np
import pyarrow as pa

from reportgen.arrays import Array
from reportgen.load.cells.values import identifiers

_BY_PLACE = np.random.default_rng(0).integers(1 << 63, size=256, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


def hashed(column: pa.Array) -> tuple[Array, Array]:
    """A 64-bit hash for each row, and a mask of the rows that hold no id."""
    encoded = column.dictionary_encode(null_encoding="encode")
    texts = identifiers(encoded.dictionary).fill_null("").cast(pa.large_string())
    _, offsets, content = texts.buffers()
    ends = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    letters, lengths = np.frombuffer(content or b"", np.uint8), np.diff(ends)
    hashes, longer = np.zeros(len(texts), np.uint64), np.arange(len(texts))
    for place in range(int(lengths.max(initial=0))):
        longer = longer[lengths[longer] > place]
        hashes[longer] += letters[ends[longer] + place] * _BY_PLACE[place % len(_BY_PLACE)]
    for shift in (32, 29):
        hashes = (hashes ^ hashes >> np.uint64(shift)) * _BY_PLACE[0]
    rows = encoded.indices.to_numpy()
    return hashes[rows], (lengths == 0)[rows]
