"""Small neural networks, started by a swarm or genetic search and finished by a descent."""

from typing import TYPE_CHECKING

from clearwell.lazy import on_first_use
from clearwell.neural.descents import ABPM, LBFGS, Momentum
from clearwell.neural.genetic import Genetic
from clearwell.neural.levenberg import LevenbergMarquardt
from clearwell.neural.networks import BPNetwork, RBFNetwork
from clearwell.neural.objective import Objective
from clearwell.neural.random_search import RandomSearch
from clearwell.neural.runs import Run, SearchSpace
from clearwell.neural.swarm import Swarm
from clearwell.neural.training import train

if TYPE_CHECKING:
    from clearwell.neural.estimators import BPClassifier, BPRegressor, RBFRegressor

__all__ = [
    "ABPM",
    "LBFGS",
    "BPClassifier",
    "BPNetwork",
    "BPRegressor",
    "Genetic",
    "LevenbergMarquardt",
    "Momentum",
    "Objective",
    "RBFNetwork",
    "RBFRegressor",
    "RandomSearch",
    "Run",
    "SearchSpace",
    "Swarm",
    "train",
]
__getattr__ = on_first_use(__name__, {"estimators": ["BPClassifier", "BPRegressor", "RBFRegressor"]})
