"""The classes that the truth and the prediction column hold, taken together."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reportgen.errors import InputError, listing, quote
from reportgen.load.cells.values import NUMBER, spelling
from reportgen.load.conventions import label_prefix
from reportgen.load.labels.spellings import (
    MISSING,
    UNUSED,
    Coded,
    match_labels,
    missing_words,
    natural_order,
    partner,
    unify_booleans,
)
from reportgen.load.survey import MOST_CLASSES, Survey
from reportgen.options import Options

FEWEST_IDS = 50
MOST_STRAY_NUMBERS = 20


@dataclass(frozen=True)
class Labels:
    """A column of labels: the class of each spelling. Spellings that mean missing are left out."""

    column: str
    classes: dict[str, str]

    def coded(self, order: Sequence[str]) -> Coded:
        index = {label: code for code, label in enumerate(order)}
        return Coded(
            self.column, {"": MISSING} | {text: index.get(label, UNUSED) for text, label in self.classes.items()}
        )


def ordered(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels), key=natural_order)


def stated_classes(options: Options) -> list[str]:
    return list(dict.fromkeys(map(spelling, options.classes)))


def read_labels(
    survey: Survey, truth_column: str, pred_column: str | None, scored: Sequence[str], options: Options
) -> tuple[Labels, Labels | None, list[str]]:
    """The truth's labels, the prediction's, and the words among them that were taken to mean missing.

    `scored` are the classes that the names of score columns give.
    """
    name = survey.engine.name
    in_truth = set(survey.labels(truth_column).labels or ())
    in_pred = set(survey.labels(pred_column).labels or ()) if pred_column else set()
    missing = missing_words(in_truth, in_pred, options.missing, (*options.classes, *scored))
    prefix = label_prefix(survey.engine.columns, list((in_truth | in_pred) - missing))
    stated = stated_classes(options)

    truth = match_column(truth_column, in_truth - missing, stated, prefix)
    known = stated or ordered(truth.classes.values())
    pred = match_column(pred_column, in_pred - missing, known, prefix) if pred_column else None
    for labels in filter(None, (truth, pred)):
        if not labels.classes:
            raise InputError(f"{name}, column {quote(labels.column)} is missing on every row, so no rows are left.")
        if stated and (unlisted := [text for text, label in labels.classes.items() if label not in stated]):
            survey.refuse(
                labels.column,
                unlisted,
                f"--class does not list {listing(ordered(unlisted))}. List every class, or name such words with "
                "--missing.",
            )
        if not stated:
            _refuse_total(survey, labels)
    _check_plausible(survey, truth, pred, options)
    return truth, pred, sorted((in_truth | in_pred) & missing - {""})


def match_column(column: str, texts: set[str], classes: Sequence[str], prefix: str | None = None) -> Labels:
    bare = {text: spelling(re.sub(f"^{prefix}", "", text)) if prefix else text for text in texts}
    unified = unify_booleans(set(bare.values()))
    matched = match_labels(set(unified.values()), classes)
    return Labels(column, {text: matched[unified[label]] for text, label in bare.items()})


def _refuse_total(survey: Survey, labels: Labels) -> None:
    """A spreadsheet's row of totals would otherwise be one more class."""
    rows = survey.labels(labels.column).labels or Counter[str]()
    whole = {text: int(text) for text in labels.classes if re.fullmatch(r"\d{1,15}", text)}
    if len(whole) < 2 or len(whole) < len(labels.classes):
        return
    second, top = sorted(whole, key=whole.__getitem__)[-2:]
    is_sum = 2 * whole[top] == sum(number * rows[text] for text, number in whole.items())
    if is_sum and rows[top] == 1 and whole[top] > 3 * whole[second]:
        problem = "That is the sum of the other rows. Remove the row of totals, or list the classes with --class."
        survey.refuse(labels.column, [top], problem)


def _check_plausible(survey: Survey, truth: Labels, pred: Labels | None, options: Options) -> None:
    name, true = survey.engine.name, ordered(truth.classes.values())
    predicted = ordered(pred.classes.values()) if pred else []
    if len({*true, *predicted}) > MOST_CLASSES:
        raise InputError(f"{name} has over {MOST_CLASSES:,} classes, which is the limit. Check --truth and --pred.")
    if pred is None:
        return
    if len(true) == survey.rows >= FEWEST_IDS and len(predicted) < len(true) / 10 and not options.count:
        raise InputError(
            f"{name}, column {quote(truth.column)} has another value on each of its {survey.rows:,} rows, as an id "
            "does. Name the column of true labels with --truth."
        )
    if truth.column != pred.column and truth.column in true and pred.column in predicted and not options.classes:
        problem = "The header is repeated, as when files are joined. Remove it, or list the classes with --class."
        survey.refuse(truth.column, [truth.column], problem)
    stray = [label for label in set(predicted) - set(true) if re.match(NUMBER, label)]
    if len(true) == 2 and len(stray) > MOST_STRAY_NUMBERS and not options.classes:
        raise InputError(
            f"{name}, column {quote(pred.column)} holds {len(predicted):,} different numbers, where the truth has two "
            "classes. If they are scores, name the column with --score. If they are classes, list them with --class."
        )
    one_pair = len(true) == len(predicted) == 1 and partner(true[0]) == predicted[0]
    if not set(true) & set(predicted) and not options.classes and not one_pair:
        raise InputError(
            f"{name}: columns {quote(truth.column)} and {quote(pred.column)} share no label. The first holds "
            f"{listing(true, 5)}, the second {listing(predicted, 5)}. Write both in the same labels, or name other "
            "columns with --truth, --pred and --score."
        )
