"""Made-up classifiers for the simulations, as the checked rows that a file would be read into."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.rows import Answers, Rows
from reportgen.tally.scopes import MOST_PAIRED_CLASSES
from reportgen.tally.tally import Detail
from reportgen.task import Task

THRESHOLD = 0.5
CLUSTER_ROWS = 10
THINNED = 10
SHARED = 0.7
SEPARATION = {"weak": 0.6, "fair": 1.7, "good": 2.0, "near-perfect": 4.2}
"""How far the true class's evidence stands out, in standard deviations: binary ROC-AUC 0.66, 0.89, 0.92 and 0.9985."""


@dataclass(frozen=True)
class Setting:
    """A kind of test file. The model is calibrated unless it is overconfident or its scores are tied."""

    classes: int
    rows: int
    skill: str
    prevalence: float = 0.3
    uneven: bool = False
    """The largest of many classes is ten times the smallest."""
    ties: bool = False
    overconfident: bool = False
    weights: str = ""
    """"random", or "by class" as after keeping one negative in ten."""
    clusters: str = ""
    """"even", "uneven", or "giant" where one holds half the rows."""
    rare_rows: int = 0
    """The last of many classes has about so many rows."""
    labels: bool = False
    """The model gives no scores."""
    advice: bool = False
    """Thresholds are recommended too, and F0.5, F2 and the precision at the top are measured."""

    def __str__(self) -> str:
        rare = [f"{self.prevalence:.0%} positive"] if self.prevalence != Setting.prevalence else []
        rare += [f"a class of {self.rare_rows}"] * bool(self.rare_rows)
        traits = [name for name, value in vars(self).items() if value is True]
        traits += [f"{kind} {name}" for name in ("weights", "clusters") if (kind := getattr(self, name))]
        return ", ".join([f"{self.classes} classes", f"{self.rows:,} rows", self.skill, *rare, *traits])

    @property
    def shares(self) -> Array:
        if self.classes == 2:
            return np.array([1 - self.prevalence, self.prevalence])
        sizes = np.geomspace(10 if self.uneven else 1, 1, self.classes)
        if self.rare_rows:
            sizes[-1] = sizes[:-1].sum() * self.rare_rows / (self.rows - self.rare_rows)
        return sizes / sizes.sum()

    @property
    def prior(self) -> Array:
        """A model that gave a rare class its true share would never predict it, and models could not differ there."""
        return replace(self, rare_rows=0).shares

    @property
    def task(self) -> Task:
        return Task.of([str(label) for label in range(self.classes)])

    @property
    def detail(self) -> Detail:
        return Detail(self.task, probabilities=not self.labels, pairs=2 < self.classes <= MOST_PAIRED_CLASSES)


def cluster_codes(kind: str, rows: int, random: np.random.Generator) -> Array:
    count = rows // CLUSTER_ROWS
    if kind == "even":
        return np.arange(rows) // CLUSTER_ROWS
    sizes = random.lognormal(0, 1, count) if kind == "uneven" else np.append(count - 1, np.ones(count - 1))
    return np.sort(random.choice(count, rows, p=sizes / sizes.sum()))


def simulate(setting: Setting, rows: int, random: np.random.Generator, rivals: Sequence[str] = ()) -> Rows:
    """`rivals` are the skills of other models. All models share most of their noise."""
    kept = np.array([1 / THINNED, 1]) if setting.weights == "by class" else np.ones(setting.classes)
    truth = random.choice(setting.classes, rows, p=setting.shares * kept / (setting.shares @ kept))
    cluster = cluster_codes(setting.clusters, rows, random) if setting.clusters else None
    if cluster is not None:  # A cluster's rows share half their noise, and most of them their class.
        common = random.choice(setting.classes, cluster.max() + 1, p=setting.shares)
        truth = np.where(random.random(rows) < 0.7, common[cluster], truth)

    def draw_noise() -> Array:
        noise = random.normal(size=(1 if setting.classes == 2 else setting.classes, rows))
        return noise if cluster is None else (noise + random.normal(size=noise.shape)[:, cluster]) / np.sqrt(2)

    shared, models = draw_noise(), []
    for skill in (setting.skill, *rivals):
        noise = np.sqrt(SHARED) * shared + np.sqrt(1 - SHARED) * draw_noise() if rivals else shared
        scores = _probabilities(replace(setting, skill=skill), truth, noise)
        # Ties are as a forest of ten trees votes, with probabilities of exactly 0 and 1.
        models.append(answers(scores.round(1) if setting.ties else scores, setting.labels))
    weight = {"random": random.lognormal(0, 0.8, rows), "by class": 1 / kept[truth]}.get(setting.weights)
    return Rows(truth, tuple(models), weight=weight, cluster=cluster)


def _probabilities(setting: Setting, truth: Array, noise: Array) -> Array:
    separation, sharpness = SEPARATION[setting.skill], 2 if setting.overconfident else 1
    if setting.classes == 2:
        evidence = separation * (noise[0] + separation * (truth - 0.5))
        return special.expit(sharpness * (evidence + special.logit(setting.prevalence)))
    separation *= (np.log2(setting.classes) / 2) ** 0.3  # More rivals take more evidence to beat.
    noise[truth, np.arange(len(truth))] += separation
    return special.softmax(sharpness * (separation * noise + np.log(setting.prior)[:, np.newaxis]), axis=0)


def answers(scores: Array, labels: bool = False, threshold: float = THRESHOLD) -> Answers:
    pred = (scores >= threshold).astype(np.int8) if scores.ndim == 1 else scores.argmax(axis=0)
    return Answers(pred, None if labels else scores)


def population_of(setting: Setting, random: np.random.Generator, rivals: Sequence[str] = ()) -> Rows:
    """Clusters change no row's chances, so they are left out."""
    rows = min(1_000_000 if setting.clusters or setting.rare_rows else 200_000, 10_000_000 // setting.classes)
    return simulate(replace(setting, clusters=""), rows, random, rivals)


def draw_file(setting: Setting, population: Rows, random: np.random.Generator, rivals: Sequence[str] = ()) -> Rows:
    """Rows are drawn with replacement, so that the population's own metrics are the exact truth."""
    if setting.clusters:
        return simulate(setting, setting.rows, random, rivals)
    while True:
        rows = population.take(random.integers(len(population), size=setting.rows))
        if not setting.rare_rows or (rows.truth == setting.classes - 1).any():
            return rows
