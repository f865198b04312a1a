"""Made-up tables whose outcome follows from their features, scored by the true risks unless a fault is planted."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from benchmarks.populations import answers, cluster_codes
from reportgen.arrays import Array
from reportgen.rows import Rows

REGIONS, DEVICES, WEEKS = (0.05, 0.1, 0.2, 0.3, 0.35), (0.25, 0.75), 24
NUMBERS = (1.6, 0.9, 0.5, 0.3, 0, 0, 0)
"""How much each numeric feature moves the log odds."""
LATE = WEEKS * 5 // 6


@dataclass(frozen=True)
class Table:
    rows: int
    classes: int = 2
    prevalence: float = 0.3
    threshold: float = 0.5
    labels: bool = False
    ties: bool = False
    weights: str = ""
    clusters: str = ""
    """Each cluster has a region, and a risk of its own that the model cannot see. A cohort is there for six weeks."""

    def __str__(self) -> str:
        traits = [f"{self.prevalence:.0%} positive" if self.classes == 2 else f"{self.classes} classes"]
        traits += [name for name in ("labels", "ties") if getattr(self, name)]
        traits += [f"cut at {self.threshold}"] * (self.threshold != 0.5)
        traits += [f"{kind} {name}" for name in ("weights", "clusters") if (kind := getattr(self, name))]
        return ", ".join([f"{self.rows:,} rows", *traits])


def draw_table(table: Table, fault: str | None, random: np.random.Generator) -> tuple[Rows, dict[str, Array]]:
    """The rows, and their columns."""
    rows = table.rows * (5 if table.weights == "by class" else 1)
    columns = {
        "region": random.choice(len(REGIONS), rows, p=REGIONS),
        "device": random.choice(len(DEVICES), rows, p=DEVICES),
        "week": random.integers(WEEKS, size=rows),
    }
    cluster, unseen = None, np.zeros(rows)
    if table.clusters:
        cluster = cluster_codes("uneven" if table.clusters == "uneven" else "even", rows, random) // 5
        columns["region"], unseen = (
            random.choice(len(REGIONS), rows, p=REGIONS)[cluster],
            random.normal(size=rows)[cluster],
        )
        if table.clusters == "cohort":
            columns["week"] = (random.integers(WEEKS, size=rows)[cluster] + random.integers(-3, 3, rows)).clip(
                0, WEEKS - 1
            )
    numbers = random.normal(size=(len(NUMBERS), rows))
    columns |= {f"x{at}": line for at, line in enumerate(numbers)}
    # The mix of cases differs by region and device, and drifts over time. The model knows all that.
    mix = 0.3 * (columns["region"] - 3) + 0.5 * (columns["device"] - 0.75) + (columns["week"] / WEEKS - 0.5)
    if table.classes == 2:
        logits = np.einsum("f,fn->n", NUMBERS, numbers) + mix + 1.55 * special.logit(table.prevalence)
        truth = (random.random(rows) < special.expit(logits + 1.5 * unseen)).astype(np.int16)
        scores = special.expit(logits / (1.34 if table.clusters else 1))
    else:
        logits = 2 * numbers[: table.classes] + np.outer(np.linspace(1, -1, table.classes), mix - 1)
        logits += np.linspace(2, 0, table.classes)[:, np.newaxis]
        truth, scores = (logits + random.gumbel(size=logits.shape)).argmax(axis=0), special.softmax(logits, axis=0)
    scores = _with_fault(scores, fault, columns, random)
    model = answers(scores.round(1) if table.ties else scores, table.labels, table.threshold)
    weight = {"random": random.lognormal(0, 0.8, rows), "by class": np.where(truth == 1, 1.0, 10.0)}.get(table.weights)
    kept = np.flatnonzero(random.random(rows) * (weight if table.weights == "by class" else 1) < 1)
    return Rows(truth, (model,), None, weight, cluster).take(kept), {name: one[kept] for name, one in columns.items()}


def faulty_rows(fault: str, columns: dict[str, Array]) -> Array:
    return {
        "region": columns["region"] == 0,
        "pair": (columns["region"] == 2) & (columns["device"] == 0),
        "top tenth": columns["x3"] > special.ndtri(0.9),
        "late": columns["week"] >= LATE,
    }[fault.split(" of ")[-1]]


def _with_fault(scores: Array, fault: str | None, columns: dict[str, Array], random: np.random.Generator) -> Array:
    """Shuffled scores look as before and know nothing. A shift leaves their order, and misleads at the threshold."""
    if fault is None:
        return scores
    places = np.flatnonzero(faulty_rows(fault, columns))
    if fault.startswith("shift"):
        scores[places] = special.expit(special.logit(scores[places]) + 2)
    else:
        places = places[::3] if fault.startswith("a third") else places
        scores[..., places] = scores[..., random.permutation(places)]
    return scores
