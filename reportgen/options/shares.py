"""The values of --prevalence."""

from collections.abc import Iterable

from reportgen.errors import InputError, quote


def read_shares(texts: Iterable[str]) -> list[tuple[str | None, float]]:
    """Each with its class, or None for the positive one."""
    shares = []
    for text in texts:
        label, named, written = text.rpartition("=")
        try:
            share = float(written.strip().removesuffix("%")) / (100 if written.strip().endswith("%") else 1)
        except ValueError:
            share = 0
        if not 0 < share < 1:
            raise InputError(
                f"--prevalence takes a share between 0 and 1, such as 0.005, 0.5% or CLASS=20%, but got {quote(text)}."
            )
        shares.append((label.strip() if named else None, share))
    return shares
