"""The task of a file with one class to a row: as the number of classes says, or as was asked."""

import math
import re
from collections.abc import Sequence

import pyarrow as pa

from reportgen.errors import InputError, listing, quote
from reportgen.load.cells.values import NUMBER, spellings
from reportgen.load.engine import Engine
from reportgen.load.labels.cleaning import Labels, stated_classes
from reportgen.options import Options
from reportgen.task import Kind, Task

MOST_GRADES = 1000


def task_of(engine: Engine, classes: Sequence[str], truth: Labels, options: Options) -> Task:
    task = Task.of(classes)
    if options.task == Kind.ORDINAL:
        return _graded(engine, classes, truth, options)
    if options.task not in (None, task.kind):
        raise InputError(
            f"--task is {options.task}, but {engine.name} has {task.size:,} classes: {listing(classes)}. "
            + ("List every class with --class." if task.is_binary else "Merge some with --label, or leave --task out.")
        )
    return task


def _graded(engine: Engine, classes: Sequence[str], truth: Labels, options: Options) -> Task:
    if not 2 < len(classes) <= MOST_GRADES:
        advice = " List the whole scale with --class, or leave --task out." if len(classes) <= 2 else ""
        raise InputError(
            f"--task ordinal takes 3 to {MOST_GRADES:,} grades, but {engine.name} has {len(classes):,}: "
            f"{listing(classes)}.{advice}"
        )
    places = {label: float(label) for label in classes if re.match(NUMBER, label) and math.isfinite(float(label))}
    if len(places) < len(classes):
        order = stated_classes(options) or _categories(engine, truth)
        if not order and places.keys() >= set(truth.classes.values()):
            raise InputError(
                f"{engine.name}: the answers {listing(x for x in classes if x not in places)} are no grades, so they "
                "have no distance from the truth. Read them as grades with --label, or leave them out with --missing."
            )
        if not set(classes) <= set(order):
            raise InputError(
                f"{engine.name}: nothing tells the order of the grades {listing(classes)}. List them from lowest to "
                f"highest, with one --class for each, or store {quote(truth.column)} as an ordered categorical."
            )
        places = {label: float(order.index(label)) for label in classes}
    if len(set(places.values())) < len(places):
        raise InputError(f"{engine.name}: two of the grades {listing(classes)} are one number. Pair them with --label.")
    rising = sorted(places, key=places.__getitem__)
    return Task(Kind.ORDINAL, tuple(rising), tuple(places[label] for label in rising))


def _categories(engine: Engine, truth: Labels) -> list[str]:
    column = engine.head([truth.column])[truth.column]
    if not (pa.types.is_dictionary(column.type) and column.type.ordered):
        return []
    return [truth.classes.get(text, text) for text in spellings(column.chunk(0).dictionary)]
