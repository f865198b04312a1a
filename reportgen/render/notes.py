"""The team's notes as part of another Markdown document."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

_ACTIVE = re.compile(r"\\.|(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|<https?://[^\s<>]+>|(?P<markup><|!(?=\[))", re.S)
"""What starts a tag or an image, unless it is escaped, in code, or a plain link."""


def as_markdown(lines: Sequence[str], tokens: Sequence[Any]) -> str:
    """As in the report: headings at the level of their tokens, raw HTML as text, and an image as a link."""
    code = {at for token in tokens if token.type in ("fence", "code_block") for at in range(*token.map)}
    kept: dict[int, str] = dict(enumerate(lines))
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and not token.level:
            for at in range(token.map[0] + 1, token.map[1]):
                del kept[at]
            kept[token.map[0]] = "#" * int(token.tag[1]) + " " + inline.content.replace("\n", " ")
    return "\n".join(line if at in code else _ACTIVE.sub(_as_text, line) for at, line in kept.items()).strip("\n")


def _as_text(found: re.Match[str]) -> str:
    return "\\" + found[0] if found["markup"] else found[0]
