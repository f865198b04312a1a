"""Choosing what to show where there is more than a page can hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.load.formats.objects import IN_MEMORY
from reportgen.metrics.catalogue import FEWEST_ROWS, Metric, catalogue, metric, sign
from reportgen.plots.charts import crowd_the_corner
from reportgen.render.filters import Figure
from reportgen.render.house_style import HouseStyle
from reportgen.render.sections import CONTINUED, NOTES, SECTIONS, Section
from reportgen.result import ClassResult, Comparison, Finding, Group, Requirement, Result

LARGEST_GRID = 20
MOST_CLASSES = 20
WEAKEST_CLASSES = 15
MOST_SLICES = 18
LINES_OF_PAGE_ONE = {"a4": 20, "letter": 17}
"""What is left for the lists, in rows of the scorecard."""
_SCORECARD = (
    *("recall", "precision", "f1", "accuracy", "balanced_accuracy", "roc_auc", "average_precision"),
    *("f1_macro", "precision_macro", "roc_auc_macro", "mcc", "brier", "log_loss", "specificity", "kappa", "gini"),
)
_IMPLIED_BY_ONE_CLASS = ("class_only_predicted", "too_little_data", "intervals_approximate")
_COMPARED = (
    *("roc_auc", "average_precision", "roc_auc_macro", "brier", "log_loss"),
    *("recall", "precision", "f1", "accuracy", "balanced_accuracy", "f1_macro"),
)


@dataclass(frozen=True)
class Room:
    """How much of each list page one holds. The rest follows on the next page."""

    findings: int
    requirements: int
    scorecard: int
    airy: bool = False


ROOMS = (
    Room(5, 5, 8, airy=True),
    Room(5, 5, 8),
    Room(4, 4, 6),
    Room(4, 4, 4),
    Room(3, 3, 4),
    Room(2, 2, 4),
    Room(1, 2, 2),
    Room(1, 1, 1),
)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def around(cls, figures: Iterable[Figure | None], *also: float | None) -> "Scale":
        ends = [end for one in figures if one for end in (one.value, one.low, one.high)]
        known = [end for end in (*ends, *also) if end is not None] or [0, 1]
        pad = (max(known) - min(known)) * 0.04 or 0.01
        return cls(min(known) - pad, max(known) + pad)

    @classmethod
    def about_zero(cls, figure: Figure, direction: int) -> "Scale":
        around = cls.around([figure], 0)
        reach = 1.1 * direction * max(-around.low, around.high)
        return cls(-reach, reach)

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 1)


class View:
    def __init__(self, result: Result, style: HouseStyle) -> None:
        self._result, self._style = result, style
        self.codes = {finding.code: finding for finding in result.findings}
        self.metrics: list[Metric] = [
            one for one in catalogue(result.data.task.kind, result.purpose.betas) if one.key in result.model.metrics
        ]
        self.findings: list[Finding] = [one for one in result.findings if not self._is_said_elsewhere(one)]
        self.requirements: list[Requirement] = sorted(result.requirements, key=lambda one: one.status == "pass")
        self.failed = [one for one in self.requirements if one.status == "fail"]

    def _is_said_elsewhere(self, finding: Finding) -> bool:
        """By the advice on metrics, or by a finding that implies it."""
        alone = "one_class" in self.codes and self._result.data.is_binary
        implied = finding.facts.get("inverted") or (alone and finding.code in _IMPLIED_BY_ONE_CLASS)
        return finding.section == "lead" or bool(implied)

    def likely_room(self) -> int:
        """The roomiest layout that should fit. The PDF checks it, and tightens it if need be."""
        result = self._result
        extra = bool(result.comparisons) + bool(result.previous) + bool(result.requirements) + bool(self._style.logo)

        def lines(room: Room) -> float:
            listed = 1.9 * min(len(self.findings), room.findings) + min(len(self.requirements), room.requirements)
            return (listed + room.scorecard + 1.5 * extra + 2 * result.lead.provisional) * (1.25 if room.airy else 1)

        most = LINES_OF_PAGE_ONE[self._style.paper]
        return next((at for at, room in enumerate(ROOMS) if lines(room) <= most), len(ROOMS) - 1)

    def scorecard(self, rows: int) -> list[str]:
        lead, metrics = self._result.lead, self._result.model.metrics
        asked = [
            f"f{beta:g}{'' if self._result.data.is_binary else '_macro'}"
            for beta in self._result.provenance.options.get("beta", ())
        ]
        usual = [key for key in _SCORECARD if key in metrics and metrics[key].value is not None]
        chosen = dict.fromkeys((lead.metric, *lead.companions, *asked, *usual))
        return [key for key in chosen if key in metrics][:rows]

    def scale_of(self, key: str) -> Scale:
        figure, (low, high) = self._result.model.metrics[key], metric(key).range
        if sign(key) > 0 and high == 1 and key != "net_benefit":
            return Scale(low if (figure.low or 0) < 0 else 0, 1)
        return Scale(min(figure.low or 0, 0), 1.1 * max(figure.high or 0, figure.value or 0, figure.baseline or 0) or 1)

    @cached_property
    def classes_by_recall(self) -> list[ClassResult]:
        """The classes that occur as truth, the weakest first."""
        occurring = [one for one in self._result.model.per_class if one.support and "recall" in one.metrics]
        return sorted(occurring, key=lambda one: (one.metrics["recall"].value, -one.support))

    @cached_property
    def weakest(self) -> list[ClassResult]:
        """The classes that tie for the lowest recall."""
        ordered = self.classes_by_recall
        return [one for one in ordered if one.metrics["recall"].value == ordered[0].metrics["recall"].value]

    @property
    def shown_classes(self) -> Sequence[ClassResult]:
        everyone = self._result.model.per_class
        if len(everyone) <= MOST_CLASSES:
            return everyone
        # By the interval's upper end, so that a class of one row does not crowd out one that is surely weak.
        return sorted(self.classes_by_recall, key=lambda one: one.metrics["f1"].high or 0)[:WEAKEST_CLASSES]

    @property
    def has_grid(self) -> bool:
        return len(self._result.data.classes) <= LARGEST_GRID

    def sections(self, room: Room) -> list[Section]:
        overflows = len(self.findings) > room.findings or len(self.requirements) > room.requirements
        first = [CONTINUED] * overflows + [NOTES] * bool(self._style.notes)
        return first + [section for section in SECTIONS if section.applies(self._result)]

    @property
    def is_named(self) -> bool:
        """Whether the input has a name that could head the report."""
        return self._result.data.name != IN_MEMORY

    @property
    def shows_corner(self) -> bool:
        return crowd_the_corner(self._result)

    @property
    def small_classes(self) -> int:
        return sum(0 < cases < FEWEST_ROWS for cases in self._result.data.cases)

    @cached_property
    def shown_slices(self) -> list[Group]:
        """Weak slices first. Pairs appear only if they are weak."""
        key, slices = self._result.group_metric, self._result.model.slices

        def order(group: Group) -> tuple[bool, bool, bool, float]:
            figure = group.metrics.get(key)
            merit = sign(key) * figure.value if figure and figure.value is not None else 0
            return not group.gap, bool(group.explained_by), key not in group.judged, merit

        chosen = [one for one in slices if len(one.where) == 1 or (one.gap and not one.explained_by)]
        return sorted(chosen, key=order)[:MOST_SLICES]

    def compared_metrics(self, differences: dict[str, object], most: int) -> list[str]:
        lead = self._result.lead
        return [key for key in dict.fromkeys((lead.metric, *_COMPARED)) if key in differences][:most]

    def verdicts(self, comparison: Comparison) -> dict[str, str]:
        """By aspect: ranking, probabilities and decisions can each go their own way."""
        aspects = {
            "ranking": ("roc_auc", "roc_auc_macro"),
            "probabilities": ("brier",),
            "decisions": ("expected_cost", "f1", "accuracy"),
        }
        return {
            aspect: comparison.metrics[key].verdict
            for aspect, keys in aspects.items()
            if (key := next((key for key in keys if key in comparison.metrics), None))
        }
