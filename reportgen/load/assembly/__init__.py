"""Inputs that are not yet one row for each case with its truth on it: long tables, one-hot columns, two files."""

from reportgen.load.assembly.assemble import Assembly, assemble
from reportgen.load.assembly.truth_file import Key, read_key

__all__ = ["Assembly", "Key", "assemble", "read_key"]
