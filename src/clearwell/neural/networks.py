"""The two network shapes, as functions of one flat weight vector.

The vector holds, in order: first-layer weights or centres [hidden, inputs]; biases or log widths [hidden];
output weights [outputs, hidden]; output biases [outputs]; the linear path [outputs, inputs], if there is one.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from clearwell.neural import kernels
from clearwell.neural.runs import SearchSpace, require_choice, require_count


class Layers(NamedTuple):
    first: np.ndarray
    offsets: np.ndarray
    second: np.ndarray
    biases: np.ndarray
    linear: np.ndarray


@dataclass(frozen=True)
class Network(ABC):
    inputs: int
    hidden: int
    outputs: int = 1
    output: str = "linear"
    linear_path: bool = False

    def __post_init__(self) -> None:
        for name in ("inputs", "hidden", "outputs"):
            require_count(name, getattr(self, name))
        require_choice("output", self.output, "linear", "logistic")

    @property
    def size(self) -> int:
        return self.hidden * (self.inputs + 1) + self.outputs * (self.hidden + 1 + self.inputs * self.linear_path)

    @property
    def kernel_form(self) -> tuple[int, int, int, int]:
        return int(self.hidden), self._kernel_unit(), int(self.output == "logistic"), int(self.linear_path)

    def layers(self, weights: np.ndarray) -> Layers:
        """Return views of the vector's parts."""
        offsets = self.hidden * self.inputs
        second = offsets + self.hidden
        biases = second + self.outputs * self.hidden
        return Layers(
            weights[:offsets].reshape(self.hidden, self.inputs),
            weights[offsets:second],
            weights[second:biases].reshape(self.outputs, self.hidden),
            weights[biases : biases + self.outputs],
            weights[biases + self.outputs :].reshape(self.outputs, self.inputs * self.linear_path),
        )

    def forward(self, weights: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the hidden units' values, and the outputs before any logistic function."""
        layers = self.layers(weights)
        units = self._units(layers, x)
        sums = units @ layers.second.T + layers.biases
        return units, sums + x @ layers.linear.T if self.linear_path else sums

    def predict(self, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        sums = self.forward(weights, x)[1]
        return expit(sums) if self.output == "logistic" else sums

    def backward(self, weights: np.ndarray, x: np.ndarray, units: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return the gradient of a loss whose slopes with respect to the output sums are given."""
        layers = self.layers(weights)
        first, offsets = self._first_layer_gradient(layers, x, units, slopes @ layers.second)
        parts = [first, offsets, slopes.T @ units, slopes.sum(axis=0)] + ([slopes.T @ x] if self.linear_path else [])
        return np.concatenate([part.ravel() for part in parts])

    def jacobian(self, weights: np.ndarray, x: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Return the slopes of the output sums as [row, output, weight]."""
        layers, rows = self.layers(weights), len(x)
        first, offsets = self._unit_slopes(layers, x, units)
        own = np.eye(self.outputs)[None, :, :, None]
        parts = [
            layers.second[None, :, :, None] * first[:, None],
            layers.second[None] * offsets[:, None],
            own * units[:, None, None],
            own * np.ones((rows, 1, 1, 1)),
        ] + ([own * x[:, None, None]] if self.linear_path else [])
        return np.concatenate([part.reshape(rows, self.outputs, -1) for part in parts], axis=2)

    def start_space(self) -> SearchSpace:
        """Where weights start, for inputs and targets of about unit size."""
        space = SearchSpace(np.zeros(self.size), np.full(self.size, 0.5))
        spread = self.layers(space.spread)
        spread.second[:] = np.sqrt(3 / (self.hidden + self.outputs))
        spread.linear[:] = 0.5 / np.sqrt(self.inputs)
        self._place_first_layer(self.layers(space.centre), spread)
        return space

    @abstractmethod
    def _kernel_unit(self) -> int: ...

    @abstractmethod
    def _units(self, layers: Layers, x: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _unit_slopes(self, layers: Layers, x: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each unit's slopes by its own weights [row, unit, input] and by its offset [row, unit]."""

    @abstractmethod
    def _first_layer_gradient(
        self, layers: Layers, x: np.ndarray, units: np.ndarray, slopes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `_unit_slopes` summed over rows with the weights `slopes`, without building the 3-d array."""

    @abstractmethod
    def _place_first_layer(self, centre: Layers, spread: Layers) -> None: ...


@dataclass(frozen=True)
class BPNetwork(Network):
    """One hidden layer of tanh or logistic units."""

    activation: str = "tanh"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("activation", self.activation, "tanh", "logistic")

    def _kernel_unit(self) -> int:
        return kernels.TANH if self.activation == "tanh" else kernels.LOGISTIC

    def _units(self, layers: Layers, x: np.ndarray) -> np.ndarray:
        sums = x @ layers.first.T + layers.offsets
        return np.tanh(sums) if self.activation == "tanh" else expit(sums)

    def _steepness(self, units: np.ndarray) -> np.ndarray:
        return 1 - units * units if self.activation == "tanh" else units * (1 - units)

    def _unit_slopes(self, layers: Layers, x: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        steepness = self._steepness(units)
        return steepness[:, :, None] * x[:, None], steepness

    def _first_layer_gradient(
        self, layers: Layers, x: np.ndarray, units: np.ndarray, slopes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        slopes = slopes * self._steepness(units)
        return slopes.T @ x, slopes.sum(axis=0)

    def _place_first_layer(self, centre: Layers, spread: Layers) -> None:
        spread.first[:] = np.sqrt(3 / self.inputs)


@dataclass(frozen=True)
class RBFNetwork(Network):
    """Gaussian units `exp(-|x - centre|^2 / (2 width^2))`. Widths are kept as logs, so they stay positive."""

    def _kernel_unit(self) -> int:
        return kernels.GAUSSIAN

    def _exponents(self, layers: Layers, x: np.ndarray) -> np.ndarray:
        distances = cdist(x, layers.first, "sqeuclidean")
        return 0.5 * distances * np.exp(-2 * layers.offsets)

    def _units(self, layers: Layers, x: np.ndarray) -> np.ndarray:
        return np.exp(-self._exponents(layers, x))

    def _unit_slopes(self, layers: Layers, x: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pull = units * np.exp(-2 * layers.offsets)
        return pull[:, :, None] * (x[:, None] - layers.first), 2 * units * self._exponents(layers, x)

    def _first_layer_gradient(
        self, layers: Layers, x: np.ndarray, units: np.ndarray, slopes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        slopes = slopes * units
        pull = slopes * np.exp(-2 * layers.offsets)
        centres = pull.T @ x - pull.sum(axis=0)[:, None] * layers.first
        return centres, 2 * (slopes * self._exponents(layers, x)).sum(axis=0)

    def _place_first_layer(self, centre: Layers, spread: Layers) -> None:
        spread.first[:] = 1.5
        centre.offsets[:] = 0.5 * np.log(self.inputs)  # distances grow with the root of the number of inputs
        spread.offsets[:] = 0.7
        spread.second[:] = 2
