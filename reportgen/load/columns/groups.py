"""Settling the columns that put rows into groups: slices, periods, splits and clusters."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, listing, quote
from reportgen.load.cells.dates import PERIOD_STARTS, BadDate, day_column, period_unit, read_days
from reportgen.load.cells.values import MISSING_WORDS, column_of, spelling, spellings
from reportgen.load.labels.spellings import Coded, natural_order
from reportgen.load.plan import Clusters, Grouping
from reportgen.load.plan.groupings import CLUSTER_BUCKETS, EVALUATED, NO_VALUE, OTHER_SPLIT, TRAIN
from reportgen.load.survey import Ask, Profile, Survey
from reportgen.options import Options

MOST_SLICE_VALUES = 1000
MOST_UNBANDED = 20
BANDS = 5
# A leading zero marks a code, such as a postcode.
_AMOUNT = re.compile(r"[+-]?(?!0\d)(\d{1,3}([.,'\s]\d{3})+|\d+|(?=\.\d))([.,]\d*)?([eE][+-]?\d+)?\s?%?")


def _slice_ask(column: str) -> Ask:
    return Ask(column, MOST_SLICE_VALUES)


def _time_ask(column: str) -> Ask:
    return Ask(column, 100_000, days=True)


def group_asks(options: Options) -> list[Ask]:
    return [
        *map(_slice_ask, options.slice),
        *([_time_ask(options.time)] if options.time else []),
        *([_slice_ask(options.split)] if options.split else []),
        *([Ask(options.cluster, CLUSTER_BUCKETS)] if options.cluster else []),
    ]


def _place(survey: Survey, column: str) -> str:
    return f"{survey.engine.name}, column {quote(column)}"


def settle_slice(survey: Survey, column: str) -> Grouping:
    profile = survey[_slice_ask(column)]
    stated = {"", *map(spelling, survey.missing)}
    words = [text for text in profile.words() if text not in stated]
    numeric = all(_AMOUNT.fullmatch(text) for text in words)
    if profile.labels is None or (numeric and len(words) > MOST_UNBANDED):
        spread = survey[Ask(column, numbers=True, bands=True)]
        if spread.is_numeric and not spread.width:
            return _bands(column, spread)
    if profile.labels is None:
        raise InputError(
            f"{_place(survey, column)} has over {MOST_SLICE_VALUES:,} values, the limit for --slice. "
            "Slice by a coarser column, or pass dates to --time."
        )
    numeric = numeric or set(words) <= {"True", "False"}
    blank = {text for text in profile.labels if text in stated or (numeric and text.lower() in MISSING_WORDS)}
    names = {text: NO_VALUE if text in blank else text for text in profile.labels}
    values = sorted(set(names.values()), key=lambda text: (text == NO_VALUE, natural_order(text)))
    return _grouping(column, values, names, profile.labels)


def _grouping(column: str, values: list[str], names: dict[str, str], rows: Counter[str]) -> Grouping:
    index = {value: code for code, value in enumerate(values)}
    sizes = [0] * len(values)
    for text, name in names.items():
        sizes[index[name]] += rows[text]
    return Grouping(column, tuple(values), tuple(sizes), {text: index[name] for text, name in names.items()})


def _bands(column: str, profile: Profile) -> Grouping:
    levels = np.array(sorted(profile.rounded))
    below = np.cumsum([profile.rounded[level] for level in levels])
    cuts = np.unique(levels[np.searchsorted(below, below[-1] * np.arange(1, BANDS) / BANDS, side="right")])
    if len(levels) > 1 and cuts[0] == levels[0]:  # A heap at the lowest value, often 0, gets a band of its own.
        cuts = np.unique([levels[1], *cuts[1:]])
    for digits in range(2, 7):
        edges = [float(f"{cut:.{digits}g}") for cut in cuts]
        if np.abs(edges - cuts).max() <= np.diff([profile.low, *cuts, profile.high]).min() / 10:
            break
    shown = [np.format_float_positional(edge, trim="-") for edge in edges]
    values = [f"under {shown[0]}", *(f"{low} to under {high}" for low, high in pairwise(shown)), f"{shown[-1]} or more"]
    sizes = [profile.numbers // len(values)] * len(values)
    return Grouping(column, (*values, NO_VALUE), (*sizes, profile.blanks), {}, tuple(edges))


def settle_periods(survey: Survey, column: str, date_format: str | None, split: Coded | None) -> Grouping:
    profile = survey[_time_ask(column)]
    texts = set(profile.words()) - {"NaT", *map(spelling, survey.missing)}
    try:
        days = read_days(texts, date_format) if texts else {}
    except BadDate as bad:
        survey.refuse(column, bad.args[:1], bad.args[1], days=True)
    overlap = None
    if split:  # Training rows may reach back years, and must not stretch the periods.
        found = survey.engine.fold(partial(_days_by_split, column, split), [column, split.column], "Checking dates")
        trained = [days[text] for text in found.train & texts]
        days = {text: days[text] for text in found.evaluated & texts}
        if days and trained and min(days.values()) < max(trained):
            overlap = min(days.values()).isoformat(), max(trained).isoformat()
    if profile.labels is None or not days:
        raise InputError(f"{_place(survey, column)} holds no dates. --time takes dates such as 2024-03-31.")
    unit = period_unit(days.values())
    names = {text: PERIOD_STARTS[unit](day).isoformat() for text, day in days.items()}
    return replace(_grouping(column, sorted(set(names.values())), names, profile.labels), unit=unit, overlap=overlap)


@dataclass
class _Days:
    evaluated: set[str]
    train: set[str]

    def merge(self, other: Self) -> None:
        self.evaluated |= other.evaluated
        self.train |= other.train


def _days_by_split(column: str, split: Coded, table: pa.Table) -> _Days:
    days, parts = day_column(column_of(table, column)), split.read(table)
    return _Days(*(set(spellings(days.filter(parts == part).unique())) for part in (EVALUATED, TRAIN)))


def settle_split(survey: Survey, column: str) -> Coded:
    labels = list(survey[_slice_ask(column)].labels or ())
    train = {text for text in labels if text.lower() in ("train", "training")}
    test = {text for text in labels if text.lower() in ("test", "testing")}
    if not train and not test:
        raise InputError(
            f"{_place(survey, column)} marks no row as 'train' or 'test', as --split expects. "
            f"It holds {listing(labels) or 'too many values'}."
        )
    codes = {
        text: TRAIN if text in train else EVALUATED if text in test or not test else OTHER_SPLIT for text in labels
    }
    return Coded(column, codes)


def settle_clusters(survey: Survey, column: str) -> Clusters:
    labels = survey[Ask(column, CLUSTER_BUCKETS)].labels
    if labels is None:
        return Clusters(column, None)
    if len(named := sorted(set(labels) - {""})) < 2:
        raise InputError(
            f"{_place(survey, column)} has fewer than two clusters, so --cluster can say nothing of noise."
        )
    return Clusters(column, {text: code for code, text in enumerate(named)})
