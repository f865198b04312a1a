"""Where values lie along an axis, and which of them are named."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from reportgen.arrays import Array
from reportgen.plots.chart import Chart, Ticks

MOST_DATES, MOST_NARROW = 7, 3
NARROW_WIDTH = 3.4
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_DAYS = {"day": 1, "week": 7}


def log_odds(values: object) -> Array:
    shares = np.clip(np.asarray(values, float), 1e-12, 1 - 1e-12)
    return np.log(shares / (1 - shares))


def straightened(chart: Chart) -> Chart:
    """The same picture, with every x as its place along the axis."""
    if not chart.log_odds:
        return chart
    low, high = log_odds(chart.x).tolist()
    marks = tuple(replace(mark, x=log_odds(mark.x)) for mark in chart.marks)
    ticks = tuple((float(log_odds(value)), text) for value, text in chart.x_ticks)
    return replace(chart, marks=marks, x=(low, high), x_ticks=ticks, log_odds=False)


def odds_ticks(span: tuple[float, float]) -> Ticks:
    tails = [10.0**-power for power in range(1, 7)]
    for values in ([0.5, *tails], [0.5, 0.2, *tails, *(3 * tail for tail in tails[1:])]):
        both = sorted({*values, *(round(1 - value, 7) for value in values)})
        if len(inside := [value for value in both if span[0] <= value <= span[1]]) >= 3:
            break
    return tuple((value, np.format_float_positional(value, 7, trim="-")) for value in inside or span)


def date_ticks(first: date, last: date, unit: str) -> Ticks:
    """Evenly spaced in the calendar, whether or not a period has rows, and always naming the latest."""
    if unit in _MONTHS:
        months = range(last.year * 12 + last.month - 1, first.year * 12 + first.month - 2, -_MONTHS[unit])
        days = [date(month // 12, month % 12 + 1, 1) for month in months]
    else:
        days = [last - timedelta(back) for back in range(0, (last - first).days + 1, _DAYS[unit])]
    return _every(tuple((float(day.toordinal()), day.isoformat()) for day in reversed(days)), MOST_DATES)


def _every(ticks: Ticks, most: int) -> Ticks:
    return ticks[:: -max(-(-len(ticks) // most), 1)][::-1]


def with_narrow(charts: dict[str, Chart]) -> dict[str, Chart]:
    """Each wide chart again for a phone, as NAME@narrow, since its digits would shrink out of sight."""
    narrow = {
        f"{name}@narrow": replace(
            chart,
            size=(NARROW_WIDTH, max(chart.size[1], 1.0)),
            x_ticks=_every(chart.x_ticks, MOST_NARROW + 3 * chart.log_odds),
        )
        for name, chart in charts.items()
        if chart.size[0] > 1.3 * NARROW_WIDTH
    }
    return charts | narrow
