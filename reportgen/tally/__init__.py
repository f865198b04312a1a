"""Rows to counts that add."""
