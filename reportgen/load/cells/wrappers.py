"""The wrappers that libraries print or add around a value. Labels, scores and lists all go by this table."""

import ast
import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.load.cells.values import is_text, may_hold, spelling

_CALLS = r"tensor|tf\.Tensor|array|Array|DeviceArray|(?:np|numpy)\.(?:u?int|float|bool|str|bytes)\w*"
_VALUE = r"""(\[[^()]*\]|b?'[^']*'|b?"[^"]*"|[^(),]*)"""
_KEYWORDS = r"(?:,\s*\w+=(?:[^()]|\([^()]*\))*)?"
PRINTED = (
    r"<tf\.Tensor: [^<>]*numpy=\s*([^<>]*)>",
    rf"(?:{_CALLS})\(\s*{_VALUE}{_KEYWORDS}\)",
    r"np\.(True|False)_",
)
"""An object that was written in place of its value, which is the group. Python and Arrow both read these."""
RECORD = r"""^\s*\[?\{['"]label['"]: ?['"]([^{}]*)['"], ?['"]score['"]: ?([^,{}]*)\}\]?\s*$"""
"""One answer of a Transformers pipeline: a label, and the confidence in it."""
ADDED = re.compile(r"LABEL_(?=\d+\b)|__label__(?=.)")
"""What Transformers and fastText put before a class."""

_LITERAL = r"""[-+.\deE]+|True|False|b?'[^']*'|b?"[^"]*\""""
_ONE_VALUE = re.compile(rf"[\[(\s]*(?:{_LITERAL})[\]),\s]*")
_NUMBER_LIST = re.compile(r"\[+\s*[-+.\deE]+(?:[,\s]+[-+.\deE]+)+\s*\]+")


def holds_records(column: pa.Array) -> bool:
    return is_text(column) and may_hold(column, "{") and bool(pc.any(pc.match_substring_regex(column, RECORD)).as_py())


def labels_of_records(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, RECORD, r"\1") if holds_records(text) else text


def unwrap_column(text: pa.Array) -> pa.Array:
    """Numbers as text, without the printed wrappers, wherever in a cell they stand."""
    if holds_records(text):
        text = pc.replace_substring_regex(text, RECORD, r"\2")
    if not may_hold(text, "("):
        return text
    for pattern in PRINTED:
        text = pc.replace_substring_regex(text, pattern, r"\1")
    return text


def _without_printed(text: str) -> str:
    for pattern in PRINTED:
        text = re.sub(pattern, r"\1", text)
    return text


def unwrapped(label: str) -> str:
    """The one number or quoted text in a wrapper. Anything else, such as [PAD] or array(x), is the user's own text."""
    if not label.endswith((")", "]", ">", "'", '"', "_")):
        return label
    inner = _without_printed(label)
    if inner == label and not label.startswith(("[", "b")) and not label.endswith(",)"):
        return label
    if inner.strip("[]") == "nan":
        return ""
    if not _ONE_VALUE.fullmatch(inner):
        return label
    try:
        value = ast.literal_eval(inner)
        while isinstance(value, list | tuple):
            (value,) = value
    except (ValueError, SyntaxError):
        return label
    return spelling(value)


def without_added(label: str) -> str:
    return spelling(label[found.end() :]) if (found := ADDED.match(label)) else label


def listed_numbers(label: str) -> list[str]:
    """The items of a text that is a list of two or more numbers. None for any other text."""
    if "[" not in label or not _NUMBER_LIST.fullmatch(inner := _without_printed(label)):
        return []
    return re.findall(r"[^\[\],\s]+", inner)


def one_hot_places(labels: Collection[str]) -> dict[str, str]:
    """The place of the 1 in each text, if they are all one-hot lists of one length."""
    places, lengths = {}, set()
    for label in labels:
        items = [spelling(item.removesuffix(".")) for item in listed_numbers(label)]
        if items.count("1") != 1 or items.count("0") != len(items) - 1:
            return {}
        places[label] = str(items.index("1"))
        lengths.add(len(items))
    return places if len(lengths) == 1 else {}
