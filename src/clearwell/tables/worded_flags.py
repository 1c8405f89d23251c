"""Reading a clean table back from a workbook, where its flags are in words. Without them a non-detect is a reading."""

from dataclasses import replace
from functools import partial

from clearwell.messages import LANGUAGES, speaking
from clearwell.tables.flags import SUFFIX
from clearwell.tables.grid import Block, as_text, map_distinct
from clearwell.tables.wording import flag_title, flag_titles
from clearwell.water.spelling import plain


def with_coded_flags(block: Block) -> Block:
    """A column of flags follows its readings, and is named after them."""
    headers, body = list(block.headers), block.body
    for at in range(1, len(headers)):
        name, colon, ending = plain(headers[at]).rpartition(":")
        if colon and plain(headers[at - 1]).startswith(name) and (codes := _codes_under(ending)):
            headers[at], body = headers[at - 1] + SUFFIX, body.copy(deep=False)
            body.isetitem(at, map_distinct(as_text(body.iloc[:, at]), partial(_coded, codes)))
    return replace(block, headers=headers, body=body)


def _codes_under(ending: str) -> dict[str, str]:
    """Each word's flag, in the language in which a header ends so."""
    for code in LANGUAGES:
        with speaking(code):
            if plain(flag_title("")) == f":{ending}":
                return {plain(title): flag for flag, title in flag_titles().items()}
    return {}


def _coded(codes: dict[str, str], cell: str) -> str:
    parts = [part.strip().partition(": ") for part in cell.replace("；", ";").split(";")]
    return "; ".join(codes.get(plain(word), word) + colon + raw for word, colon, raw in parts)
