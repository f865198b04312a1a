"""The answers of Transformers pipelines, whose scores are in order of rank and not of class."""

from typing import Any

from reportgen.load.conventions import KNOWN_NAMES, PIPELINE, plain_name

RANKED_LABELS = "labels"
"""Where a zero-shot pipeline lists the classes that its scores are for."""


def scores_by_label(answer: Any) -> dict[Any, Any] | None:
    """From a list of records, as top_k gives, or from a zero-shot pipeline's two lists. None for anything else."""
    if isinstance(answer, dict):
        labels, scores = answer.get(RANKED_LABELS), answer.get("scores")
        if not (isinstance(labels, list) and isinstance(scores, list) and len(labels) == len(scores)):
            return None
    elif isinstance(answer, list) and all(map(_is_answer, answer)):
        labels, scores = ([one[name] for one in answer] for name in (PIPELINE.pred, PIPELINE.score))
    else:
        return None
    return dict(zip(labels, scores, strict=True)) if labels and all(isinstance(x, str) for x in labels) else None


def _is_answer(record: Any) -> bool:
    return isinstance(record, dict) and record.keys() == {PIPELINE.pred, PIPELINE.score}


def with_scores_by_label(record: dict[str, Any]) -> dict[str, Any]:
    """The record, with each such answer in it as an object that has a key for each class."""
    if scores := scores_by_label(record):
        return {key: value for key, value in record.items() if key != RANKED_LABELS} | {"scores": scores}
    return {key: _as_object(key, value) for key, value in record.items()}


def _as_object(key: str, value: Any) -> Any:
    if not (scores := scores_by_label(value)):
        return value
    if isinstance(value, list) and len(value) == 1:
        return value[0]
    # Under a name such as top5 it is an aside, which would add a column for every class.
    return scores if plain_name(key) in KNOWN_NAMES else value
