"""Evaluation reports for classifiers. The names in __all__ are the whole public API."""

from reportgen.api import Evaluation, evaluate
from reportgen.errors import InputError, OutputError, ReportgenError
from reportgen.version import __version__

__all__ = ["Evaluation", "InputError", "OutputError", "ReportgenError", "__version__", "evaluate"]
