"""From the measures of one model to its part of the result, and the evidence behind it."""

from dataclasses import replace

import numpy as np

from reportgen.analyses import curves
from reportgen.analyses.calibration import describe_calibration
from reportgen.analyses.thresholds.operating_point import at_threshold
from reportgen.analyses.thresholds.search import Advice
from reportgen.load.plan.plan import Model
from reportgen.metrics import formulas
from reportgen.metrics.confusion.binary import binary_formulas, class_tables
from reportgen.metrics.cuts import above_all, shortened
from reportgen.metrics.measurement import Measured
from reportgen.result.evidence import Curve, Evidence
from reportgen.result.result import Alternative, ClassResult, Mistake, ModelResult, Outcomes, Recommended
from reportgen.tally.tally import Tally

LARGEST_MATRIX = 100
MOST_TOP_ERRORS = 100
MOST_CLASS_CURVES = 12


def confusion_matrix(tally: Tally) -> list[list[float]] | None:
    classes = tally.detail.classes
    if tally.confusion is None or classes > LARGEST_MATRIX:
        return None
    return tally.confusion.dense(classes**2)[0].reshape(classes, classes).tolist()


def model_result(model: Model, classes: tuple[str, ...], measured: Measured) -> ModelResult:
    tally, count = measured.tally, len(classes)
    support = tally.truth.dense(count)[0].tolist()
    predicted: list[float | None] = [None] * count
    mistakes, wrong = [], None
    if tally.confusion:
        table, _ = class_tables(tally.confusion, count)
        predicted, wrong = (table.tp + table.fp).tolist(), float(table.fn.sum())
        truth, pred = np.divmod(tally.confusion.keys, count)
        errors = np.where(truth != pred, tally.confusion.mass, 0)
        for at in np.argsort(-errors, kind="stable")[: min(MOST_TOP_ERRORS, np.count_nonzero(errors))]:
            size = float(errors[at])
            mistakes.append(Mistake(classes[truth[at]], classes[pred[at]], size, size / support[truth[at]]))
    metrics, of_classes = measured.metrics(), measured.class_metrics()
    if count == 2 and "roc_auc" in metrics:
        of_classes[0]["roc_auc"] = metrics["roc_auc"]
        of_classes[1].update({key: metrics[key] for key in ("roc_auc", "average_precision")})
    return ModelResult(
        name=model.name,
        rows=tally.rows,
        threshold=model.threshold,
        confusion=confusion_matrix(tally),
        outcomes=Outcomes(*tally.confusion.dense(4)[0].tolist()) if tally.confusion and count == 2 else None,
        wrong=wrong,
        top_errors=tuple(mistakes),
        metrics=metrics,
        per_class=tuple(map(ClassResult, classes, support, map(int, tally.cases), predicted, of_classes)),
        error_bound=measured.error_bound,
        classes_differ=_classes_differ(measured),
        gridded=tally.detail.grid is not None,
        recommended=_recommended(measured, measured.advice) if measured.advice else None,
    )


def _classes_differ(measured: Measured) -> bool:
    """Whether some class's recall is clearly under the accuracy, allowing for the number of classes."""
    if (recall := measured.per_class.get("recall")) is None or recall.bounds is None:
        return False
    level = 1 - 2 * (1 - measured.options.ci_level) / measured.tally.detail.classes
    _, high = recall.bounds(level, measured.inflation.get("recall[]", 1.0))
    return bool((high < measured.measures["accuracy"].value).any())


def _shown(measured: Measured, advice: Advice) -> float | None:
    table = measured.tally.tables[1]
    if advice.origin != "costs" and advice.threshold >= above_all(table):
        return None
    return advice.threshold if advice.origin == "costs" else shortened(table, advice.threshold)


def _recommended(measured: Measured, advice: Advice) -> Recommended:
    options, saving, alternatives = measured.options, None, []
    metrics = measured.metrics(at_threshold(measured.tally.tables[1], advice, binary_formulas(options, None)))
    if options.costs:
        cost = formulas.expected_cost(*options.costs)
        if measured.tally.confusion and (now := float(measured.measures["expected_cost"].value)) > 0:
            saving = 1 - float(cost(formulas.Table(*advice.mass))) / now
        for factor in (0.5, 2):
            if other := measured.advise(replace(options, cost_fn=options.costs[1] * factor)):
                alternatives.append(Alternative(factor, _shown(measured, other), Outcomes(*other.mass.tolist())))
    return Recommended(
        threshold=float(str(advice.threshold)),  # Through text, a float32 0.7 stays 0.7.
        shown=_shown(measured, advice),
        origin=advice.origin,
        basis=advice.basis,
        metrics=metrics,
        outcomes=Outcomes(*advice.mass.tolist()),
        cross_fitted=advice.cross_fitted,
        recall_assured=advice.recall_assured,
        saving=saving,
        alternatives=tuple(alternatives),
    )


def gather_evidence(everyone: list[Measured], result: ModelResult) -> Evidence:
    """`everyone` is each model on the whole input, and `result` the first one's."""
    measured = everyone[0]
    tally, options = measured.tally, measured.options
    evidence = Evidence(_ranking_curves(everyone, result))
    if table := measured.probability_table:
        inflation = measured.inflation.get("ece", 1.0)
        calibration = describe_calibration(table, measured.measures, measured.faults, options.ci_level, inflation)
        evidence = replace(evidence, calibration=calibration)
    if followed := measured.followed_table:
        evidence = replace(evidence, score_quantiles=curves.score_quantiles(followed))
    if (0, 1) not in evidence.curves or tally.detail.classes > 2:
        return evidence

    table, probabilities = tally.tables[1], tally.detail.probabilities
    span, now = curves.drawn_range(table, probabilities), result.threshold
    if now is None and tally.confusion:
        now = curves.equivalent_threshold(table, tally.confusion.dense(4)[0])
    marked = {} if now is None else {now: "now"}
    if result.recommended and result.recommended.shown is not None:
        marked[result.recommended.shown] = "recommended"
    span = min(span[0], *marked, span[0]), max(span[1], *marked, span[1])
    swept = np.unique(np.append(np.linspace(*span, 101).round(15), list(marked)))
    gains, inflation = curves.gains(table), measured.inflation.get("precision", measured.inflation.get("roc_auc", 1.0))
    return replace(
        evidence,
        sweep=curves.curve_at(table, swept, options),
        histogram=curves.histogram(table, span),
        operating_threshold=now,
        thresholds=curves.threshold_table(table, marked, span, options),
        decision=curves.decision_curve(table) if probabilities else None,
        gains=gains,
        deciles=curves.deciles(gains[1], table.positives.total / table.total),
        bands=curves.score_bands(table, probabilities, span, options.ci_level, inflation),
    )


def _ranking_curves(everyone: list[Measured], result: ModelResult) -> dict[tuple[int, int], Curve]:
    """Binary: every model's. Multiclass: those of the first model's weakest classes, the weakest first."""
    wanted = [(model, 1) for model in range(len(everyone))]
    if len(result.per_class) > 2:
        areas = [one.metrics.get("average_precision") for one in result.per_class]
        ranked = sorted((area.value, label) for label, area in enumerate(areas) if area and area.value is not None)
        wanted = [(0, label) for _, label in ranked[:MOST_CLASS_CURVES]]
    found = {}
    for model, label in wanted:
        measured = everyone[model]
        table = measured.tally.tables.get(label)
        if table and table.positives.total and table.negatives.total:
            inflation = measured.inflation.get("recall", measured.inflation.get("roc_auc", 1.0))
            found[model, label] = curves.ranking_curve(table, measured.options, inflation, result.threshold)
    return found
