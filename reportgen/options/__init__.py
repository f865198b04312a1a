"""What was asked: one table of options, filled from flags, keywords or reportgen.toml."""

from reportgen.options.checking import checked
from reportgen.options.config import resolve_options
from reportgen.options.table import SPECS, Options, flag

__all__ = ["SPECS", "Options", "checked", "flag", "resolve_options"]
