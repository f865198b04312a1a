"""What would the lead metric be if a column that looks like counts or weights were taken as such?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reportgen.analyses.thresholds.recommendation import with_advice
from reportgen.metrics.measure import number
from reportgen.metrics.measurement import Wanted, measure_tally
from reportgen.purpose import Purpose
from reportgen.result import Reading, Unapplied
from reportgen.tally.counts import Counts
from reportgen.tally.scopes import Scope, Scopes


@dataclass(frozen=True, eq=False)
class Sizing:
    column: str
    option: str
    scopes: Scopes
    """The first model's rows, with the column applied."""

    def outcome(self, counts: Counts, purpose: Purpose, lead: str) -> Unapplied:
        tally, wanted = counts.tallies[Scope(0)], Wanted(self.scopes.plan.models[0].threshold, per_class=False)
        measure = with_advice(measure_tally(tally, purpose, wanted)).measured.measures.get(lead) if tally.rows else None
        return Unapplied(self.column, self.option, number(measure.value) if measure else None, tally.rows)


def sizings(scopes: Scopes, reading: Reading) -> Iterator[Sizing]:
    whole = scopes.only([Scope(0)])
    for column in reading.left_for("counts")[:1]:
        yield Sizing(column, "count", replace(whole, plan=replace(whole.plan, count=column)))
    for column in reading.left_for("weights")[:1]:
        yield Sizing(column, "weight", replace(whole, plan=replace(whole.plan, weight=column)))
