"""Translation of text for users. Wrap a whole sentence, then fill it in: `_("{n} rows").format(n=3)`."""

import gettext
from functools import cache
from pathlib import Path


@cache
def _catalogue() -> gettext.NullTranslations:
    return gettext.translation("clearwell", Path(__file__).with_name("locale"), fallback=True)


def _(message: str) -> str:
    return _catalogue().gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue().ngettext(singular, plural, count)
