"""Fractional predictions against whole grades, as a regression or a mean of judges gives them."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.load.cells.numbers import parse_numbers
from reportgen.load.cells.values import column_of
from reportgen.load.columns.roles import with_real_names
from reportgen.load.conventions import find_candidates
from reportgen.load.engine import Engine
from reportgen.load.labels.cleaning import NO_LABEL, stated_classes
from reportgen.load.survey import Survey
from reportgen.options import Options
from reportgen.result.handling import Rounding

_WHOLE = re.compile(r"-?\d{1,9}")


def round_to_grades(engine: Engine, options: Options) -> tuple[Rounding, ...]:
    """Replaces each such column of answers with its nearest grades."""
    options, found, survey = (
        with_real_names(engine, options),
        find_candidates(engine.columns),
        Survey(engine, options.missing),
    )
    truths = [options.truth] if options.truth else list(found.truth)
    preds = [options.pred] if options.pred else [] if options.score else list(found.pred)
    if len(truths) != 1 or (scale := _scale(survey, truths[0], options)) is None:
        return ()
    done = []
    for column in dict.fromkeys([*preds, *options.compare]):
        profile = survey.numbers(column)
        # Probabilities in a column that is named as predictions would all round to the lowest grades.
        shares = profile.low >= 0 and profile.high <= 1 and scale[1] > 2
        if profile.is_numeric and profile.fractional and not profile.width and not shares:
            engine.derive(column, [column], partial(_nearest_grades, column, scale, options.missing))
            beyond = np.rint(profile.low) < scale[0] or np.rint(profile.high) > scale[1]
            done.append(Rounding(column, *scale, bool(beyond)))
    return tuple(done)


def _scale(survey: Survey, truth: str, options: Options) -> tuple[int, int] | None:
    """The lowest and the highest grade, if the truth is in whole numbers."""
    true = [text for text in survey.labels(truth).words() if text not in (NO_LABEL, *options.missing)]
    if not true or not all(map(_WHOLE.fullmatch, true)):
        return None
    stated = stated_classes(options)
    grades = list(map(int, stated or true)) if all(map(_WHOLE.fullmatch, stated)) else [0, len(stated) - 1]
    return min(grades), max(grades)


def _nearest_grades(column: str, scale: tuple[int, int], missing: tuple[str, ...], table: pa.Table) -> pa.Array:
    # Halves go to the even grade. Always rounding them up would bias the mean of two judges by a quarter.
    values = parse_numbers(written := column_of(table, column), missing)
    grades = np.nan_to_num(np.clip(np.rint(values), *scale)).astype(np.int64)
    text = pa.array(grades, mask=np.isnan(values)).cast(pa.string())
    return pc.if_else(np.isinf(values), written.cast(pa.string()), text)  # A word stays, for --abstain or an error.
