"""Interval methods. None resamples rows, and each takes arrays as readily as numbers."""

from typing import Any

import numpy as np
from scipy import special

from reportgen.arrays import Array, ratio

DRAWS = 4000
SEED = 0
Bounds = tuple[Any, Any]


def z_of(level: float) -> float:
    return float(special.ndtri((1 + level) / 2))


def t_of(level: float, freedom: float) -> float:
    return float(special.stdtrit(max(freedom, 1), (1 + level) / 2))


def wilson(share: Any, size: Any, level: float) -> Bounds:
    """Wilson's bounds. Where one side has only a few rows, its near bound is Poisson's, which covers better."""
    z, size = z_of(level), np.maximum(size, 1e-9)
    few = np.where(size > 50, 3.5, 2.5)

    def lower(share: Any) -> Any:
        count = share * size
        bound = (count + z * z / 2 - z * np.sqrt(count * (1 - share) + z * z / 4)) / (size + z * z)
        poisson = special.gammaincinv(np.clip(count, 1e-9, 4), 1 - level) / size
        return np.clip(np.where(count < few, np.minimum(bound, poisson), bound), 0, share)

    share = np.clip(share, 0, 1)
    return lower(share), 1 - lower(1 - share)


def effective_size(share: Any, variance: Any, most: Any) -> Array:
    """The rows that a plain proportion would need in order to have this variance, up to `most`."""
    matching = ratio(share * (1 - share), variance)
    return np.where((matching > 1e-6) & (variance > 1e-24), np.minimum(matching, most), most)


def proportion_size(hits: Any, misses: Any, hit_squares: Any, miss_squares: Any) -> Array:
    """The effective size of hits / (hits + misses) under weights: at most Kish's."""
    total = hits + misses
    share = ratio(hits, total)
    variance = ratio((1 - share) ** 2 * hit_squares + share**2 * miss_squares, total**2)
    return effective_size(share, variance, ratio(total**2, hit_squares + miss_squares))


def auc_variance(auc: Any, positives: Any, negatives: Any) -> Any:
    """Newcombe's variance of ROC-AUC, which needs only its value and the class sizes."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    spread = 1 + np.maximum((positives + negatives) / 2 - 1, 0) * shape
    return auc * (1 - auc) * spread / np.maximum(positives * negatives, 1e-9)


def auc_bounds(auc: Any, variance: Any, positives: Any, negatives: Any, level: float) -> Bounds:
    """The outer bounds of DeLong's interval on the logit scale and of Newcombe's score interval."""
    z = z_of(level)
    inner = np.stack([auc, auc])
    outer = np.stack([np.zeros_like(auc), np.ones_like(auc)])
    for _ in range(30):
        middle = (inner + outer) / 2
        inside = (auc - middle) ** 2 <= z * z * auc_variance(middle, positives, negatives)
        inner, outer = np.where(inside, middle, inner), np.where(inside, outer, middle)
    reach = np.nan_to_num(ratio(z * np.sqrt(variance), auc * (1 - auc)))
    centre = special.logit(auc)
    return np.minimum(outer[0], special.expit(centre - reach)), np.maximum(outer[1], special.expit(centre + reach))


def gamma_bounds(mean: float, variance: float, unseen: float, level: float) -> Bounds:
    """For a mean of losses. The upper bound allows for one bad row, of size `unseen`, that did not come up."""

    def quantile(mean: float, variance: float, tail: float) -> float:
        if mean <= 0 or variance <= 1e-18 * mean**2:
            return mean
        return float(special.gammaincinv(mean**2 / variance, tail)) * variance / mean

    return quantile(mean, variance, (1 - level) / 2), quantile(mean + unseen, variance + unseen**2, (1 + level) / 2)


def draw_cells(mass: Array, squares: Array, prior: float, inflation: float = 1.0) -> Array:
    """Plausible tables, of shape (cells, DRAWS). Without weights these are draws of Dirichlet(cells + prior).

    Each line of `mass` is a true class, whose prior rows weigh what its own rows typically do.
    """
    typical = ratio(squares.sum(axis=1, keepdims=True), mass.sum(axis=1, keepdims=True))
    typical = np.where(np.isnan(typical), squares.sum() / mass.sum(), typical) * inflation
    mean, variance = (mass + prior * typical).ravel(), (squares * inflation + prior * typical**2).ravel()
    # Rounded, so that the last bits of a weighted sum cannot change the draws.
    shapes = (mean**2 / variance).astype(np.float32)
    random = np.random.default_rng(SEED)
    draws = np.stack([random.standard_gamma(float(shape), DRAWS) for shape in shapes])
    return draws * (variance / mean)[:, np.newaxis]


def middle_of(draws: Array, level: float) -> Bounds:
    ordered = np.sort(draws[~np.isnan(draws)])
    tail = int(len(ordered) * (1 - level) / 2)
    return float(ordered[tail]), float(ordered[-1 - tail])
