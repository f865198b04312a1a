"""Bytes or Python objects to Arrow tables, one module to a format."""
