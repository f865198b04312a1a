"""Findings about how the input was read."""

from reportgen.guidance.findings.rule import Findings, note, warning
from reportgen.result import Reading, Result
from reportgen.result.handling import Recoding

MANY_EXCLUDED = 0.01
MANY_TIED = 0.001


def codes(result: Result) -> Findings:
    """It comes before all other findings, since it would explain them."""
    if recoding := better_coding(result.data.reading):
        yield warning("labels_look_shifted", "data", recoding=recoding)


def better_coding(how: Reading) -> Recoding | None:
    recoding = how.handling.recoding
    return recoding if recoding and recoding.agree_recoded > recoding.agree_now else None


def threshold_could_be_probability(how: Reading) -> bool:
    """Whether a --threshold that was read as a logit may have been meant otherwise."""
    converted = how.handling.converted_threshold
    return converted is not None and 0 < converted[0] < 1 and converted[0] != converted[1]


def reading(result: Result) -> Findings:
    data = result.data
    if missing := sum(rows for reason, rows in data.excluded.items() if reason.startswith("missing")):
        share = missing / (missing + data.used)
        yield (warning if share >= MANY_EXCLUDED else note)("rows_excluded", "data", rows=missing, share=share)
    if cleaned := [change for change in data.reading.handling.changes if change.kind == "cleaned"]:
        yield note("labels_cleaned", "data", changes=cleaned)
    if pooled := [change for change in data.reading.handling.changes if change.kind == "pooled"]:
        yield note("answers_pooled", "data", change=pooled[0])
    if rounded := data.reading.handling.rounded:
        yield note("predictions_rounded", "data", rounded=rounded)
    if threshold_could_be_probability(data.reading):
        yield warning("threshold_read_as_logit", "data")
    if (tied := data.reading.handling.tied_pairs) >= MANY_TIED:
        yield warning("logits_saturate", "data", shift=tied / 2)
    if data.reading.differing_by_case:
        yield warning("labels_differ_by_case", "data")
    if data.repeated_ids and not data.reading.column("cluster"):
        yield warning("duplicate_ids", "data")
    if partial := [one for one in result.comparisons if one.left_out or one.only_theirs]:
        yield note("rows_not_compared", "comparison", comparison=partial[0])
    if data.reading.positive_why == "rarer":
        yield note("positive_assumed", "data")
