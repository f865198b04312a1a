"""Made-up grades and tags."""

import re

import numpy as np
from scipy.special import expit, softmax

import reportgen
from tests.render.test_words import PROMISES, SLIPS, words

TAGS = np.array(["css", "ml", "sql", "web"])


def grades(rows=300, scale=(1, 2, 3, 4, 5), noise=0.8, seed=0):
    random, scale = np.random.default_rng(seed), np.array(scale)
    truth = random.choice(scale, rows)
    scores = softmax(-((scale - (truth + random.normal(0, noise, rows))[:, np.newaxis]) ** 2), axis=1)
    return truth, scale[scores.argmax(axis=1)], scores


def tags(rows=300, noise=0.4, seed=0):
    """As matrices: the truth, and scores with ties."""
    random = np.random.default_rng(seed)
    truth = (random.random((rows, len(TAGS))) < [0.1, 0.2, 0.3, 0.4]).astype(int)
    return truth, expit(4 * (truth - 0.5 + noise * random.normal(size=truth.shape))).round(2)


def listed(marks):
    return [TAGS[row > 0].tolist() for row in marks]


def spread(prefix, matrix):
    return {f"{prefix}{name}": matrix[:, at] for at, name in enumerate(TAGS)}


def text_of(data, folder, **options):
    """The report's words, which must hold no broken sentence."""
    text = words(reportgen.evaluate(data, **options), folder)
    assert not [text[found.start() - 30 : found.end() + 30] for found in re.finditer(f"{SLIPS}|{PROMISES}", text)]
    return text
