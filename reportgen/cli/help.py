"""--help: examples first, and then the options in their groups."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

from reportgen.options import SPECS

EXAMPLES = {
    "A report, with the columns found by their names": "reportgen build preds.csv -o report.pdf",
    "A threshold for what errors cost": "reportgen build preds.csv --cost-fn 10 --cost-fp 1",
    "A release gate": "reportgen build preds.csv --require 'recall >= 0.8' -o rules.xml",
}


def write_examples(formatter: Any) -> None:
    with formatter.section("Examples"):
        for purpose, line in EXAMPLES.items():
            formatter.write(f"  # {purpose}\n  {line}\n")


class GroupedCommand(TyperCommand):
    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        if self.name == "build":
            write_examples(formatter)
        super().format_help_text(ctx, formatter)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            other = "Arguments" if parameter.param_type_name == "argument" else "Help"
            spec = SPECS.get(parameter.name or "")
            groups[spec.group if spec else other].append(parameter.get_help_record(ctx))
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)


class Commands(TyperGroup):
    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        write_examples(formatter)
        super().format_help_text(ctx, formatter)
