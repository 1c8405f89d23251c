"""What `fit` returns, and what its `predict` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from clearwell.learning.auto import MEMBERS, Blend
from clearwell.learning.inputs import Input, encode, matched_table
from clearwell.learning.learner import Learner
from clearwell.learning.measures import confusion, number_measures
from clearwell.learning.stored import Array, Stored, StoredModel
from clearwell.listings import number_text
from clearwell.messages import _, listed, ngettext
from clearwell.results import Result
from clearwell.tables import Data, Samples, as_samples


@dataclass(repr=False)
class Predictions(Result):
    kind = "predictions"

    table: pd.DataFrame
    label: str
    notes: list[str]
    cautions: list[str]

    @property
    def headline(self) -> str:
        first = self.table["prediction"].iloc[0]
        if len(self.table) > 1 or pd.isna(first):
            return ngettext("{label} for {n} row.", "{label} for {n} rows.", len(self.table), label=self.label)
        if "probability" in self.table:
            return _(
                "{label}: {value}, with a probability of {chance:.0%}.",
                label=self.label,
                value=first,
                chance=self.table["probability"].iloc[0],
            )
        lower, upper = (number_text(self.table[name].iloc[0]) for name in ("lower", "upper"))
        return _(
            "{label}: {value} (90% range {lower} to {upper}).",
            label=self.label,
            value=number_text(first),
            lower=lower,
            upper=upper,
        )

    @property
    def remarks(self) -> list[str]:
        texts = []
        if outside := int(self.table["outside_range"].ne("").sum()):
            texts.append(
                _("Rows with an input outside the training range, where the answer is less sure: {n:,}.", n=outside)
            )
        if missing := int(self.table["missing"].ne("").sum()):
            texts.append(_("Rows with a missing input, which was filled with its usual value: {n:,}.", n=missing))
        return texts + self.cautions

    @property
    def shown(self) -> pd.DataFrame:
        table = self.table.loc[:, self.table.ne("").any()]
        return table.assign(
            **{
                name: table[name].str.replace(r"^(.{37}).{4,}", r"\1...", regex=True)
                for name in ("outside_range", "missing")
                if name in table
            }
        )


def row_warnings(inputs: Sequence[Input], table: pd.DataFrame) -> dict[str, list[str]]:
    """For each row, the inputs that lie outside their training range, and those that are missing."""
    names = np.array([item.name for item in inputs], object)
    outside = np.column_stack([item.is_outside(table[item.name]) for item in inputs])
    return {
        "outside_range": [", ".join(names[row]) for row in outside],
        "missing": [", ".join(names[row]) for row in table[names].isna().to_numpy()],
    }


def row_keys(samples: Samples) -> dict[str, Any]:
    return {name: column.array for name, column in samples.table.filter(["station", "time"]).items()}


class HeldOut(Stored):
    """A model trained without these rows, on them. Labels are given by position."""

    rows: Array
    observed: Array
    predicted: Array
    naive: float
    how: str  # "latest", "random", "last rows", or "training" where nothing could be held out


class Model(Result, StoredModel):
    """`table` holds the held-out rows; the model itself is then trained on all rows."""

    kind: ClassVar[str] = "fit"

    target: str
    label: str
    labels: list[bool | int | float | str] | None
    bounds: tuple[float | None, float | None]
    inputs: list[Input]
    recipe: str
    seed: int
    rows: int
    learner: Learner
    held_out: HeldOut
    importance: dict[str, float]
    input_notes: list[str]

    def predict(self, data: Data) -> Predictions:
        """One row per input row: the prediction with its 90% interval, or the label with its probability."""
        samples = as_samples(data)
        table = matched_table(samples, self.inputs)
        x, learner = encode(self.inputs, table), self.learner
        if self.labels is None:
            centre = learner.core.predict(x)[:, 0]
            offsets = zip(("prediction", "lower", "upper"), (0, *learner.margins), strict=True)
            columns = {name: np.clip(learner.warp.undo(centre + offset), *self.bounds) for name, offset in offsets}
        else:
            chances = learner.probabilities(x)
            columns = {"prediction": self._named(chances.argmax(axis=1)), "probability": chances.max(axis=1)}
            columns |= {f"probability_{label}": column for label, column in zip(self.labels, chances.T, strict=True)}
        result = pd.DataFrame(row_keys(samples) | columns | row_warnings(self.inputs, table), index=table.index)
        cautions = [] if self.beats_naive else [_("On held-out rows this model did not beat the naive answer.")]
        return Predictions(result, self.label, samples.provenance, cautions)

    def _named(self, positions: np.ndarray) -> Any:
        return positions if self.labels is None else pd.Series(self.labels).take(positions.astype(int)).array

    @property
    def notes(self) -> list[str]:
        return self.input_notes

    @property
    def table(self) -> pd.DataFrame:
        test = self.held_out
        columns = {
            "observed": test.observed,
            "prediction": test.predicted,
            "naive": np.full(len(test.rows), test.naive),
        }
        return pd.DataFrame(
            {"row": test.rows.astype(int) + 1} | {name: self._named(values) for name, values in columns.items()}
        )

    @property
    def measures(self) -> pd.DataFrame:
        """The held-out errors of this recipe, and of the training median or the commonest label."""
        test = self.held_out
        guesses = {self.recipe: test.predicted, "naive": np.full(len(test.rows), test.naive)}
        if self.labels is None:
            return pd.DataFrame(
                [{"recipe": name, **number_measures(test.observed, guess)} for name, guess in guesses.items()]
            )
        return pd.DataFrame(
            {"recipe": list(guesses), "share_wrong": [np.mean(guess != test.observed) for guess in guesses.values()]}
        )

    @property
    def beats_naive(self) -> bool:
        ours, naive = self.measures.iloc[:, 1]
        return ours < naive

    @property
    def headline(self) -> str:
        ours, naive = self.measures.iloc[:, 1]
        blanks = {"label": self.label, "n": len(self.held_out.rows), "recipe": self.recipe}
        if self.labels is None:
            return _(
                "{label} by {recipe}: the mean error on {n:,} test rows is {ours}, against {naive} for the median.",
                ours=number_text(ours),
                naive=number_text(naive),
                **blanks,
            )
        return _(
            "{label} by {recipe}: {ours:.1%} of {n:,} test rows are wrong, against {naive:.1%} for the commonest "
            "label.",
            ours=ours,
            naive=naive,
            **blanks,
        )

    @property
    def remarks(self) -> list[str]:
        texts = [
            {
                "latest": _("The test rows are the latest in time."),
                "random": _("The test rows were drawn at random."),
                "last rows": _("The test rows are the last of the table."),
                "training": _("No rows were held out, so these errors are on the training rows and flatter the model."),
            }[self.held_out.how],
            _("The model was then trained on all {n:,} rows.", n=self.rows),
            _(
                "Inputs that matter most: {names}.",
                names=listed(f"{name} {share:.0%}" for name, share in list(self.importance.items())[:5]),
            ),
        ]
        if not self.beats_naive:
            texts.insert(0, _("On held-out rows this model did not beat the naive answer."))
        if len(self.held_out.rows) < 15:
            texts.append(_("With so few test rows, these figures are rough."))
        return texts

    @property
    def facts(self) -> Mapping[str, Any]:
        return {"target": self.target, "recipe": self.recipe, "seed": self.seed, "beats_naive": self.beats_naive}

    @property
    def shown(self) -> pd.DataFrame:
        return self.measures

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        core, tables = self.learner.core, {"measures": self.measures}
        if self.labels is not None:
            tables["confusion"] = confusion(self.labels, self.held_out.observed, self.held_out.predicted)
        tables["importance"] = pd.DataFrame(
            {"input": list(self.importance), "share_importance": list(self.importance.values())}
        )
        if isinstance(core, Blend):
            tables["members"] = pd.DataFrame({"member": MEMBERS, "share_weight": core.weights})
            return tables
        settings = core.recipe.model_dump() | {"hidden": core.network.hidden}
        tables["settings"] = pd.DataFrame({"setting": list(settings), "value": list(map(str, settings.values()))})
        if core.components:
            tables |= core.components.tables([name for item in self.inputs for name in item.encoded_names])
        return tables
