"""One record for each metric. Help, the glossary, requirements and the tests all read it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from reportgen.arrays import Array
from reportgen.metrics import formulas
from reportgen.metrics.formulas import Table
from reportgen.options.table import Options

AVERAGES = ("micro", "macro", "weighted")
USUAL_BETAS = (1.0, 0.5, 2.0)
_F_BETA = re.compile(r"f(\d+(?:\.\d+)?)")


@dataclass(frozen=True)
class Metric:
    key: str
    name: str
    question: str
    formula: str
    needs: str = "decisions"
    """Or "scores", "probabilities", or the option that brings it."""
    tasks: str = "binary"
    """Or "multiclass", "both", or "classes": binary, and each class of a multiclass model."""
    higher_is_better: bool | None = True
    range: tuple[float, float] = (0, 1)
    of_table: Callable[[Table], Array] | None = None
    undefined: str = "only one class occurs"
    dummy: str = "constant"
    """The baseline of a metric with `of_table`: the best constant answer, or "guessing" at the model's own rate."""


_NO_POSITIVES, _NO_NEGATIVES = "no row belongs to the class", "every row belongs to the class"
_ANY = (-math.inf, math.inf)
# fmt: off
_METRICS = (
    Metric("accuracy", "Accuracy", "How many answers are right?", "right answers / all rows",
           tasks="both", of_table=formulas.ACCURACY),
    Metric("balanced_accuracy", "Balanced accuracy", "How much of the average class is found?",
           "mean of each class’s recall", tasks="both", of_table=formulas.BALANCED_ACCURACY),
    Metric("precision", "Precision", "How many flagged rows are right?", "TP / (TP + FP)",
           tasks="classes", of_table=formulas.PRECISION, undefined="the class is never predicted"),
    Metric("recall", "Recall", "How many positives are found?", "TP / (TP + FN)",
           tasks="classes", of_table=formulas.RECALL, undefined=_NO_POSITIVES, dummy="guessing"),
    Metric("specificity", "Specificity", "How many negatives are cleared?", "TN / (TN + FP)",
           tasks="classes", of_table=formulas.SPECIFICITY, undefined=_NO_NEGATIVES, dummy="guessing"),
    Metric("npv", "NPV", "How many cleared rows are right?", "TN / (TN + FN)",
           tasks="classes", of_table=formulas.NPV, undefined="the class is always predicted"),
    Metric("fpr", "False positive rate", "How many negatives are flagged?", "FP / (FP + TN)", tasks="classes",
           higher_is_better=False, of_table=formulas.FPR, undefined=_NO_NEGATIVES, dummy="guessing"),
    Metric("fnr", "False negative rate", "How many positives are missed?", "FN / (FN + TP)", tasks="classes",
           higher_is_better=False, of_table=formulas.FNR, undefined=_NO_POSITIVES, dummy="guessing"),
    Metric("mcc", "MCC", "How well do answers track the truth?", "correlation of answers with truth",
           tasks="both", range=(-1, 1), of_table=formulas.MCC, undefined="the truth or the answer never varies"),
    Metric("kappa", "Cohen’s kappa", "How far is accuracy above chance?", "(accuracy − chance) / (1 − chance)",
           tasks="both", range=(-1, 1), of_table=formulas.KAPPA),
    Metric("expected_cost", "Expected cost", "What is the average cost per row?",
           "(FP × its cost + FN × its cost) / all rows", "--cost-fp and --cost-fn", higher_is_better=False,
           range=(0, math.inf)),
    Metric("net_benefit", "Net benefit", "Are the finds worth the false alarms?",
           "(TP − FP × odds of the threshold) / all rows", "probabilities and a threshold", range=(-math.inf, 1)),
    Metric("roc_auc", "ROC-AUC", "Do positives outrank negatives?", "chance that a positive outscores a negative",
           "scores", "classes"),
    Metric("average_precision", "Average precision", "Are the top-scored rows positive?",
           "mean precision at the positives’ scores", "scores", "classes", undefined=_NO_POSITIVES),
    Metric("gini", "Gini", "How far is the ranking above chance?", "2 × ROC-AUC − 1", "scores", range=(-1, 1)),
    Metric("ks", "KS", "How far apart are the classes’ scores?", "largest gap of recall and false positive rate",
           "scores"),
    Metric("roc_auc_ovo", "One-against-one ROC-AUC", "Is each pair of classes told apart?",
           "mean ROC-AUC over pairs of classes", "scores for at most 50 classes", "multiclass"),
    *(Metric(f"top_{k}_accuracy", f"Top-{k} accuracy", f"Is the truth among the {k} best guesses?",
             f"rows with the truth in the top {k} / all rows", f"scores for more than {k} classes", "multiclass")
      for k in (2, 3, 5)),
    Metric("brier", "Brier score", "How far off are the probabilities?", "mean of (probability − outcome)²",
           "probabilities", "both", False, (0, 2)),
    Metric("log_loss", "Log loss", "How surprised is it by the truth?", "mean of −ln(probability of the truth)",
           "probabilities", "both", False, (0, math.inf)),
    Metric("ece", "Calibration error", "Does 70% mean 70%?", "mean gap of predicted and observed, in ten bins",
           "probabilities", "both", False),
    Metric("observed_expected", "Observed over expected", "Is the overall level right?",
           "positives / sum of probabilities", "probabilities", higher_is_better=None, range=(0, math.inf),
           undefined="every probability is 0"),
    Metric("calibration_slope", "Calibration slope", "Are the probabilities too extreme?",
           "logistic slope of outcome on logit", "probabilities", higher_is_better=None, range=_ANY,
           undefined="the classes’ scores do not overlap"),
    Metric("precision_at_recall", "Precision at the recall floor", "With enough found, how many flags are right?",
           "precision at the recommended threshold", "--min-recall", undefined="no threshold meets the floors"),
    Metric("recall_at_precision", "Recall at the precision floor", "With clean enough flags, how many are found?",
           "recall at the recommended threshold", "--min-precision", undefined="no threshold meets the floors"),
    Metric("precision_at_top", "Precision at the top", "How many rows acted on are positive?",
           "positives in the top share / rows in it", "--top-share"),
)
# fmt: on
_BY_KEY = {metric.key: metric for metric in _METRICS}
_AVERAGED_QUESTIONS = {
    "precision": "How often is an answer right",
    "recall": "How much of a class is found",
    "roc_auc": "Does a class outrank the rest",
    "average_precision": "Are a class’s top-scored rows its own",
    "f1": "Are precision and recall high",
}
_AVERAGED_OVER = {
    "micro": ("over all rows", "of all classes’ counts together"),
    "macro": ("on average", "of each class, averaged"),
    "weighted": ("by class size", "of each class, weighted by its rows"),
}


def _f_beta(beta: float) -> Metric:
    question = "Are precision and recall both high?"
    if beta != 1:
        question = "Is recall high, and then precision?" if beta > 1 else "Is precision high, and then recall?"
    weight = "" if beta == 1 else f"{beta**2:g} "
    return Metric(
        f"f{beta:g}",
        f"F{beta:g}",
        question,
        f"{1 + beta**2:g} TP / ({1 + beta**2:g} TP + {weight}FN + FP)",
        tasks="classes",
        of_table=formulas.f_beta(beta),
        undefined="the class neither occurs nor is predicted",
    )


@cache
def find_metric(key: str) -> Metric | None:
    if key in _BY_KEY:
        return _BY_KEY[key]
    if (match := _F_BETA.fullmatch(key)) and 0.001 <= float(match[1]) <= 1000:
        return _f_beta(float(match[1]))
    stem, _, how = key.rpartition("_")
    base = find_metric(stem) if how in AVERAGES else None
    if base is None or not (stem in _AVERAGED_QUESTIONS or _F_BETA.fullmatch(stem)):
        return None
    question = _AVERAGED_QUESTIONS.get(stem, base.question.rstrip("?"))
    return replace(
        base,
        key=f"{base.key}_{how}",
        name=f"{how.capitalize()} {in_sentence(base.name)}",
        question=f"{question}, {_AVERAGED_OVER[how][0]}?",
        formula=f"{in_sentence(base.name)} {_AVERAGED_OVER[how][1]}",
        tasks="multiclass",
        of_table=formulas.averaged(base.of_table, how) if isinstance(base.of_table, formulas.Rate) else None,
    )


def metric(key: str) -> Metric:
    found = find_metric(key)
    assert found, key
    return found


def in_sentence(name: str) -> str:
    keeps_capital = not name[1].islower() or name.startswith(("Brier", "Cohen", "Gini"))
    return name if keeps_capital else name[0].lower() + name[1:]


def betas(options: Options) -> tuple[float, ...]:
    """Naming f3 as the lead or in a rule is as good as --beta 3."""
    texts = (options.metric or "", *options.require)
    named = [float(match[1]) for text in texts if (match := _F_BETA.match(text.strip().lower()))]
    return tuple(dict.fromkeys((*USUAL_BETAS, *options.beta, *named)))


@cache
def catalogue(task: str, betas: tuple[float, ...] = USUAL_BETAS) -> tuple[Metric, ...]:
    """The metrics of "binary", "multiclass" or "classes", in the order in which they are shown."""
    at = _METRICS.index(_BY_KEY["mcc"])
    everything = (*_METRICS[:at], *map(_f_beta, betas), *_METRICS[at:])
    if task != "multiclass":
        tasks = ("classes",) if task == "classes" else ("binary", "both", "classes")
        return tuple(one for one in everything if one.tasks in tasks)
    found = (
        find_metric(key)
        for one in everything
        for key in ([one.key] if one.tasks in ("both", task) else [f"{one.key}_{how}" for how in AVERAGES])
    )
    return tuple(filter(None, found))


def sign(key: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 where 1 is best."""
    return {True: 1, False: -1, None: 0}[metric(key).higher_is_better]
