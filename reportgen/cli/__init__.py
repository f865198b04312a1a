"""The command: the only place that prints or exits."""

from reportgen.cli.commands import app, main

__all__ = ["app", "main"]
