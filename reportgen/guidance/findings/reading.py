"""Findings about how the input was read."""

from reportgen.guidance.findings.rule import Findings, note, warning
from reportgen.result import Result

MANY_EXCLUDED = 0.01


def reading(result: Result) -> Findings:
    data = result.data
    if missing := sum(rows for reason, rows in data.excluded.items() if reason.startswith("missing")):
        share = missing / (missing + data.used)
        yield (warning if share >= MANY_EXCLUDED else note)("rows_excluded", "data", rows=missing, share=share)
    if data.reading.differing_by_case:
        yield warning("labels_differ_by_case", "data")
    if data.repeated_ids and not data.reading.column("cluster"):
        yield warning("duplicate_ids", "data")
    if partial := [one for one in result.comparisons if one.left_out or one.only_theirs]:
        yield note("rows_not_compared", "comparison", comparison=partial[0])
    if data.reading.positive_why == "rarer":
        yield note("positive_assumed", "data")
