"""Made-up classifiers for the simulations, as the checked rows that a file would be read into."""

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
SEPARATION = {"weak": 0.6, "good": 2.0, "near-perfect": 4.2}
"""How far the true class's evidence stands out, in standard deviations: binary ROC-AUC 0.66, 0.92 and 0.9985."""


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
    weights: bool = False
    clusters: bool = False
    advice: bool = False
    """Thresholds are recommended too."""

    def __str__(self) -> str:
        rare = [f"{self.prevalence:.0%} positive"] if self.prevalence != Setting.prevalence else []
        traits = [name for name, value in vars(self).items() if value is True]
        return ", ".join([self.skill, *rare, *traits])

    @property
    def shares(self) -> Array:
        if self.classes == 2:
            return np.array([1 - self.prevalence, self.prevalence])
        sizes = np.geomspace(10 if self.uneven else 1, 1, self.classes)
        return sizes / sizes.sum()

    @property
    def task(self) -> Task:
        return Task.of([str(label) for label in range(self.classes)])

    @property
    def detail(self) -> Detail:
        return Detail(self.task, probabilities=True, pairs=2 < self.classes <= MOST_PAIRED_CLASSES)


def simulate(setting: Setting, rows: int, random: np.random.Generator) -> Rows:
    truth = random.choice(setting.classes, rows, p=setting.shares)
    noise = random.normal(size=(1 if setting.classes == 2 else setting.classes, rows))
    if setting.clusters:  # Neighbouring rows share half their noise, and most of them their class.
        first = np.arange(rows) // CLUSTER_ROWS * CLUSTER_ROWS
        truth = np.where(random.random(rows) < 0.7, truth[first], truth)
        noise = (noise + random.normal(size=noise.shape)[:, first]) / np.sqrt(2)
    scores = _probabilities(setting, truth, noise)
    if setting.ties:  # As a forest of ten trees votes, with probabilities of exactly 0 and 1.
        scores = scores.round(1)
    return Rows(truth, (answers(scores),), weight=random.lognormal(0, 0.8, rows) if setting.weights else None)


def _probabilities(setting: Setting, truth: Array, noise: Array) -> Array:
    separation, sharpness = SEPARATION[setting.skill], 2 if setting.overconfident else 1
    if setting.classes == 2:
        evidence = separation * (noise[0] + separation * (truth - 0.5))
        return special.expit(sharpness * (evidence + special.logit(setting.prevalence)))
    separation *= (np.log2(setting.classes) / 2) ** 0.3  # More rivals take more evidence to beat.
    noise[truth, np.arange(len(truth))] += separation
    return special.softmax(sharpness * (separation * noise + np.log(setting.shares)[:, np.newaxis]), axis=0)


def answers(scores: Array) -> Answers:
    return Answers((scores >= THRESHOLD).astype(np.int8) if scores.ndim == 1 else scores.argmax(axis=0), scores)


def draw_file(setting: Setting, population: Rows, random: np.random.Generator) -> Rows:
    """Rows, or whole clusters, drawn with replacement, so that the population's own metrics are the exact truth."""
    if not setting.clusters:
        return population.take(random.integers(len(population), size=setting.rows))
    chosen = random.integers(len(population) // CLUSTER_ROWS, size=setting.rows // CLUSTER_ROWS)
    places = (chosen[:, np.newaxis] * CLUSTER_ROWS + np.arange(CLUSTER_ROWS)).ravel()
    return replace(population.take(places), cluster=np.arange(setting.rows) // CLUSTER_ROWS)
