"""Refusing a value that is not one of a parameter's few."""

from collections.abc import Collection

from clearwell.errors import InputError
from clearwell.messages import _, listed
from clearwell.parameters import parameter


def require_choice(name: str, given: str | None, choices: Collection[str]) -> None:
    if given not in choices:
        raise InputError(
            _(
                "{option} cannot be {given!r}. Give one of: {choices}.",
                option=parameter(name),
                given=given,
                choices=listed(parameter(name, choice) for choice in choices),
            )
        )
