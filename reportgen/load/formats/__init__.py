"""Bytes or Python objects to Arrow tables, one module to a format."""

from reportgen.load.formats.opening import FORMATS, open_source

__all__ = ["FORMATS", "open_source"]
