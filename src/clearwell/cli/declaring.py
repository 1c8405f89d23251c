"""From described options to a command's parameters, and back."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from clearwell.cli.shared import flag_of
from clearwell.descriptions import Options, Parameter
from clearwell.messages import _


def with_signature(command: Callable[..., None], parameters: list[inspect.Parameter]) -> Callable[..., None]:
    """Typer reads a function's signature."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {item.name: item.annotation for item in parameters}
    return command


def checked(owner: type[Options], given: dict[str, Any]) -> Any:
    return owner.from_typed({name: given[name] for name in owner.model_fields if given.get(name) not in (None, [])})


def is_argument(item: Parameter) -> bool:
    return item.option.flag.isupper()


def keyword(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def declared(item: Parameter) -> inspect.Parameter:
    text = _help(item)
    if is_argument(item) and item.field.is_required():
        return keyword(item.name, Annotated[str, typer.Argument(metavar=item.option.flag, help=text)])
    if is_argument(item):
        argument = typer.Argument(metavar=f"[{item.option.flag}]", help=text)
        return keyword(item.name, Annotated[str | None, argument], None)
    if bool in item.types:
        return keyword(item.name, Annotated[bool | None, typer.Option(flag_of(item), help=text)], None)
    option = typer.Option(flag_of(item), help=text, metavar=item.option.metavar)
    if _is_repeatable(item):
        return keyword(item.name, Annotated[list[str] | None, option], None)
    return keyword(item.name, Annotated[str | None, option], None)


def _is_repeatable(item: Parameter) -> bool:
    return bool({list, dict} & item.types)


def _choice_text(value: str, title: str) -> str:
    return value if title.lower() == value else f'"{value}" = {title}'


def _help(item: Parameter) -> str:
    option = item.option
    sentences = [_(option.title) + _(".")]
    if option.help:
        sentences.append(_(option.help))
    if option.choices and bool not in item.types:
        choices = (_choice_text(value, _(title)) for value, title in option.choices.items())
        sentences.append(_("Choices: {choices}.", choices=_("; ").join(choices)))
    if item.field.is_required():
        sentences.append(_("Required."))
    elif option.empty:
        sentences.append(_("By default: {value}.", value=_(option.empty)))
    elif bool not in item.types and item.default not in (None, "", [], {}):
        sentences.append(_("By default: {value}.", value=item.default))
    if _is_repeatable(item):
        sentences.append(_("Repeatable."))
    return " ".join(sentences)
