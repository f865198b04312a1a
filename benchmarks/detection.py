"""How often findings fire, on sound models and on planted faults. Prints a table of docs/simulations.md.

python -m benchmarks.detection [--seed N] [--scale X] [--only TEXT]
"""

import argparse
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.populations import Setting, answers, simulate
from reportgen.analyses.calibration import find_faults
from reportgen.analyses.groups.gaps import weak_periods, weak_slices
from reportgen.arrays import Array
from reportgen.metrics import formulas
from reportgen.metrics.catalogue import metric
from reportgen.metrics.confusion.binary import binary_measures
from reportgen.metrics.confusion.multiclass import pooled_measures
from reportgen.metrics.measurement import Measurement
from reportgen.metrics.probability.ece import ece_measure
from reportgen.metrics.probability.losses import mean_measures
from reportgen.metrics.probability.slope import slope_measure
from reportgen.metrics.ranking.measures import binary_ranking
from reportgen.purpose import Purpose
from reportgen.rows import Rows
from reportgen.tally.counting import count_rows
from reportgen.tally.scopes import Where
from reportgen.tally.tally import TOP_LABEL, Detail

MOST_FALSE, LEAST_FOUND = 0.05, 0.95
ROWS = 20_000
COUNTRIES, DEVICES, PERIODS = (0.05, 0.2, 0.35, 0.4), (0.25, 0.75), 24
"""The first country holds 5% of the rows, and so does the second on the first device."""
CULPRITS: dict[str, Where] = {"slice": ((0, 0),), "pair": ((0, 1), (1, 0))}
_PURPOSE = Purpose()


@dataclass(frozen=True)
class File:
    setting: Setting
    rows: Rows
    columns: tuple[Array, Array]
    period: Array

    def members(self, where: Where) -> Array:
        return np.flatnonzero(np.logical_and.reduce([self.columns[column] == value for column, value in where]))

    def measured(self, places: Array) -> Measurement:
        """Only the measures that slices and periods are tested on, which takes a tenth of the time of all."""
        rows, classes = self.rows.take(places), self.setting.classes
        if classes > 2:
            rows = replace(rows, models=(replace(rows.models[0], scores=None),))
        tally = count_rows(rows, Detail(self.setting.task, probabilities=False)).finish()
        assert tally.confusion
        if classes > 2:
            return Measurement(tally, _PURPOSE, pooled_measures(tally.confusion, classes, [metric("accuracy")]))
        rates = binary_measures(*tally.confusion.dense(4), {"recall": formulas.RECALL, "fpr": formulas.FPR})
        return Measurement(tally, _PURPOSE, rates | binary_ranking(tally.tables[1], keep_steps=False))

    def named_slices(self) -> set[Where]:
        """The slices that a weak_slice finding would name."""
        countries, devices = ([(at, value) for value in range(len(of))] for at, of in enumerate((COUNTRIES, DEVICES)))
        wheres: list[Where] = [(one,) for one in countries + devices] + [(a, b) for a in countries for b in devices]
        weak, explained = weak_slices({where: self.measured(self.members(where)) for where in wheres})
        return set(weak) - set(explained)

    def drop(self) -> tuple[int, int] | None:
        """The first and last period that a changes_over_time finding would name."""
        _, drop = weak_periods([self.measured(np.flatnonzero(self.period == at)) for at in range(PERIODS)])
        return drop and drop[:2]


def make_file(setting: Setting, collapse: str | None, random: np.random.Generator) -> File:
    """Where the model collapses, its scores are shuffled among the rows: they look as before, and know nothing."""
    rows = simulate(setting, setting.rows, random)
    country, device = (random.choice(len(shares), len(rows), p=shares) for shares in (COUNTRIES, DEVICES))
    if setting.classes == 2:  # Prevalence differs by device, which alone must draw no finding.
        device = np.where((rows.truth == 1) & (random.random(len(rows)) < 0.1), 1, device)
    file = File(setting, rows, (country, device), np.arange(len(rows)) * PERIODS // len(rows))
    if collapse is None:
        return file
    places = file.members(CULPRITS[collapse]) if collapse in CULPRITS else np.arange(len(rows) * 5 // 6, len(rows))
    scores = np.array(rows.models[0].scores)
    scores[..., places] = scores[..., random.permutation(places)]
    return replace(file, rows=replace(rows, models=(answers(scores),)))


def looks_weak(setting: Setting, collapse: str | None, random: np.random.Generator) -> bool:
    """A sound model counts if it draws either finding; a planted fault only if it is the one that is named."""
    file = make_file(setting, collapse, random)
    if collapse is None:
        return bool(file.named_slices() or file.drop())
    if collapse in CULPRITS:
        return CULPRITS[collapse] in file.named_slices()
    return file.drop() == (PERIODS * 5 // 6, PERIODS - 1)


def looks_miscalibrated(setting: Setting, random: np.random.Generator) -> bool:
    rows = simulate(replace(setting, ties=False), setting.rows, random)
    if setting.ties:  # Outcomes drawn from the rounded scores keep those calibrated.
        scores = np.round(np.array(rows.models[0].scores), 1)
        rows = replace(rows, truth=(random.random(len(rows)) < scores).astype(int), models=(answers(scores),))
    tally = count_rows(rows, replace(setting.detail, pairs=False)).finish()
    table = tally.tables[1 if setting.classes == 2 else TOP_LABEL]
    measures = mean_measures(tally) | {"ece": ece_measure(table, "")}
    if setting.classes == 2:
        measures["calibration_slope"] = slope_measure(table)
    return bool(find_faults(Measurement(tally, _PURPOSE, measures)))


@dataclass(frozen=True)
class Trial:
    finding: str
    setting: Setting
    fault: str | None
    fires: Callable[[np.random.Generator], bool]
    files: int

    def rate(self, files: int, seed: int) -> float:
        random = np.random.default_rng([seed, *f"{self.finding} {self.fault} {vars(self.setting)}".encode()])
        return sum(self.fires(random) for _ in range(files)) / files

    def is_met_by(self, rate: float) -> bool:
        return rate >= LEAST_FOUND if self.fault else rate <= MOST_FALSE


_CALIBRATED = (
    *(Setting(2, rows, skill) for rows in (30, 150, 2000) for skill in ("weak", "good", "near-perfect")),
    Setting(2, 500, "good", prevalence=0.03),
    Setting(2, 2000, "near-perfect", prevalence=0.02),
    Setting(2, 300, "good", ties=True),
    *(Setting(2, 300, skill, weights=True) for skill in ("good", "near-perfect")),
    *(Setting(classes, rows, "good") for classes, rows in ((3, 30), (3, 150), (3, 2000), (10, 500), (200, 500))),
    Setting(3, 300, "good", weights=True),
)
_OVERCONFIDENT = tuple(Setting(classes, 2000, "good", overconfident=True) for classes in (2, 3))
_REVIEWED = (
    Setting(2, ROWS, "good"),
    Setting(2, ROWS, "good", prevalence=0.05),
    Setting(2, ROWS, "good", weights=True),
    Setting(5, ROWS, "good"),
)
_FINDINGS = {
    None: "weak_slice or changes_over_time",
    "slice": "weak_slice",
    "pair": "weak_slice",
    "time": "changes_over_time",
}
TRIALS = (
    *(Trial("miscalibrated", one, None, partial(looks_miscalibrated, one), 500) for one in _CALIBRATED),
    *(Trial("miscalibrated", one, "doubled logits", partial(looks_miscalibrated, one), 100) for one in _OVERCONFIDENT),
    *(
        Trial(finding, one, collapse, partial(looks_weak, one, collapse), 100 if collapse else 200)
        for collapse, finding in _FINDINGS.items()
        for one in _REVIEWED
    ),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of files")
    parser.add_argument("--only", default="", help="a pattern for the lines of the table")
    arguments, missed = parser.parse_args(), 0
    print("| Finding | Classes | Rows | Model | Fault | Files | Flagged |\n" + "|---" * 7 + "|")
    for trial in TRIALS:
        setting, files = trial.setting, max(round(trial.files * arguments.scale), 1)
        line = f"| {trial.finding} | {setting.classes} | {setting.rows:,} | {setting} | {trial.fault or 'none'} |"
        if re.search(arguments.only, line):
            rate = trial.rate(files, arguments.seed)
            missed += not trial.is_met_by(rate)
            print(f"{line} {files:,} | {rate:.1%}{'' if trial.is_met_by(rate) else ' (off target)'} |", flush=True)
    print(f"\nTargets missed: {missed}." if missed else "\nEvery target is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
