"""Every measure of one tally. The whole input, a slice, a period and another model all come through here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.analyses.calibration import ece_measure, find_faults
from reportgen.analyses.thresholds.operating_point import at_threshold, purpose_measures
from reportgen.analyses.thresholds.search import Advice, advise, wants_advice
from reportgen.metrics.catalogue import betas, catalogue
from reportgen.metrics.confusion.binary import binary_formulas, binary_measures, class_measures
from reportgen.metrics.confusion.multiclass import pooled_measures
from reportgen.metrics.measure import Measures, estimates
from reportgen.metrics.probability.losses import mean_measures
from reportgen.metrics.probability.slope import slope_measure
from reportgen.metrics.ranking.measures import binary_ranking, multiclass_ranking
from reportgen.options.table import Options
from reportgen.result.result import Metrics
from reportgen.tally.score_tables import ScoreTable
from reportgen.tally.tally import TOP_LABEL, Tally


@dataclass
class Measured:
    tally: Tally
    options: Options
    measures: Measures
    per_class: Measures = field(default_factory=dict)
    inflation: Mapping[str, Any] = field(default_factory=dict)
    """By how much clustering inflates each variance. For a measure of each class, the key ends in "[]"."""
    faults: tuple[str, ...] = ()
    advice: Advice | None = None

    @property
    def followed_table(self) -> ScoreTable | None:
        """The scores that stand for the model: the positive class's, or else the top label's."""
        return self.tally.tables.get(1 if self.tally.detail.classes == 2 else TOP_LABEL)

    @property
    def probability_table(self) -> ScoreTable | None:
        return self.followed_table if self.tally.detail.probabilities else None

    @property
    def error_bound(self) -> float:
        tables = self.tally.tables
        return max((table.auc_error_bound() for name, table in tables.items() if name != TOP_LABEL), default=0.0)

    def metrics(self, measures: Measures | None = None) -> Metrics:
        measures = self.measures if measures is None else measures
        order = catalogue("binary" if self.tally.detail.classes == 2 else "multiclass", betas(self.options))
        return {
            one.key: estimates(one.key, measures[one.key], self.options.ci_level, self.inflation.get(one.key, 1.0))[0]
            for one in order
            if one.key in measures
        }

    def class_metrics(self) -> list[Metrics]:
        level = self.options.ci_level
        columns = {
            key: estimates(key, measure, level, self.inflation.get(f"{key}[]", 1.0))
            for key, measure in self.per_class.items()
        }
        return [{key: column[label] for key, column in columns.items()} for label in range(self.tally.detail.classes)]

    def decide(self) -> None:
        """Judge the calibration and choose a threshold. Both depend on the inflation, so this runs again with it."""
        if table := self.probability_table:
            self.faults = find_faults(self.tally, table, self.measures, self.inflation)
        if self.tally.detail.classes == 2 and self.tally.tables and wants_advice(self.options):
            self.advice = self.advise(self.options)
            self.measures.update(purpose_measures(self.tally.tables[1], self.advice, self.options))
            if self.options.costs and self.advice and self.tally.confusion is None:
                cost = {"expected_cost": binary_formulas(self.options, None)["expected_cost"]}
                self.measures.update(at_threshold(self.tally.tables[1], self.advice, cost))

    def advise(self, options: Options) -> Advice | None:
        trusted = self.tally.detail.probabilities and not self.faults
        return advise(self.tally.tables[1], options, trusted, float(self.inflation.get("recall", 1.0)))


def measure_tally(tally: Tally, options: Options, threshold: float | None, whole: bool = True) -> Measured:
    """A slice or period (`whole` false) gets no measures of each class, and no advice of its own."""
    classes, measured = tally.detail.classes, Measured(tally, options, mean_measures(tally))
    measures, per_class = measured.measures, measured.per_class
    needs_influence = bool(options.cluster or (whole and (options.compare or options.compare_file)))
    if tally.confusion and classes == 2:
        wanted = binary_formulas(options, threshold if tally.detail.probabilities else None)
        measures.update(binary_measures(*tally.confusion.dense(4), wanted))
    elif tally.confusion:
        measures.update(pooled_measures(tally.confusion, classes, catalogue("multiclass", betas(options))))
    if tally.confusion and whole:
        per_class.update(class_measures(tally.confusion, classes, options))

    if 1 in tally.tables and classes == 2:
        measures.update(binary_ranking(tally.tables[1], needs_influence))
    elif 1 in tally.tables:
        averages, of_classes = multiclass_ranking(tally, needs_influence)
        measures.update(averages)
        per_class.update(of_classes if whole else {})
    if table := measured.probability_table:
        measures["ece"] = ece_measure(table, "observed_expected" if classes == 2 else "accuracy")
        if classes == 2:
            measures["calibration_slope"] = slope_measure(table)
    if whole:
        measured.decide()
    return measured
