"""Jinja2, as the report uses it."""
