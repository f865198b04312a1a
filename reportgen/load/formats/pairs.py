"""evaluate(y_true, predictions): two arrays, given the names that make them a table."""

import os
from collections.abc import Mapping
from typing import Any

from reportgen.errors import InputError
from reportgen.load.conventions import PIPELINE, find_candidates
from reportgen.load.formats.objects import TWO_ARRAYS, ColumnsSource, on_the_host
from reportgen.load.source import Source
from reportgen.options import Options

TRUTH = "y_true"


def pair_source(truth: Any, predictions: Any, options: Options) -> Source:
    if isinstance(truth, str | os.PathLike) or isinstance(predictions, str | os.PathLike):
        raise InputError(
            "With two arguments, evaluate() takes the true labels and the predictions as arrays. "
            "For two files, call evaluate(predictions, truth_file=truth)."
        )
    answers = _answer_columns(on_the_host(predictions), options)
    return ColumnsSource({TRUTH: truth} | answers, TWO_ARRAYS)


def _answer_columns(predictions: Any, options: Options) -> dict[str, Any]:
    if isinstance(predictions, list) and predictions:
        first = predictions[0]
        if isinstance(first, Mapping):
            predictions = {name: [record.get(name) for record in predictions] for name in first}
        elif isinstance(first, list) and first and isinstance(first[0], Mapping):
            return _every_class(predictions)
    names = list(predictions if isinstance(predictions, Mapping) else getattr(predictions, "columns", ()))
    found = find_candidates(list(map(str, names)))
    if found.pred or found.score or found.families or found.truth:
        # Here `label` can only be the model's.
        lone_label = names == [PIPELINE.pred]
        return {"y_pred" if lone_label else str(name): predictions[name] for name in names}
    if isinstance(predictions, Mapping):
        return {f"y_score.{name}": predictions[name] for name in names}
    is_matrix = getattr(predictions, "shape", ())[1:] not in ((), (1,))
    return {"y_score" if is_matrix or options.score_kind or options.threshold is not None else "y_pred": predictions}


def _every_class(rows: list[list[Mapping[str, Any]]]) -> dict[str, Any]:
    """What a pipeline gives with top_k: for each row, a label and a score for each class."""
    try:
        scores = [{one[PIPELINE.pred]: one[PIPELINE.score] for one in row} for row in rows]
    except (KeyError, TypeError):
        raise InputError("The predictions are lists of records, but not each with a 'label' and a 'score'.") from None
    if all(len(row) == 1 for row in rows):
        return {name: [row[0][name] for row in rows] for name in (PIPELINE.pred, PIPELINE.score)}
    if any(row.keys() != scores[0].keys() for row in scores):
        raise InputError("The rows score different classes. Call the pipeline with top_k=None, which scores them all.")
    return {f"y_score.{label}": [row[label] for row in scores] for label in scores[0]}
