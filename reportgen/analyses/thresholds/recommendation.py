"""The recommended threshold: choosing it, and saying what it would do."""

from dataclasses import dataclass, replace

from reportgen.analyses.calibration import find_faults
from reportgen.analyses.thresholds.operating_point import at_threshold, purpose_measures
from reportgen.analyses.thresholds.search import Advice, advise, wants_advice
from reportgen.metrics import formulas
from reportgen.metrics.confusion.binary import binary_formulas
from reportgen.metrics.cuts import above_all, shortened
from reportgen.metrics.formulas import Table
from reportgen.metrics.measurement import Measurement
from reportgen.purpose import Purpose
from reportgen.result import Alternative, Outcomes, Recommended
from reportgen.result.evidence import Fault
from reportgen.tally.score_tables import ScoreTable


@dataclass(frozen=True)
class Advised:
    """A model on the whole input, with the measures that its purpose adds."""

    measured: Measurement
    faults: tuple[Fault, ...]
    """Of its probabilities, which decide whether costs alone can set the threshold."""
    advice: Advice | None = None


def with_advice(measured: Measurement) -> Advised:
    tally, purpose, faults = measured.tally, measured.purpose, find_faults(measured)
    if not (tally.task.thresholdable and tally.tables and wants_advice(purpose)):
        return Advised(measured, faults)
    advice = _advise(measured, faults, purpose)
    measures = measured.measures | purpose_measures(tally.tables[1], advice, purpose)
    if purpose.costs and advice and tally.confusion is None:
        measures |= at_threshold(tally.tables[1], advice, {"expected_cost": formulas.expected_cost(*purpose.costs)})
    return Advised(replace(measured, measures=measures), faults, advice)


def _advise(measured: Measurement, faults: tuple[Fault, ...], purpose: Purpose) -> Advice | None:
    trusted = measured.tally.detail.probabilities and not faults
    return advise(measured.tally.tables[1], purpose, trusted, float(measured.inflation.get("recall", 1.0)))


def recommended(advised: Advised) -> Recommended | None:
    measured, advice = advised.measured, advised.advice
    if advice is None:
        return None
    table, purpose, saving, alternatives = measured.tally.tables[1], measured.purpose, None, []
    if purpose.costs:
        false_alarm, miss = purpose.costs
        if measured.tally.confusion and (now := float(measured.measures["expected_cost"].value)) > 0:
            saving = 1 - float(formulas.expected_cost(false_alarm, miss)(Table(*advice.mass))) / now
        for factor in (0.5, 2):
            if other := _advise(measured, advised.faults, replace(purpose, costs=(false_alarm, miss * factor))):
                alternatives.append(Alternative(factor, _shown(table, other), Outcomes(*other.mass.tolist())))
    return Recommended(
        threshold=float(str(advice.threshold)),  # Through text, a float32 0.7 stays 0.7.
        shown=_shown(table, advice),
        origin=advice.origin,
        basis=advice.basis,
        metrics=measured.metrics(at_threshold(table, advice, binary_formulas(purpose, None))),
        outcomes=Outcomes(*advice.mass.tolist()),
        cross_fitted=advice.cross_fitted,
        recall_assured=advice.recall_assured,
        saving=saving,
        alternatives=tuple(alternatives),
    )


def _shown(table: ScoreTable, advice: Advice) -> float | None:
    if advice.origin == "costs":
        return advice.threshold
    return None if advice.threshold >= above_all(table) else shortened(table, advice.threshold)
