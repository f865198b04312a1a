"""The account of what was done to the input on the way to a plan."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.load.assembly import Assembly
from reportgen.load.columns.codes import other_coding
from reportgen.load.columns.layout import Layout
from reportgen.load.labels.renames import renames_in
from reportgen.load.plan import Model
from reportgen.load.plan.links import LINKS
from reportgen.load.survey import Survey
from reportgen.options import Options
from reportgen.result import Reading
from reportgen.result.handling import Change, Handling, Recoding


def with_handling(
    reading: Reading, survey: Survey, layout: Layout, models: Sequence[Model], assembly: Assembly, asked: Options
) -> Reading:
    """The reading in terms of the files as the user knows them, with every change to their values."""
    choices = [assembly.choices.get(choice.role, choice) for choice in reading.choices]
    if assembly.inferred_answer:
        choices = [replace(one, why="only") if one.role == "pred" else one for one in choices]
    truth = next(choice.columns[0] for choice in choices if choice.role == "truth")
    changes = (*layout.truth.changes, *(change for model in models for change in model.changes))
    converted = None
    if asked.threshold is not None and layout.threshold is not None and layout.kind in LINKS:
        converted = asked.threshold, layout.threshold
    handling = Handling(
        changes=changes,
        idle_labels=_idle(asked.label, assembly.options.label, changes),
        recoding=_recoding(survey, layout, truth, reading.column("count")) if models[0].pred else None,
        truth_file=assembly.truth_file,
        class_column=assembly.class_column,
        converted_threshold=converted,
    )
    return replace(reading, choices=tuple(choices), handling=handling)


def _recoding(survey: Survey, layout: Layout, truth_as_known: str, count: str | None) -> Recoding | None:
    found = other_coding(survey, layout.truth, layout.pred, count) if layout.pred else None
    if found is None:
        return None
    labels = (text.replace(f"{layout.truth.column}:", f"{truth_as_known}:") for text in found.labels)
    return replace(found, labels=tuple(labels))


def _idle(asked: Sequence[str], applied: Sequence[str], changes: Sequence[Change]) -> tuple[str, ...]:
    done = [(change.column, one.before) for change in changes if change.kind == "renamed" for one in change.examples]
    return tuple(
        text
        for text, rename in zip(asked, applied, strict=True)
        if not any(label in renames_in(column, [rename]) for column, label in done)
    )
