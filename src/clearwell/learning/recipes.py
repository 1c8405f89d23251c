"""The published methods, as settings over the one engine.

The methods page says which are the papers' and which ours.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from clearwell.errors import InputError
from clearwell.learning.stored import Stored
from clearwell.messages import _, listed
from clearwell.parameters import parameter

AUTO = "auto"
Steps = Annotated[int, Field(ge=0, le=100_000)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Recipe(Stored):
    name: str
    unit: Literal["tanh", "logistic", "gaussian"] = "tanh"
    output: Literal["linear", "logistic"] = "linear"
    hidden: Annotated[int, Field(ge=0, le=500)]  # 0 tries sqrt(inputs + outputs) + 1 to 10
    variance: Annotated[float, Field(ge=0, le=1)] = 0  # the share that principal components keep; 0 for none
    weight_start: Positive = 1
    bias_start: Positive = 1
    recency: bool = False  # weigh the row t from the end by 1 / t

    search: Literal["none", "random", "swarm", "genetic"] = "none"
    size: Annotated[int, Field(ge=3, le=2000)] = 40
    search_steps: Steps = 50
    search_loss: Literal["squared", "absolute"] = "squared"
    search_goal: Annotated[float, Field(ge=0)] = 0  # a sum of losses
    inertia: Literal["constant", "linear", "quadratic"] = "linear"
    adaptive_rates: bool = False
    structure_size: Annotated[int, Field(ge=3, le=2000)] = 120
    structure_steps: Steps = 0

    descent: Literal["none", "plain", "momentum", "abpm", "lm", "lbfgs"] = "momentum"
    rate: Positive = 0.1
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    descent_steps: Steps = 1000
    goal: Annotated[float, Field(ge=0)] = 1e-5  # a mean squared error
    rounds: Annotated[int, Field(ge=1, le=100)] = 1  # of search and descent, while the descent stalls above its goal


_GRADING: dict[str, Any] = {"hidden": 11, "search": "genetic", "search_steps": 1000, "goal": 0.002}
RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(name="bp", hidden=30),
        Recipe(name="pso-bp", hidden=30, search="swarm", inertia="quadratic", search_loss="absolute"),
        Recipe(name="ga", **_GRADING, size=60, descent="none"),
        Recipe(name="ga-bp", **_GRADING, size=30, search_goal=5, descent="plain", rate=0.01),
        Recipe(name="ga-abpm", **_GRADING, size=30, search_goal=5, descent="abpm", rate=0.01, momentum=0.5),
        Recipe(name="rbf", unit="gaussian", hidden=3),
        Recipe(name="pso-rbf", unit="gaussian", hidden=3, search="swarm", search_steps=300, descent="none"),
        Recipe(
            name="pca-ga-bp",
            unit="logistic",
            output="logistic",
            hidden=0,
            variance=0.85,
            search="genetic",
            search_steps=200,
            descent="lm",
            descent_steps=100,
        ),
        Recipe(
            name="ga-ann",
            unit="logistic",
            hidden=12,
            bias_start=20,
            recency=True,
            search="genetic",
            size=60,
            search_steps=4000,
            search_loss="absolute",
            adaptive_rates=True,
            structure_steps=600,
            goal=1e-4,
            rounds=4,
        ),
    )
}


def recipe_title(name: str) -> str:
    """The papers' recipes go by the papers' names."""
    return _("automatic") if name == AUTO else name


def setting_titles() -> dict[str, str]:
    return {
        "unit": _("Hidden units' function"),
        "output": _("Output function"),
        "hidden": _("Hidden units"),
        "variance": _("Variance kept by principal components"),
        "weight_start": _("Range of starting weights"),
        "bias_start": _("Range of starting biases"),
        "recency": _("Recent rows count more"),
        "search": _("Global search"),
        "size": _("Population size"),
        "search_steps": _("Steps of the search"),
        "search_loss": _("Loss of the search"),
        "search_goal": _("Goal of the search (summed loss)"),
        "inertia": _("Swarm's inertia"),
        "adaptive_rates": _("Adaptive crossover and mutation"),
        "structure_size": _("Population of the structure search"),
        "structure_steps": _("Steps of the structure search"),
        "descent": _("Descent method"),
        "rate": _("Learning rate"),
        "momentum": _("Momentum factor"),
        "descent_steps": _("Steps of the descent"),
        "goal": _("Goal of the descent (mean squared error)"),
        "rounds": _("Most rounds of search and descent"),
    }


def setting_choices() -> dict[str, dict[str, str]]:
    """Words for the values of each setting that takes one of a few."""
    return {
        "unit": {"tanh": _("hyperbolic tangent"), "logistic": _("logistic"), "gaussian": _("Gaussian")},
        "output": {"linear": _("linear function"), "logistic": _("logistic")},
        "search": {
            "none": _("not used"),
            "random": _("random search"),
            "swarm": _("particle swarm"),
            "genetic": _("genetic algorithm"),
        },
        "search_loss": {"squared": _("squared error"), "absolute": _("absolute error")},
        "inertia": {
            "constant": _("constant"),
            "linear": _("falling linearly"),
            "quadratic": _("falling quadratically"),
        },
        "descent": {
            "none": _("not used"),
            "plain": _("gradient descent"),
            "momentum": _("descent with momentum"),
            "abpm": _("adaptive descent with momentum"),
            "lm": _("Levenberg-Marquardt"),
            "lbfgs": _("quasi-Newton (L-BFGS)"),
        },
    }


def recipe_named(name: str, settings: Mapping[str, Any] | None = None) -> Recipe | None:
    """A published recipe with some of its settings changed; None stands for `auto`."""
    if name == AUTO:
        if settings:
            raise InputError(_("The automatic recipe takes no `settings`. Choose a paper's with `recipe`."))
        return None
    if name not in RECIPES:
        raise InputError(
            _(
                "There is no recipe {name!r}. Give {auto}, or a paper's: {names}.",
                name=name,
                auto=parameter("recipe", AUTO),
                names=listed(RECIPES),
            )
        )
    changes = dict(settings or {})
    if "hidden" in changes:
        changes.setdefault("structure_steps", 0)
    recipe = Recipe.with_settings(RECIPES[name].model_dump() | changes)
    if recipe.search == recipe.descent == "none":
        raise InputError(_("`settings` must leave a search, a descent or both; with neither, nothing is learned."))
    return recipe
