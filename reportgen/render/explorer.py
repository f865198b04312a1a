"""What the page's threshold explorer is given."""

from typing import Any

from reportgen.load.plan.links import LINKS
from reportgen.result import Result


def exploring(result: Result) -> dict[str, Any] | None:
    stops, advice, stated = result.evidence.stops, result.model.recommended, result.provenance.options
    if stops is None or len(stops.thresholds) < 2:
        return None
    now, kind = result.evidence.operating_threshold, result.data.reading.score_kind
    # Counts cannot give a cost that differs from row to row.
    by_row = "costs" in stated or not all(_is_number(stated.get(name, 1)) for name in ("cost_fp", "cost_fn"))
    return {
        "thresholds": stops.thresholds.tolist(),
        "counts": [[int(cell) if cell.is_integer() else cell for cell in row] for row in stops.counts.tolist()],
        "now": now,
        "recommended": advice.shown if advice else None,
        "costs": None if by_row else result.purpose.costs,
        "costsByRow": by_row,
        "scoreKind": kind if kind in LINKS and "score_kind" not in stated else None,
    }


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except ValueError:
        return False
    return True
