"""The models that the evaluated one is compared with: other columns, and other files."""

from dataclasses import replace
from functools import partial

import pyarrow as pa

from reportgen.errors import InputError, listing, quote
from reportgen.load.cells.numbers import numbers
from reportgen.load.columns.layout import Layout, settle_layout
from reportgen.load.columns.roles import Role, holds_scores, named_scores, with_real_names
from reportgen.load.columns.score_columns import Binding, bind_lone, score_kind
from reportgen.load.engine import Engine
from reportgen.load.labels.classes import Labels, match_column
from reportgen.load.labels.spellings import Coded, conventional_positive, match_labels, missing_words
from reportgen.load.plan import Model, Plan
from reportgen.load.source import BadValue
from reportgen.load.survey import Survey
from reportgen.options import Options


def model_in_column(survey: Survey, layout: Layout, column: str, threshold: float | None, options: Options) -> Model:
    place, classes = f"{survey.engine.name}, column {quote(column)}", layout.task.classes
    if not holds_scores(survey, column, classes):
        texts = set(survey.labels(column).labels or ())
        missing = missing_words(layout.truth.classes, texts, options.missing, classes)
        labels = match_column(column, texts - missing, classes)
        unknown = set(labels.classes.values()) - {*classes, *layout.truth.classes.values()}
        if labels.classes and not unknown:
            return Model(column, labels.coded(classes), None)
        if not layout.task.is_binary or not survey.numbers(column).is_numeric:
            raise InputError(
                f"{place} holds {listing(sorted(unknown)) or 'nothing'}, where --compare expects scores or the classes "
                f"{listing(classes)}. If those are classes too, list them all with --class."
            )
    binding = bind_lone(survey, Role((column,), "named"), None, list(classes), _with_list_order(layout, options))
    scores_every_class = len(binding.labels) == layout.task.size if binding.labels else layout.task.is_binary
    if not scores_every_class:
        raise InputError(f"{place} has no score for each of the {layout.task.size} classes. Use --compare-file.")
    if not binding.labels:
        binding = _whose_score(layout, binding)
    kind, _ = score_kind(survey, binding, replace(options, score_kind=None))
    return replace(layout, pred=None, binding=binding, kind=kind).model(column, threshold)


def _with_list_order(layout: Layout, options: Options) -> Options:
    return replace(options, classes=layout.binding.labels) if layout.binding and layout.binding.is_list else options


def _whose_score(layout: Layout, binding: Binding) -> Binding:
    """A lone score is for the class that the first model's is for, else for the conventional or the positive one."""
    if layout.binding and len(layout.binding.labels) == 1:
        return replace(binding, labels=layout.binding.labels)
    return replace(binding, labels=(conventional_positive(layout.task.classes) or layout.task.classes[1],))


def model_in_file(
    engine: Engine, survey: Survey, layout: Layout, name: str, options: Options
) -> tuple[Model, Model, int]:
    """Join another file. Gives its model as that file names it, as the joined input names it, and its spare rows."""
    other = survey.engine
    try:
        theirs = with_real_names(other, _options_for(other, layout, options))
        found = settle_layout(survey, theirs)
    except InputError as error:
        raise InputError(
            f"{error} (A --compare-file is read with the first file's options, so it needs a truth and answers of its "
            "own, in columns named alike.)"
        ) from None
    same = match_labels(found.task.classes, layout.task.classes)
    has_every_score = found.binding is None or found.task.size == layout.task.size
    if set(same.values()) - set(layout.task.classes) or not has_every_score:
        raise InputError(
            f"{other.name} has the classes {listing(found.task.classes)} (the truth is {quote(found.truth.column)}), "
            f"but {engine.name} has {listing(layout.task.classes)}. If they are one test set, list every class with "
            "--class."
        )
    binding = found.binding
    if binding and not binding.labels and found.task.is_binary and found.kind != "confidence":
        binding = replace(binding, labels=(found.task.classes[1],))
    aligned = replace(
        found,
        task=layout.task,
        truth=_relabelled(found.truth, same),
        pred=found.pred and _relabelled(found.pred, same),
        binding=binding and replace(binding, labels=tuple(same[label] for label in binding.labels)),
    )
    model = aligned.model(name, options.threshold)
    truth = aligned.truth.coded(layout.task.classes)
    # Checked on its own first, so that an error names this file's line.
    alone = Plan(layout.task, truth, (model,), options.missing)
    other.fold(partial(_check_rows, alone), alone.columns, "Checking")

    counts = [options.count] if options.count and options.count in other.columns else []
    renamed = {column: f"{column} ({name})" for column in (truth.column, *model.columns, *counts)}
    spare = engine.join(other, renamed, (options.id, theirs.id) if options.id and theirs.id else None)
    for count in counts:
        engine.fold(partial(_check_counts, count, renamed[count], name), [count, renamed[count]], "Checking")
    joined = replace(
        model,
        truth=Coded(renamed[truth.column], truth.codes),
        pred=model.pred and Coded(renamed[model.pred.column], model.pred.codes),
        scores=model.scores and replace(model.scores, columns=tuple(map(renamed.__getitem__, model.scores.columns))),
    )
    return model, joined, spare


def _options_for(other: Engine, layout: Layout, options: Options) -> Options:
    """The first file's options, less those about columns that only it has."""
    theirs = Options(
        truth=layout.truth.column if layout.truth.column in other.columns else None,
        classes=options.classes,
        missing=options.missing,
        id=options.id,
        positive=layout.task.classes[1] if layout.why.get("positive") in ("named", "rarer", "rises") else None,
    )
    try:
        named_scores(other, options)
        with_real_names(other, replace(theirs, pred=options.pred))
    except InputError:
        return theirs
    return replace(theirs, pred=options.pred, score=options.score, score_kind=options.score_kind)


def _relabelled(labels: Labels, same: dict[str, str]) -> Labels:
    return Labels(labels.column, {text: same.get(label, label) for text, label in labels.classes.items()})


class _Checked:
    def merge(self, other: "_Checked") -> None:
        pass


def _check_rows(plan: Plan, table: pa.Table) -> _Checked:
    plan.decode(table)
    return _Checked()


def _check_counts(mine: str, theirs: str, name: str, table: pa.Table) -> _Checked:
    """Two confusion tables line up row by row, but do not say which cases the models agree on."""
    first, second = (numbers(table, column, ()) for column in (mine, theirs))
    if (differs := abs(first - second) > 0).any():
        row = int(differs.argmax())
        problem = f"{name} counts {second[row]:.0f} there, so its rows are other cases. Compare them with --previous."
        raise BadValue(mine, row, f"{first[row]:.0f}", problem)
    return _Checked()
