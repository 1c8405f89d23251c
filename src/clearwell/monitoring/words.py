"""Texts that are written once and read later, by people of either language."""

import json
import logging
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

from clearwell import progress
from clearwell.errors import InputError
from clearwell.messages import LANGUAGES, _, language, speaking
from clearwell.monitoring.database import StorageError
from clearwell.tables.wording import sample_type_name

Words = dict[str, str]  # by language
_Done = TypeVar("_Done")
_log = logging.getLogger(__name__)


class RefusedError(Exception):
    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self.words = words


def worded(write: Callable[[], str]) -> Words:
    words = {}
    for code in LANGUAGES:
        with speaking(code):
            words[code] = write()
    return words


def contained(work: Callable[[], _Done]) -> _Done:
    """Whatever stops one part of a round becomes a refusal in words, so that the rest goes on.

    An error is in one language, so work that is refused is tried again in the other.
    """
    words, cause = Words(), None
    for code in sorted(LANGUAGES, key=lambda code: code != language()):
        try:
            with speaking(code), progress.muted() if words else nullcontext():
                return work()
        except (RefusedError, StorageError):
            raise
        except InputError as error:
            words[code], cause = str(error), error
        except Exception as error:
            _log.exception("Part of a round failed.")
            raise RefusedError(unexpected(error)) from error
    raise RefusedError(words) from cause


def unexpected(error: BaseException) -> Words:
    return worded(lambda: _("An internal error stopped the work ({name}).", name=type(error).__name__))


def said(words: Words | str | None) -> str:
    """In the reader's language. They may still be the JSON that the database holds."""
    if not words:
        return ""
    return (json.loads(words) if isinstance(words, str) else words)[language()]


def stored(words: Words | None) -> str | None:
    return json.dumps(words, ensure_ascii=False) if words else None


def place_title(station: str, sample_type: str = "") -> str:
    name = station or _("Unnamed station")
    return name + _(" ({names})", names=sample_type_name(sample_type)) if sample_type else name
