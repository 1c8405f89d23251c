"""Training any recipe on some rows of a task, behind one `predict`."""

from typing import Annotated, Self

import numpy as np
from pydantic import ConfigDict, Field
from scipy.special import stdtrit

from clearwell.learning.auto import Blend
from clearwell.learning.members import Curve
from clearwell.learning.published import Published
from clearwell.learning.recipes import Recipe
from clearwell.learning.scaling import Transform
from clearwell.learning.stored import Stored
from clearwell.learning.task import Task


class Learner(Stored):
    """`margins` are the 90% interval's offsets on the transformed scale. `sharpness` calibrates probabilities."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    core: Blend | Published
    is_label: bool
    transform: Annotated[Transform, Field(alias="warp")]  # its key in format 1
    margins: tuple[float, float] = (0, 0)
    sharpness: float = 1

    @classmethod
    def fit(cls, task: Task, rows: np.ndarray, recipe: Recipe | None, seed: int) -> Self:
        """`auto` calibrates itself on its folds; a published recipe must be `calibrated` on held-out rows."""
        x, y, is_label = task.x[rows], task.y[rows], task.labels is not None
        transform = Transform() if is_label or recipe else Transform.suited_to(y)
        targets = transform.apply(y)[:, None] if task.labels is None else _one_hot(y, len(task.labels))
        if recipe:
            return cls(core=Published.fit(recipe, x, targets, is_label, seed), is_label=is_label, transform=transform)
        blend, held_out = Blend.fit(x, targets, is_label, task.folds(rows, seed), seed)
        return cls(core=blend, is_label=is_label, transform=transform).calibrated(held_out, y)

    def calibrated(self, outputs: np.ndarray, y: np.ndarray) -> Self:
        if not self.is_label:
            return self.model_copy(update={"margins": margins(self.transform.apply(y) - outputs[:, 0])})

        def surprise(sharpness: float) -> float:
            chances = _probabilities(outputs, sharpness)[np.arange(len(y)), y]
            return -np.log(chances).sum() + 2 * np.log(sharpness) ** 2

        return self.model_copy(update={"sharpness": float(min(np.geomspace(0.1, 4, 30), key=surprise))})

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return _probabilities(self.core.predict(x), self.sharpness)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Numbers, or the positions of labels."""
        if self.is_label:
            return self.probabilities(x).argmax(axis=1)
        return self.transform.undo(self.core.predict(x)[:, 0])

    @property
    def curves(self) -> list[Curve]:
        return self.core.network.curves


def margins(errors: np.ndarray) -> tuple[float, float]:
    """The range that holds a new error nine times in ten. Few errors cannot show their tails, so Student's t does."""
    if len(errors) < 40:
        half = float(np.sqrt(np.mean(errors**2)) * stdtrit(len(errors), 0.95))
        return -half, half
    low, high = np.quantile(errors, [0.05, 0.95], method="weibull")
    return min(float(low), 0), max(float(high), 0)


def _one_hot(y: np.ndarray, count: int) -> np.ndarray:
    return np.eye(count)[y][:, 1:] if count == 2 else np.eye(count)[y]


def _probabilities(outputs: np.ndarray, sharpness: float) -> np.ndarray:
    outputs = np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs
    shares = (np.clip(outputs, 0, None) + 0.005) ** sharpness
    return shares / shares.sum(axis=1, keepdims=True)
