"""Weighting the members of a blend by their held-out errors."""

import numpy as np


def as_absolute(errors: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Divide errors [..., member] by the root of their size, which turns least squares into least absolute errors."""
    return errors / np.sqrt(np.abs(errors @ prior) + 0.2 * np.abs(errors).mean(axis=-1) + 1e-30)[..., None]


def blend_weights(products: np.ndarray, prior: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """For each matrix of error products, the weights w >= 0, summing to 1, that minimise
    `w' products w / prior' products prior + pull |w - prior|^2`.

    >>> blend_weights(np.array([[[1.0, 0], [0, 3]]]), np.array([0.5, 0.5]), np.zeros(1)).round(2).tolist()
    [[0.75, 0.25]]
    """
    size = np.einsum("oij,i,j->o", products, prior, prior)
    products = products / np.where(size > 0, size, np.inf)[:, None, None]
    pull, barred = pull[:, None] + 1e-9, np.zeros(products.shape[:2])
    for _round in range(4):  # a member that wants a negative weight is barred, and the rest are solved again
        system = products + (pull + 1e9 * barred)[:, :, None] * np.eye(len(prior))
        sides = np.stack([pull * prior, np.ones_like(barred)], axis=2)
        toward_prior, even = np.moveaxis(np.linalg.solve(system, sides), 2, 0)
        weights = toward_prior + even * ((1 - toward_prior.sum(axis=1)) / even.sum(axis=1))[:, None]
        barred[weights < 0] = 1
    weights = np.maximum(weights, 0)
    return weights / weights.sum(axis=1, keepdims=True)
