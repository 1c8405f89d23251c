"""Boosted trees as plain arrays, which open in a small part of the time that LightGBM's text takes."""

import re
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from clearwell.learning.stored import ExactArray, PackedArray, Stored
from clearwell.neural.runtime import kernel

# Of LightGBM's `decision_type`. A split that met no missing value in training takes one for zero.
_DEFAULT_LEFT, _MET_MISSING = 2, 8


class Forest(Stored):
    """The trees' splits end to end, and their leaves. A child counts from its tree's start; leaf k is -1 - k."""

    splits: ExactArray  # of each tree
    feature: ExactArray
    threshold: PackedArray
    missing_goes_left: ExactArray
    children: ExactArray  # [split, side]
    leaves: PackedArray

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        """As LightGBM writes it, and as format 1 holds it."""
        match given:
            case {"text": str(text)}:
                return _parsed(text)
        return given

    @model_validator(mode="after")
    def _require_whole_trees(self) -> Self:
        """The kernel does not check bounds."""
        count, indices = int(self.splits.sum()), (self.splits, self.feature, self.children)
        shapes = [part.shape for part in (self.feature, self.threshold, self.missing_goes_left, self.children)]
        if self.splits.ndim != 1 or shapes != [(count,), (count,), (count,), (count, 2)]:
            raise ValueError("the parts differ in size")
        if any(part.dtype != np.int16 for part in indices) or self.leaves.shape != (count + len(self.splits),):
            raise ValueError("not trees")
        size = np.repeat(self.splits, self.splits)[:, None]
        place = (np.arange(count) - np.repeat(np.cumsum(self.splits) - self.splits, self.splits))[:, None]
        is_later_split, is_leaf = (
            (place < self.children) & (self.children < size),
            (self.children < 0) & (-1 - self.children <= size),
        )
        if not (is_later_split | is_leaf).all() or (self.feature < 0).any():
            raise ValueError("a split leads nowhere")
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        if self.feature.max(initial=-1) >= x.shape[1]:
            raise ValueError("the trees were trained on more features")
        sums = np.zeros(len(x))
        # Copies, since an array from a file is read-only and Numba would compile again for that.
        _add_leaves(*(part.copy() for _name, part in self), np.ascontiguousarray(x, np.float32), sums)
        return sums


def _parsed(text: str) -> dict[str, np.ndarray]:
    def numbers(key: str, dtype: type) -> np.ndarray:
        return np.array(" ".join(re.findall(f"\n{key}=(.*)", text)).split(), float).astype(dtype)

    threshold, decision = numbers("threshold", float), numbers("decision_type", np.int16)
    with np.errstate(over="ignore"):
        near = threshold.astype(np.float32)
    return {
        "splits": numbers("num_leaves", np.int16) - 1,
        "feature": numbers("split_feature", np.int16),
        # Rounded down, it parts float32 inputs exactly as before.
        "threshold": np.where(near > threshold, np.nextafter(near, np.float32(-np.inf)), near),
        "missing_goes_left": np.where(decision & _MET_MISSING, decision & _DEFAULT_LEFT > 0, threshold >= 0).astype(
            "u1"
        ),
        "children": np.column_stack([numbers("left_child", np.int16), numbers("right_child", np.int16)]),
        "leaves": numbers("leaf_value", np.float32),
    }


@kernel()
def _add_leaves(
    splits: Any, feature: Any, threshold: Any, missing_goes_left: Any, children: Any, leaves: Any, x: Any, sums: Any
) -> None:
    for block in range(0, len(x), 256):  # few enough rows to stay in the processor's cache from tree to tree
        first = 0
        for tree in range(len(splits)):
            for row in range(block, min(block + 256, len(x))):
                node = 0 if splits[tree] else -1
                while node >= 0:
                    at = first + node
                    value = x[row, feature[at]]
                    goes_left = missing_goes_left[at] != 0 if np.isnan(value) else value <= threshold[at]
                    node = children[at, 0 if goes_left else 1]
                sums[row] += leaves[first + tree - 1 - node]
            first += splits[tree]
