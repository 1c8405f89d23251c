"""Reading a plant file's text, and naming its mistakes in plain words.

No message repeats a line or a value, since someone may have typed a password there.
"""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from clearwell.errors import InputError
from clearwell.file_faults import fault_reason
from clearwell.messages import _, listed

_MOST_BYTES = 1_000_000  # a hundred times a large plant's file
_MOST_MISTAKES = 5
_QUOTED_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|#.*""")
_HALF_WIDTH = str.maketrans("“”‘’【】。、", "\"\"''[].,")  # those that Unicode does not count as the same sign
_SPACE_NAMES = {"\u3000": "U+3000", "\xa0": "U+00A0"}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        if not path.exists() and Path(f"{path}.txt").is_file():
            raise InputError(_("{path} was saved with .txt added to its name. Rename it.", path=path)) from None
        raise InputError(_("{path} cannot be opened: {reason}.", path=path, reason=fault_reason(error))) from None
    if len(content) > _MOST_BYTES:
        raise InputError(_("{file} is over 1 MB, so it is not a plant file.", file=path.name))
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError:
        raise InputError(
            _("{file} is not in UTF-8. In Notepad, choose Save As, and UTF-8 under Encoding.", file=path.name)
        ) from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines = text.rstrip().split("\n")
        found = re.search(r"at line (\d+)", str(error))
        number = min(int(found[1]), len(lines)) if found else len(lines)
        mistake = _syntax_mistake(lines[number - 1], str(error))
        raise InputError(
            _("{file} is not TOML at line {line}. {mistake}", file=path.name, line=number, mistake=mistake)
        ) from None


def _syntax_mistake(line: str, complaint: str) -> str:
    bare = _QUOTED_OR_COMMENT.sub("", line)
    for sign in bare:
        plain = unicodedata.normalize("NFKC", sign).translate(_HALF_WIDTH)
        if sign in _SPACE_NAMES:
            return _("It has a full-width or unusual space ({code}). Type a plain one.", code=_SPACE_NAMES[sign])
        if plain != sign and plain.isascii():
            return _("It has the full-width sign {sign} . Type the half-width {plain} there.", sign=sign, plain=plain)
    if "\\" in line.partition("#")[0]:
        return _("Write a path with / in place of each backslash.")
    if re.search("overwrite|twice|Duplicate", complaint):
        return _("This key or section is given twice.")
    if re.match(r"\s*(\[\s*)?[\w.]*[^\W\x00-\x7f]", line):
        return _('A name that is not in Latin letters needs quotes, as in [loops."一期"].')
    return _('Write key = value, with text in "quotes", a point in decimals, and every bracket closed.')


def settings_mistakes(error: ValidationError, keys: Mapping[str, Collection[str]]) -> str:
    """`keys` has the keys that each kind of section takes, under the last fixed word of its path."""
    faults = error.errors(include_input=False)
    meant = {_meant(fault["loc"], keys) for fault in faults if fault["type"] == "extra_forbidden"}
    texts = []
    for fault in faults:
        if fault["type"] != "missing" or fault["loc"] not in meant:  # a misspelt key is one mistake, not two
            texts.append(_setting_mistake(fault, keys))
    return " ".join(list(dict.fromkeys(texts))[:_MOST_MISTAKES])


def _keys_beside(place: tuple[Any, ...], keys: Mapping[str, Collection[str]]) -> Collection[str]:
    section = place[:-1]
    if not section:
        return keys[""]
    is_named_by_user = len(section) == 2 and section[0] in ("signals", "loops")
    return keys[section[0] if is_named_by_user else section[-1]]


def _meant(place: tuple[Any, ...], keys: Mapping[str, Collection[str]]) -> tuple[Any, ...] | None:
    close = get_close_matches(place[-1].lower(), _keys_beside(place, keys), n=1, cutoff=0.7)
    return (*place[:-1], close[0]) if close else None


def _key_text(place: tuple[Any, ...]) -> str:
    """The path as it is in the file, without the protocol and the list positions that pydantic adds."""
    if place[0] == "link":
        place = (place[0], *place[2:])
    return ".".join(part for part in place if isinstance(part, str) and part != "[key]")


def _setting_mistake(fault: Mapping[str, Any], keys: Mapping[str, Collection[str]]) -> str:
    place, kind, context = fault["loc"], fault["type"], fault.get("ctx", {})
    key = _key_text(place)
    if kind == "extra_forbidden":
        return _unknown_key(place, keys)
    if kind == "missing" and isinstance(place[-1], str):
        return _("{key} is missing.", key=key)
    if kind.startswith("union_tag"):
        return _("{key} must be one of: {choices}.", key="link.protocol", choices='"modbus", "opcua"')
    if kind == "literal_error":
        choices = re.findall("'([^']*)'", context["expected"])
        return _("{key} must be one of: {choices}.", key=key, choices=listed(f'"{choice}"' for choice in choices))
    if kind == "greater_than":
        return _("{key} must be above {limit:g}.", key=key, limit=context["gt"])
    if kind == "greater_than_equal":
        return _("{key} must be at least {limit:g}.", key=key, limit=context["ge"])
    if kind == "less_than_equal":
        return _("{key} must be at most {limit:g}.", key=key, limit=context["le"])
    if kind == "value_error":  # one of our own validators, which has worded it
        return _("{key}: {mistake}", key=key, mistake=context["error"])
    return _wrong_type(kind, key)


def _unknown_key(place: tuple[Any, ...], keys: Mapping[str, Collection[str]]) -> str:
    key = _key_text(place)
    if place[-1] == "password":
        return _("Keep the password out of the file. Put it in an environment variable, and name that in password_env.")
    if len(place) > 1 and place[-1] in keys[""]:
        return _("{key} is in the wrong place. Move it to the top, above the first [section].", key=key)
    if meant := _meant(place, keys):
        return _("{key} is not a setting. Did you mean {meant}?", key=key, meant=_key_text(meant))
    return _("{key} is not a setting. These are: {names}.", key=key, names=listed(_keys_beside(place, keys), 30))


def _wrong_type(kind: str, key: str) -> str:
    if kind == "string_pattern_mismatch":
        return _("{key}: a name has 1 to 80 characters, and no colon.", key=key)
    if kind.startswith("string"):
        return _('{key} must be text in quotes. A duration has its unit, as in "90min".', key=key)
    if kind.startswith("int"):
        return _("{key} must be a whole number.", key=key)
    if kind.startswith(("float", "finite")):
        return _("{key} must be a number.", key=key)
    if kind.startswith("bool"):
        return _("{key} must be true or false, without quotes.", key=key)
    if kind == "too_short":
        return _("{key} is missing.", key=key)
    if kind in ("tuple_type", "too_long", "missing"):
        return _("{key} must be two numbers, as in [5, 80].", key=key)
    return _("{key} must be a section of settings, or settings in braces.", key=key)


def keys_with_escapes(settings: Mapping[str, Any], section: str = "") -> Iterator[str]:
    r"""Keys whose text has a control character, as the Windows path "models\new.json" has once TOML has read it."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from keys_with_escapes(value, f"{section}{key}.")
        elif isinstance(value, str) and re.search(r"[\x00-\x1f]", value):
            yield section + key
