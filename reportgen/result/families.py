"""Groups of classes that are confused among themselves."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClassFamily:
    classes: tuple[str, ...]
    share: float
    """Of all errors, those between two of its classes."""
    kept: float
    """The same errors, as a share of all that its classes' rows draw."""


@dataclass(frozen=True)
class Families:
    families: tuple[ClassFamily, ...]
    """Those with the most errors first."""
    share: float
    accuracy: float
    """If each family counted as one class."""
    order: tuple[int, ...]
    """As many classes as a matrix can show, family by family."""
    starts: frozenset[int]
    """The places in that order at which a family starts, or the last one has ended."""
    matrix: list[list[float]]
