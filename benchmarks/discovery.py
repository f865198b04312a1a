"""What leads the verdict of a build with no options, on tables of ten columns. This one runs the whole pipeline.

python -m benchmarks.discovery [--seed N] [--draws N] [--only TEXT] [--jobs N]
"""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.cells import Line, run_table, seeded
from benchmarks.features import Table, draw_table
from reportgen.options import Options
from reportgen.pipeline import run
from reportgen.result import Result

DRAWS = 200
LEAST_FOUND, MOST_FALSE_ALARMS = 0.95, 0.05
REGION_NAMES = np.array(["islands", "north", "east", "south", "west"])
CULPRITS = {"region": "region", "top tenth": "x3"}


@dataclass(frozen=True)
class Build:
    table: Table
    fault: str | None = None

    def __str__(self) -> str:
        return f"{self.table} | {self.fault or 'none'}"

    def draw(self, random: np.random.Generator) -> dict[str, Any]:
        rows, columns = draw_table(self.table, self.fault, random)
        columns["date"] = np.datetime64("2026-01-05") + 7 * columns.pop("week") + random.integers(7, size=len(rows))
        columns["region"] = REGION_NAMES[columns["region"]]
        answers = rows.models[0]
        output = {"y_pred": answers.pred} if answers.scores is None else {"y_score": answers.scores.T}
        return {"y_true": rows.truth, **output, **columns}

    def is_flagged(self, result: Result) -> bool:
        """A right model counts if it draws any warning; a fault only if the verdict starts with it."""
        if self.fault is None:
            return result.worst is not None
        if self.fault == "late":
            return result.led_by == "changes_over_time"
        worst = result.worst
        return bool(worst and worst.code == "weak_slice" and CULPRITS[self.fault] in worst.facts["slices"][0].where)


_BINARY, _MANY = Table(20_000), Table(20_000, classes=4)
BUILDS = (
    *(Build(table) for table in (_BINARY, Table(20_000, prevalence=0.05), Table(20_000, labels=True), _MANY)),
    *(Build(table, fault) for table in (_BINARY, _MANY) for fault in ("region", "top tenth", "late")),
)


def run_cell(build: Build, draws: int, seed: int) -> Line:
    random = seeded(seed, str(build))
    rate = np.mean([build.is_flagged(run(build.draw(random), Options())) for _ in range(draws)])
    return Line((str(build), f"{rate:.1%}"), rate >= LEAST_FOUND if build.fault else rate <= MOST_FALSE_ALARMS)


if __name__ == "__main__":
    sys.exit(run_table(__doc__, ("Files", "Collapse", "Flagged"), BUILDS, run_cell, DRAWS))
