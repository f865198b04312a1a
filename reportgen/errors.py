"""The errors that reportgen raises on purpose."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

LONGEST_QUOTE = 60
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class ReportgenError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(ReportgenError, ValueError):
    """The predictions or the options cannot be used. The message names the cause and the fix."""


class OutputError(ReportgenError):
    """A report could not be drawn or written."""


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that a label cannot steer a terminal or reorder a sentence."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def quote(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…")


def listing(values: Iterable[object], most: int = 12) -> str:
    quoted = [quote(value) for value in values]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(word, list(known), n=1)
    return f" Did you mean {quote(nearest[0])}?" if nearest else ""
