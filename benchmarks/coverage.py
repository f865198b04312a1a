"""How often the 95% intervals hold the truth. Prints the tables of docs/simulations.md, and exits 1 on a miss.

python -m benchmarks.coverage [--seed N] [--scale X] [--only TEXT]
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.populations import CLUSTER_ROWS, THRESHOLD, Setting, draw_file, simulate
from reportgen.analyses.influences import Spreads, inflations, own_influences
from reportgen.analyses.thresholds.operating_point import at_threshold, purpose_measures
from reportgen.analyses.thresholds.search import advise
from reportgen.guidance.findings.data import doubts_about_intervals
from reportgen.metrics import formulas
from reportgen.metrics.cuts import cut
from reportgen.metrics.measure import estimates
from reportgen.metrics.measurement import Measurement, Wanted, measure_tally
from reportgen.purpose import Purpose
from reportgen.rows import Rows
from reportgen.tally.counting import count_rows
from reportgen.tally.scopes import Scope

LEAST, MOST_ON_AVERAGE = 0.92, 0.98
WARNED = 0.9
"""A cell counts as warned about when this share of its files draw a warning."""
FEWEST_INTERVALS = 25
"""A metric that is undefined in nearly every file of a cell is not judged there."""
SKILLS = ("weak", "good", "near-perfect")
SETTINGS = (
    *(Setting(2, rows, skill, advice=rows == 100) for rows in (30, 100, 2000) for skill in SKILLS),
    *(Setting(2, 500, skill, prevalence=0.03, advice=skill != "near-perfect") for skill in SKILLS),
    Setting(2, 2000, "good", prevalence=0.02, advice=True),
    Setting(2, 100, "good", ties=True),
    Setting(2, 500, "weak", ties=True, advice=True),
    Setting(2, 2000, "good", ties=True),
    Setting(2, 500, "good", overconfident=True),
    *(Setting(2, rows, "good", weights=True, advice=rows == 150) for rows in (30, 150, 2000)),
    *(Setting(2, 500, skill, weights=True) for skill in ("weak", "near-perfect")),
    *(Setting(2, rows, "good", clusters=True) for rows in (150, 1000)),
    *(Setting(3, rows, skill) for rows in (30, 150, 2000) for skill in SKILLS),
    Setting(3, 500, "good", ties=True),
    Setting(3, 500, "good", weights=True),
    Setting(3, 500, "good", clusters=True),
    Setting(10, 150, "good"),
    *(Setting(10, 2000, skill, uneven=True) for skill in ("weak", "good")),
    Setting(200, 2000, "good"),
    Setting(200, 10_000, "good"),
)
PURPOSE = Purpose(costs=(1, 5), top_share=0.1)
RECOMMENDED = (
    ("precision_at_recall", "", Purpose(min_recall=0.7), formulas.PRECISION),
    ("recall_at_precision", "", Purpose(min_precision=0.5), formulas.RECALL),
    ("expected_cost", " tuned", Purpose(costs=(1, 5)), formulas.expected_cost(1, 5)),
)


def measure(setting: Setting, rows: Rows) -> Measurement:
    """What the report computes, without reading a file. Two classes are measured as a slice is, which is quicker."""
    binary = setting.task.is_binary
    tally = count_rows(rows, setting.detail).finish()
    measured = measure_tally(tally, PURPOSE, Wanted(THRESHOLD, not binary, rows.cluster is not None))
    if binary:
        measured = replace(measured, measures=measured.measures | purpose_measures(tally.tables[1], None, PURPOSE))
    if rows.cluster is not None:
        spreads = Spreads({}, {})
        spreads.add(Scope(0), dict(own_influences(measured)), rows, len(rows) // CLUSTER_ROWS)
        measured = replace(measured, inflation=inflations(spreads, Scope(0), measured))
    return measured


def holds(setting: Setting, measured: Measurement, truth: Measurement, only: list[str]) -> Iterator[tuple[str, bool]]:
    """For each interval, whether it holds the population's value. The keys of each class's metrics end in []."""
    pairs = [(key, "", one, truth.measures[key].value) for key, one in measured.measures.items()]
    pairs += [(key, "[]", one, truth.per_class[key].value) for key, one in measured.per_class.items()]
    # A figure at a recommended threshold is a claim about that threshold on new rows.
    if setting.advice:
        for key, suffix, options, formula in RECOMMENDED:
            table = measured.tally.tables[1]
            if (not only or key + suffix in only) and (advice := advise(table, options, trusted=False)):
                actual = formula(cut(truth.tally.tables[1], advice.threshold)[0])
                pairs.append((key, suffix, at_threshold(table, advice, {key: formula})[key], actual))
    for key, suffix, one, actual in (pair for pair in pairs if not only or pair[0] + pair[1] in only):
        found = estimates(key, replace(one, noise=None), 0.95, measured.inflation.get(key + suffix, 1.0))
        for estimate, value in zip(found, np.atleast_1d(actual), strict=True):
            if estimate.low is not None and estimate.high is not None and not np.isnan(value):
                yield key + suffix, estimate.low - 1e-12 <= value <= estimate.high + 1e-12


@dataclass
class Cell:
    setting: Setting
    warnings: list[bool] = field(default_factory=list)
    held: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))

    @property
    def coverage(self) -> dict[str, float]:
        return {key: float(np.mean(held)) for key, held in self.held.items() if len(held) >= FEWEST_INTERVALS}

    @property
    def warned(self) -> bool:
        return bool(np.mean(self.warnings) >= WARNED)

    @property
    def short(self) -> list[str]:
        return sorted((key for key, share in self.coverage.items() if share < LEAST), key=self.coverage.__getitem__)


def run_cell(setting: Setting, files: int, seed: int, rounds: int = 1) -> Cell:
    """Metrics that look short with no warning get further rounds of files, to tell bad luck from a fault."""
    random, cell = np.random.default_rng([seed, *str(vars(setting)).encode()]), Cell(setting)
    population = simulate(setting, min(200_000, 10_000_000 // setting.classes), random)
    truth = measure(setting, population)
    for _ in range(rounds):
        short = cell.short
        for _ in range(files):
            measured = measure(setting, draw_file(setting, population, random))
            clusters = setting.rows // CLUSTER_ROWS if setting.clusters else None
            doubts = doubts_about_intervals(
                setting.task, measured.tally.cases.tolist(), measured.tally.effective_cases, clusters
            )
            cell.warnings.append(any(doubts))
            for key, held in holds(setting, measured, truth, short):
                cell.held[key].append(held)
        if cell.warned or not cell.short:
            break
    return cell


def files_for(setting: Setting) -> int:
    return 250 if setting.classes == 2 else 150 if setting.classes <= 10 else 50


def cell_line(cell: Cell) -> str:
    setting, coverage = cell.setting, cell.coverage
    lowest = cell.short or [min(coverage, key=coverage.__getitem__)]
    named = ", ".join(f"`{key}` {100 * coverage[key]:.1f}" for key in lowest[:3])
    return (
        f"| {setting.classes} | {setting.rows:,} | {setting} | {len(cell.warnings):,} | {np.mean(cell.warnings):.0%} "
        f"| {100 * np.mean(list(coverage.values())):.1f} | {len(cell.short) or ''} | {named} |"
    )


def by_metric(cells: list[Cell]) -> dict[tuple[str, str], tuple[float, float]]:
    """For each task and metric, the mean over all cells, and the lowest among those not warned about."""
    shares = defaultdict(list)
    for cell in cells:
        for key, share in cell.coverage.items():
            shares["binary" if cell.setting.classes == 2 else "multiclass", key].append((share, cell.warned))
    return {
        name: (float(np.mean([share for share, _ in found])), min((s for s, warned in found if not warned), default=1))
        for name, found in sorted(shares.items())
    }


def by_task(cells: list[Cell]) -> dict[str, float]:
    means = defaultdict(list)
    for (task, _), (mean, _) in by_metric(cells).items():
        means[task].append(mean)
    return {task: float(np.mean(found)) for task, found in means.items()}


def faults(cells: list[Cell]) -> list[str]:
    short = [f"Short, with no warning: {cell_line(cell)}" for cell in cells if cell.short and not cell.warned]
    return short + [f"Too wide: {task}" for task, mean in by_task(cells).items() if mean > MOST_ON_AVERAGE]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of files")
    parser.add_argument("--only", default="", help="a pattern for cells, which are named as in '2 500 good, ties'")
    arguments, cells = parser.parse_args(), []
    print("| Classes | Rows | Model | Files | Warned | Mean | Under 92 | Lowest |\n" + "|---" * 8 + "|")
    for setting in SETTINGS:
        if re.search(arguments.only, f"{setting.classes} {setting.rows} {setting}"):
            files = max(round(files_for(setting) * arguments.scale), FEWEST_INTERVALS)
            cells.append(run_cell(setting, files, arguments.seed, rounds=8))
            print(cell_line(cells[-1]), flush=True)
    print("\n| Task | Metric | Mean | Lowest with no warning |\n" + "|---" * 4 + "|")
    for (task, key), (mean, lowest) in by_metric(cells).items():
        print(f"| {task} | `{key}` | {100 * mean:.1f} | {100 * lowest:.1f} |")
    print("", *(f"Mean of the {task} metrics: {mean:.1%}." for task, mean in by_task(cells).items()), sep="\n")
    print(*faults(cells) or ["Every target is met."], sep="\n")
    return 1 if faults(cells) else 0


if __name__ == "__main__":
    sys.exit(main())
