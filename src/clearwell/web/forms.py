"""A form for any options, made from their description; and the values that come back from it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from starlette.datastructures import FormData, QueryParams

from clearwell.descriptions import Option, Parameter, as_list
from clearwell.messages import _
from clearwell.parameters import mentions
from clearwell.reports.wording import value_text
from clearwell.web.inventory import Inventory, kind_title
from clearwell.web.surveys import Survey


class Setting(NamedTuple):
    name: str
    option: Option
    value: str


@dataclass(frozen=True)
class Control:
    """`choices` are values with their titles."""

    item: Parameter
    kind: Literal["text", "select", "checks", "tick", "settings"]
    chosen: list[str]
    choices: Mapping[str, str] = field(default_factory=dict)
    entries: list[Setting] = field(default_factory=list)
    is_at_fault: bool = False

    @property
    def is_changed(self) -> bool:
        if self.kind == "settings":
            return any(entry.value for entry in self.entries)
        return self.chosen != _texts(self.item.default)

    @property
    def wants_seeing(self) -> bool:
        """Nothing that decides the result, or stopped it, may stay folded away."""
        return self.is_changed or self.is_at_fault

    @property
    def empty(self) -> str | None:
        """The title of choosing nothing, in a list that has no default."""
        if self.item.default is not None:
            return None
        return _(self.item.option.empty) if self.item.option.empty else _("Choose…")


@dataclass(frozen=True)
class Form:
    """`values` are those chosen before, and `error` is what they led to."""

    values: Mapping[str, Any]
    survey: Survey
    inventory: Inventory
    error: str = ""

    def controls(self, items: list[Parameter]) -> list[Control]:
        """Those that this file has a use for. A model comes first, since it settles much of the rest."""
        controls = [self._control(item) for item in sorted(items, key=lambda item: item.name != "model")]
        return [control for control in controls if control.wants_seeing or self._is_of_use(control)]

    def _is_of_use(self, control: Control) -> bool:
        option = control.item.option
        if option.needs and option.needs not in self.survey.offers:
            return False
        if option.pick in ("station", "place", "sample_type") and control.kind == "select":
            return len(control.choices) > 1
        return bool(control.choices) or not option.pick

    def _control(self, item: Parameter) -> Control:
        option, value = item.option, self.values.get(item.name)
        is_at_fault = any(mention.name == item.keyword for mention in mentions(self.error))
        if option.settings:
            given = value or {}
            known = {name: Option(name) for name in given} | dict(option.settings())
            entries = [Setting(name, entry, "".join(_texts(given.get(name)))) for name, entry in known.items()]
            return Control(item, "settings", [], entries=entries, is_at_fault=is_at_fault)
        chosen = _texts(item.default if value is None else value)
        if not (option.choices or option.files or option.pick):
            return Control(item, "tick" if item.types == {bool} else "text", chosen, is_at_fault=is_at_fault)
        choices = self._choices(item)
        if option.likely and value is None and not self.error and not self.values.get("model"):
            chosen = _likeliest(option.likely, choices, self.survey)
        # What was chosen before stays chosen, even if it is gone: the list must not fall on something else.
        gone = {name: self._gone_title(item, name) for name in chosen if name not in choices}
        is_at_fault = is_at_fault or bool(gone and option.files)
        kind: Literal["checks", "select"] = "checks" if list in item.types else "select"
        return Control(item, kind, chosen, gone | choices, is_at_fault=is_at_fault)

    def _choices(self, item: Parameter) -> dict[str, str]:
        option = item.option
        choices = {value: _(title) for value, title in option.choices.items()}
        if option.files:
            is_mixed = len(option.files) > 1 or bool(option.choices)
            for offer in self.inventory.offers(*option.files):
                if offer.id != self.values.get("file"):
                    titled = _("{title}: {value}", title=kind_title(offer.kind), value=offer.label)
                    choices[offer.id] = titled if is_mixed else offer.label
        elif option.pick == "station":
            choices = {name: name for name in self.survey.stations}
        elif option.pick == "place":
            choices = {name: name for name in self.survey.places}
        elif option.pick == "sample_type":
            choices = {name: value_text(option, name) for name in self.survey.sample_types}
        elif option.pick:
            for column in self.survey.columns:
                is_own = column.name not in ("time", "station", "sample_type")
                if column.is_reading or (option.pick == "column" and is_own):
                    choices[column.name] = column.label
        return choices

    def _gone_title(self, item: Parameter, name: str) -> str:
        return _("(deleted: choose another)") if item.option.files else value_text(item.option, name)


def _likeliest(patterns: tuple[str, ...], choices: Mapping[str, str], survey: Survey) -> list[str]:
    readings = [column.name for column in survey.columns if column.is_reading and column.name in choices]
    return [name for pattern in patterns for name in readings if re.search(pattern, name, re.IGNORECASE)][:1]


def _texts(value: Any) -> list[str]:
    """A value as a form holds it.

    >>> _texts([2030, 2035]), _texts(True), _texts({"do": 5.0}), _texts("")
    (['2030', '2035'], ['true'], ['do=5'], [])
    """
    if isinstance(value, Mapping):
        return [f"{name}={''.join(_texts(inner))}" for name, inner in value.items()]
    if isinstance(value, bool):
        return [str(value).lower()]
    return [f"{item:.15g}" if isinstance(item, float) else str(item) for item in as_list(value) if item != ""]


def typed_values(items: list[Parameter], form: FormData | QueryParams) -> dict[str, Any]:
    """What the user chose, leaving out what they left empty."""
    values: dict[str, Any] = {}
    for item in items:
        if item.option.settings:
            prefix = f"{item.name}."
            given = {name: str(text).strip() for name, text in form.items() if name.startswith(prefix)}
            if entries := {name.removeprefix(prefix): text for name, text in given.items() if text}:
                values[item.name] = entries
        elif texts := [text for value in form.getlist(item.name) if (text := str(value).strip())]:
            values[item.name] = texts if list in item.types else texts[0]
    return values
