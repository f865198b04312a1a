"""Arrow columns of any type to labels, numbers and score matrices."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Array
from reportgen.load.source import BadValue

MISSING_WORDS = ("na", "nan", "null", "n/a", "?", "#n/a", "<na>")
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_WHOLE_IN_DISGUISE = re.compile(r"[+-]?(0|[1-9]\d{0,99})(\.0+|,00?)?|[+-]?\d\.\d+[eE][+-]\d\d")
_MAYBE_GROUPED = "^[+-]?[1-9]\\d{0,2}[,. '\xa0\u202f]\\d{3}"
_GROUPED = (
    (r"^[+-]?[1-9]\d{0,2}(,\d{3})+(,\d{3}|\.\d+)$", ","),
    (r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(\.\d{3}|,\d+)$", r"\."),
    ("^[+-]?[1-9]\\d{0,2}([ '\xa0\u202f]\\d{3})+([.,]\\d+)?$", "[ '\xa0\u202f]"),
)
"""Numbers whose thousands separator can be nothing else, each with that separator."""
_NOT_A_NUMBER = "Expected a finite number. Correct it, or name it with --missing if it marks a missing value."
_TWO_READINGS = "Its separator could mark thousands or decimals. Write the number without a thousands separator."


def spelling(value: Any) -> str:
    """The text of a label, the same however it was stored. Missing is empty."""
    if value is None or value != value:
        return ""
    if isinstance(value, float | Decimal):
        return str(int(value)) if float(value).is_integer() else str(value)
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    text = unicodedata.normalize("NFC", text).strip()
    if text.lower() in ("true", "false"):
        return text.capitalize()
    if _WHOLE_IN_DISGUISE.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return text


def is_text(column: pa.Array) -> bool:
    return column.type in (pa.string(), pa.large_string())


def column_of(table: pa.Table, name: str) -> pa.Array:
    """One contiguous array, in a type that Arrow's functions take."""
    chunks = table[name]
    column = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if pa.types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    column = without_dictionary(column)
    return column.cast(workable(column.type))


def without_dictionary(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return column.dictionary.cast(workable(column.type.value_type)).take(column.indices)
    return column


def workable(kind: pa.DataType) -> pa.DataType:
    return {
        pa.string_view(): pa.large_string(),
        pa.binary_view(): pa.large_binary(),
        pa.null(): pa.string(),
        pa.float16(): pa.float32(),
    }.get(kind, kind)


def spellings(distinct: pa.Array) -> list[str]:
    # Through text, a float32 0.1 is spelt 0.1 and not 0.10000000149.
    exact = distinct.cast(pa.string()).cast(pa.float64()) if distinct.type == pa.float32() else distinct
    return [spelling(value) for value in _python_values(exact)]


def _python_values(column: pa.Array) -> list[Any]:
    try:
        return column.to_pylist()
    except OverflowError:  # Python's dates end in the year 9999, and milliseconds stored as seconds go far past it.
        return column.cast(pa.string()).to_pylist()


def encode(column: pa.Array, code_of: Callable[[str], int]) -> Array:
    """A small whole number for each row, looked up once for each distinct value."""
    if pa.types.is_integer(column.type) and not column.null_count and len(column):
        whole = column.to_numpy()
        low, high = int(whole.min()), int(whole.max())
        if low >= 0 and high < 1 << 10:
            lookup = np.array([code_of(str(value)) for value in range(high + 1)], np.int16)
            already_codes = np.array_equal(lookup[low:], np.arange(low, high + 1))
            return whole.astype(np.int16) if already_codes else lookup[whole]
    encoded = column.dictionary_encode(null_encoding="encode")
    lookup = np.array([code_of(text) for text in spellings(encoded.dictionary)], np.int16)
    return lookup[encoded.indices.to_numpy()]


def identifiers(column: pa.Array) -> pa.Array:
    """Ids as text, so that 7, 7.0 and " 7" match. Missing ones are null."""
    if pa.types.is_floating(column.type):
        return pa.array([text or None for text in spellings(column)], pa.string())
    if pa.types.is_binary(column.type) or pa.types.is_fixed_size_binary(column.type):
        return pa.array([value and value.hex() for value in column.to_pylist()], pa.string())
    text = column.cast(pa.string())
    if is_text(column):
        text = pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"^(\d+)\.0$", r"\1")
    return pc.if_else(pc.equal(text, ""), None, text)


def parse_numbers(column: pa.Array, missing: Sequence[str] = ()) -> Array:
    """Floats in their stored precision: NaN where missing, infinity where not a finite number."""
    if is_text(column):
        values = _parse_text(column, missing)
    elif pa.types.is_floating(column.type):
        values = column.to_numpy(zero_copy_only=False)
    elif pa.types.is_decimal(column.type):
        values = _parse_text(column.cast(pa.string()), ())
    elif pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    else:
        return np.where(column.is_null().to_numpy(zero_copy_only=False), np.nan, np.inf)
    if codes := [float(word) for word in missing if re.match(rf"{NUMBER}|(?i:[+-]?inf(inity)?)$", word)]:
        return np.where(np.isin(values, np.array(codes, values.dtype)), np.nan, values)
    return values


def _parse_text(column: pa.Array, missing: Sequence[str]) -> Array:
    """Each attempt is slower than the one before, and understands more."""
    text = column
    if len(text) and not pc.min(pc.binary_length(text)).as_py():
        text = _without(text, [""])
    with suppress(pa.ArrowInvalid):
        return _as_floats(text)
    words = pc.ascii_lower(pa.array(["", *MISSING_WORDS, *missing])).to_pylist()
    text = _without(pc.ascii_lower(pc.utf8_trim_whitespace(text)), words)
    with suppress(pa.ArrowInvalid):
        return _as_floats(text)
    if pc.any(pc.match_substring_regex(text, _MAYBE_GROUPED)).as_py():
        text = _ungrouped(text)
    for old, new in ((",", "."), ("%", "e-2")):
        text = pc.replace_substring(text, old, new)
        with suppress(pa.ArrowInvalid):
            return _as_floats(text)
    text = pc.replace_substring_regex(pc.replace_substring(text, "−", "-"), "[ \xa0\u202f]e-2$", "e-2")
    return _as_floats(pc.if_else(pc.match_substring_regex(text, NUMBER), text, "inf"))


def _without(text: pa.Array, words: list[str]) -> pa.Array:
    return pc.if_else(pc.is_in(text, pa.array(words, text.type)), None, text)


def _ungrouped(text: pa.Array) -> pa.Array:
    """Without thousands separators. A number with two readings is made unreadable."""
    plain = text
    for pattern, separator in _GROUPED:
        if pc.any(grouped := pc.match_substring_regex(text, pattern)).as_py():
            plain = pc.if_else(grouped, pc.replace_substring_regex(text, separator, ""), plain)
    return pc.if_else(_could_be_thousands(text, plain), "inf", plain)


def _as_floats(text: pa.Array) -> Array:
    # Arrow goes through every value before it reports a failure, and failing is slow.
    text.slice(0, 100).cast(pa.float64())
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _could_be_thousands(text: pa.Array, ungrouped: pa.Array) -> pa.Array:
    """1,234 is unclear unless other values show decimal commas; where they do, 1.234 is the unclear one."""
    comma = pc.match_substring_regex(text, r"^[+-]?[1-9]\d{0,2},\d{3}$")
    point = pc.match_substring_regex(text, r"^[+-]?[1-9]\d{0,2}\.\d{3}$")
    if pc.any(pc.and_not(pc.match_substring_regex(ungrouped, r"\d,\d"), comma)).as_py():
        return point
    return pc.or_(comma, point) if pc.any(pc.match_substring_regex(text, _GROUPED[1][0])).as_py() else comma


def refuse_first(bad: Array, column: pa.Array, name: str, problem: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise BadValue(name, row, _python_values(column.slice(row, 1))[0], problem)


def numbers(table: pa.Table, name: str, missing: Sequence[str] = ()) -> Array:
    column = column_of(table, name)
    values = parse_numbers(column, missing)
    if (bad := np.isinf(values)).any():
        grouped = re.fullmatch(
            r"\s*[+-]?\d{1,3}([., ']\d{3})+([.,]\d+)?\s*", str(_python_values(column.filter(bad)[:1])[0])
        )
        refuse_first(bad, column, name, _TWO_READINGS if grouped else _NOT_A_NUMBER)
    return values


def sizes(table: pa.Table, name: str, whole: bool) -> Array:
    """Counts or weights: never missing and never negative."""
    column = column_of(table, name)
    if whole and is_text(column):
        grouped = pc.match_substring_regex(column, r"^\s*[1-9]\d{0,2}[.,]\d{3}\s*$").fill_null(False)
        refuse_first(grouped.to_numpy(zero_copy_only=False), column, name, _TWO_READINGS)
    values = numbers(table, name).astype(np.float64, copy=False)
    if whole:
        bad = ~((values >= 0) & (values < 2**53) & (values == np.floor(values)))
        refuse_first(bad, column, name, "A count is a whole number, 0 or more. For other weights use --weight.")
    refuse_first(~(values >= 0), column, name, "A weight is a number, 0 or more.")
    return values
