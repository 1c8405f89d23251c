"""The jobs `fit` and `predict`, and the options of any job that trains a model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator

from clearwell.descriptions import FileKind, Inputs, Job, Option, Seed, Shortcut, typed_as_pairs
from clearwell.messages import N_, _
from clearwell.tables.description import SampleType, station_option

if TYPE_CHECKING:
    from clearwell.results import Result

PUBLISHED = {name: name for name in ("bp", "pso-bp", "ga", "ga-bp", "ga-abpm", "rbf", "pso-rbf", "pca-ga-bp", "ga-ann")}
_RECIPES = {"auto": N_("Automatic"), **PUBLISHED}
# What a target most often is, and failing those any column.
LIKELY_TARGETS = ("^codmn$", "^cod$", "^nh3n$", "^turbidity$", "^do$", "")


def _recipe_settings() -> Mapping[str, Option]:
    from clearwell.learning.recipes import Recipe, setting_choices, setting_titles

    switches = [name for name, field in Recipe.model_fields.items() if field.annotation is bool]
    choices = setting_choices() | {name: {"true": _("yes"), "false": _("no")} for name in switches}
    return {name: Option(title, choices=choices.get(name, {})) for name, title in setting_titles().items()}


def _recipe_names(given: Any) -> Any:
    texts = [given] if isinstance(given, str) else given
    return [name.strip() for text in texts for name in str(text).split(",")] if isinstance(texts, list) else given


RecipeName = Annotated[
    str,
    Option(
        N_("Recipe"),
        N_("The automatic one is the most accurate; the others are the published methods."),
        _RECIPES,
        metavar="NAME",
        is_advanced=True,
    ),
]
RecipeSettings = Annotated[
    dict[str, bool | int | float | str],
    typed_as_pairs("settings"),
    Option(
        N_("Settings of the recipe"),
        N_("Change a setting of a published recipe."),
        flag="--set",
        metavar="NAME=VALUE",
        settings=_recipe_settings,
        is_advanced=True,
    ),
]
SAVE = Option(N_("Model file"), N_("Write the fitted model to this .json file."), metavar="FILE", is_local=True)
Save = Annotated[str | None, SAVE]


def inputs_option(pick: Literal["number", "column"]) -> Option:
    return Option(
        N_("Inputs"),
        N_("The columns to learn from. By default, all that fit."),
        flag="--input",
        metavar="COLUMN",
        pick=pick,
        is_advanced=True,
    )


class Fit(Job):
    command = "fit"
    title = N_("Fit a model")
    question = N_("Learn to estimate a number or a label from the other columns.")
    shortcuts = (Shortcut(N_("Compare recipes"), N_("Which method does best on this data?"), {"compare": "true"}),)

    target: Annotated[str, Option(N_("What to estimate"), metavar="COLUMN", pick="column", likely=LIKELY_TARGETS)]
    station: Annotated[str | None, station_option(N_("All together"))] = None
    sample_type: SampleType = None
    compare: Annotated[bool, Option(N_("Compare recipes"), N_("Rank the recipes on this data, and keep no model."))] = (
        False
    )
    recipe: Annotated[
        list[str],
        BeforeValidator(_recipe_names),
        Option(
            N_("Recipe"),
            N_("One to fit, or several to compare. By default the automatic one is fitted, and all are compared."),
            _RECIPES,
            metavar="NAME",
        ),
    ] = []
    kind: Annotated[
        Literal["number", "label"] | None,
        Option(
            N_("Kind of target"),
            N_("Where the guess is wrong."),
            {"number": N_("Number"), "label": N_("Label")},
            empty=N_("As found"),
            is_advanced=True,
        ),
    ] = None
    split: Annotated[
        float | str,
        Option(
            N_("Test rows"), N_("The share to test on, the number of rows to train on, or a date."), is_advanced=True
        ),
    ] = 0.25
    seeds: Annotated[
        int, Option(N_("Number of seeds"), N_("How many a comparison runs."), metavar="N", is_advanced=True)
    ] = 5
    equal: Annotated[
        bool,
        Option(
            N_("Equal budgets"),
            N_("Compare with the same network, descent and budget, so that only the search differs."),
            is_advanced=True,
        ),
    ] = False
    seed: Seed = 0
    inputs: Annotated[list[str], inputs_option("column")] = []
    settings: RecipeSettings = {}
    save: Save = None

    @classmethod
    def model_made(cls, values: Mapping[str, Any]) -> FileKind | None:
        return None if values.get("compare") else "fit model"

    def run(self, inputs: Inputs) -> "Result":
        from clearwell.learning.fitting import fit

        # One published recipe is compared with the naive answer alone, unless it is the base of equal budgets.
        is_alone = self.compare and not self.equal and len(self.recipe) == 1 and self.recipe != ["auto"]
        return fit(inputs.data(), compare=self.recipe if is_alone else self.compare, **self.keywords("compare"))


class Predict(Job):
    command = "predict"
    title = N_("Predict")
    question = N_("Apply a saved model to new rows.")

    model: Annotated[
        str, Option(N_("Model"), files=("fit model", "dose model", "forecast model", "detection model"), flag="MODEL")
    ]

    def run(self, inputs: Inputs) -> "Result":
        return inputs.model(self.model).predict(inputs.data())
