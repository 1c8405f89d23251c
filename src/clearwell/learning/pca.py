"""Principal components of standardised columns."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from clearwell.learning.stored import Array, Stored


class Components(Stored):
    """The eigen-decomposition of a correlation matrix.

    The first `kept` components reach the wanted share of variance.
    """

    correlations: Array
    eigenvalues: Array
    vectors: Array
    kept: int

    @classmethod
    def of_correlations(cls, correlations: np.ndarray, variance: float = 0.85) -> Self:
        values, vectors = np.linalg.eigh(correlations)
        values, vectors = values[::-1], vectors[:, ::-1]
        vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
        kept = min(int(np.argmax(np.cumsum(values) >= variance * values.sum() - 1e-9)) + 1, len(values))
        return cls(correlations=correlations, eigenvalues=values, vectors=vectors, kept=kept)

    @classmethod
    def of_table(cls, table: np.ndarray, variance: float) -> Self:
        centred = table - table.mean(axis=0)
        centred /= np.where((spread := centred.std(axis=0)) > 0, spread, 1)
        return cls.of_correlations(centred.T @ centred / len(table), variance)

    def scores(self, standardised: np.ndarray) -> np.ndarray:
        return standardised @ self.vectors[:, : self.kept]

    def tables(self, names: Sequence[str]) -> dict[str, pd.DataFrame]:
        """A loading is a column's correlation with a component: the eigenvector times the root of its eigenvalue."""
        shares, numbers = self.eigenvalues / self.eigenvalues.sum(), np.arange(1, len(names) + 1)
        loadings = (self.vectors * np.sqrt(np.maximum(self.eigenvalues, 0)))[:, : self.kept]
        inputs = pd.Index(names, name="input")
        return {
            "correlations": pd.DataFrame(self.correlations.round(4), inputs, names).reset_index(allow_duplicates=True),
            "eigenvalues": pd.DataFrame(
                {
                    "component": numbers,
                    "eigenvalue": self.eigenvalues,
                    "share_variance": shares,
                    "share_cumulative": shares.cumsum(),
                    "kept": numbers <= self.kept,
                }
            ),
            "loadings": pd.DataFrame(loadings.round(4), inputs, [f"PC{n}" for n in numbers[: self.kept]]).reset_index(),
        }
