"""The networks as scikit-learn estimators."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from clearwell.messages import _
from clearwell.neural.networks import BPNetwork, Network, RBFNetwork
from clearwell.neural.objective import Objective
from clearwell.neural.runtime import single_threaded_blas
from clearwell.neural.training import Descent, Search, train


class _NetworkEstimator(BaseEstimator, ABC):
    """After `fit`: `network_`, `weights_`, and `runs_`, the record of the search and of the descent."""

    search: Search | None
    descent: Descent | str | None
    loss: str
    search_loss: str | None
    decay: float
    scale: bool
    random_state: Any

    @abstractmethod
    def _network(self, inputs: int, outputs: int) -> Network: ...

    def _train(self, x: np.ndarray, targets: np.ndarray, row_weight: np.ndarray) -> None:
        if self.search is None and self.descent is None:
            raise ValueError(_("Give a search, a descent or both; with neither, nothing is learned."))
        self.x_centre_, self.x_scale_ = self._scaling(x, row_weight)
        self.network_ = self._network(x.shape[1], targets.shape[1])
        weight = np.broadcast_to(row_weight[:, None], targets.shape)
        scaled = (x - self.x_centre_) / self.x_scale_
        objective = Objective(self.network_, scaled, targets, weight, self.loss, self.decay)
        seed = self.random_state
        rng = np.random.default_rng(seed if isinstance(seed, int) else check_random_state(seed).randint(2**31 - 1))
        self.weights_, self.runs_ = train(objective, rng, self.search, self.descent, search_loss=self.search_loss)

    def _scaling(self, table: np.ndarray, row_weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.scale:
            return np.zeros(table.shape[1]), np.ones(table.shape[1])
        centre = np.average(table, axis=0, weights=row_weight)
        spread = np.sqrt(np.average(np.square(table - centre), axis=0, weights=row_weight))
        return centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1)

    def _output_sums(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype=float)
        with single_threaded_blas():
            return self.network_.forward(self.weights_, (x - self.x_centre_) / self.x_scale_)[1]


def _row_weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (rows,) or (weight < 0).any() or not weight.any():
        raise ValueError(_("sample_weight needs one number per row; no weight may be negative, and not all zero."))
    return weight


class _Regressor(MultiOutputMixin, RegressorMixin, _NetworkEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=float)
        row_weight = _row_weights(sample_weight, len(x))
        targets = np.asarray(y, dtype=float).reshape(len(x), -1)
        self.y_centre_, self.y_scale_ = self._scaling(targets, row_weight)
        self._target_shape = y.shape[1:]
        self._train(x, (targets - self.y_centre_) / self.y_scale_, row_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return (self._output_sums(X) * self.y_scale_ + self.y_centre_).reshape(-1, *self._target_shape)


class _BPSettings(_NetworkEstimator):
    def __init__(
        self,
        hidden: int = 8,
        *,
        activation: str = "tanh",
        linear_path: bool = False,
        search: Search | None = None,
        descent: Descent | str | None = "auto",
        loss: str = "squared",
        search_loss: str | None = None,
        decay: float = 0.0,
        scale: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.linear_path = linear_path
        self.search = search
        self.descent = descent
        self.loss = loss
        self.search_loss = search_loss
        self.decay = decay
        self.scale = scale
        self.random_state = random_state


class BPRegressor(_Regressor, _BPSettings):
    """One hidden layer of tanh or logistic units, and linear outputs.

    `search` finds the starting weights, by `search_loss` if that differs from `loss`; `descent` finishes them.
    Either may be None. "auto" is Levenberg-Marquardt on small tables and L-BFGS on long ones. With `scale`, inputs
    and targets are standardised inside, and the fitness in `runs_` is on that scale.

    >>> x = np.linspace(-3, 3, 60)[:, None]
    >>> BPRegressor(hidden=4).fit(x, np.sin(x[:, 0])).score(x, np.sin(x[:, 0])) > 0.999
    True
    """

    def _network(self, inputs: int, outputs: int) -> Network:
        return BPNetwork(inputs, self.hidden, outputs, "linear", self.linear_path, self.activation)


class BPClassifier(ClassifierMixin, _BPSettings):
    """A `BPRegressor` with one logistic output for two classes, or one per class for more.

    The default loss is the squared error of those outputs; `loss="log"` is their cross-entropy.
    """

    def _network(self, inputs: int, outputs: int) -> Network:
        return BPNetwork(inputs, self.hidden, outputs, "logistic", self.linear_path, self.activation)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(_("The labels hold only one class; at least two are needed."))
        one_hot = np.eye(len(self.classes_))[codes]
        self._train(x, one_hot[:, 1:] if len(self.classes_) == 2 else one_hot, _row_weights(sample_weight, len(x)))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        sums = self._output_sums(X)
        return softmax(log_expit(np.hstack([-sums, sums]) if len(self.classes_) == 2 else sums), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class RBFRegressor(_Regressor):
    """Gaussian units whose centres, widths and output weights are all trained. Settings as for `BPRegressor`."""

    def __init__(
        self,
        hidden: int = 8,
        *,
        linear_path: bool = False,
        search: Search | None = None,
        descent: Descent | str | None = "auto",
        loss: str = "squared",
        search_loss: str | None = None,
        decay: float = 0.0,
        scale: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.linear_path = linear_path
        self.search = search
        self.descent = descent
        self.loss = loss
        self.search_loss = search_loss
        self.decay = decay
        self.scale = scale
        self.random_state = random_state

    def _network(self, inputs: int, outputs: int) -> Network:
        return RBFNetwork(inputs, self.hidden, outputs, "linear", self.linear_path)
