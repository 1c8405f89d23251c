"""Translation of text for users. Wrap a whole sentence and name its blanks: `_("{file} is empty.", file=name)`."""

import gettext
from collections.abc import Iterable
from functools import cache
from pathlib import Path


@cache
def _catalogue() -> gettext.NullTranslations:
    return gettext.translation("clearwell", Path(__file__).with_name("locale"), fallback=True)


def _(message: str, /, **blanks: object) -> str:
    return _catalogue().gettext(message).format(**blanks)


def ngettext(singular: str, plural: str, n: int, /, **blanks: object) -> str:
    return _catalogue().ngettext(singular, plural, n).format(n=f"{n:,}", **blanks)


def listed(items: Iterable[object], most: int = 12) -> str:
    """Join items for a message.

    >>> listed("abcde", most=3)
    'a, b, c and 2 more'
    """
    texts = [str(item) for item in items]
    shown = _(", ").join(texts[:most])
    return shown if len(texts) <= most else _("{items} and {n} more", items=shown, n=len(texts) - most)
