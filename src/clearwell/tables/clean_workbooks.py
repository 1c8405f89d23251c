"""Reading a clean table back whole from the file that was written of it, in either language."""

from dataclasses import replace
from functools import partial

from clearwell.messages import LANGUAGES, _, speaking
from clearwell.tables.described import Column
from clearwell.tables.flags import SUFFIX
from clearwell.tables.grid import Block, Sheet, as_text, map_distinct
from clearwell.tables.wording import flag_title, flag_titles, sample_type_name
from clearwell.water.headers import parse_header
from clearwell.water.indicators import indicators
from clearwell.water.spelling import plain
from clearwell.water.suggestions import likeliest_keys

_MEANS = " = "


def without_own_account(sheets: list[Sheet]) -> list[Sheet]:
    """The sheets that tell how a clean table was read would pass for readings with their items down the side."""
    if len(sheets) < 2:
        return sheets
    for code in LANGUAGES:
        with speaking(code):
            start = [_("Header in the file"), _("Read as"), _("Unit")]
            own = (_("Summary"), _("Columns"), _("Skipped rows"), _("Cells left out"))
        if any(len(sheet.cells) and list(sheet.cells.iloc[0, :3]) == start for sheet in sheets):
            return [sheet for sheet in sheets if sheet.name not in own]
    return sheets


def full_name(column: Column) -> str:
    """A name that says what its column holds, so that a saved table needs neither corrections nor descriptions."""
    if column.measures is None:
        return f"{column.name}{_MEANS}{column.description}" if column.description and not column.key else column.name
    own = parse_header(column.name)
    indicator = indicators()[column.measures]
    if (own.indicator, own.stage, own.conversion) == (indicator, column.stage, column.conversion):
        return column.name
    unit = " as ".join(filter(None, (column.unit, column.file_basis)))
    name = indicator.key if column.file_basis else indicator.name  # which may name a basis of its own
    return f"{column.name}{_MEANS}{sample_type_name(column.stage)}: {name}" + (f" ({unit})" if unit else "")


def with_meanings(block: Block) -> Block:
    """Undo `full_name`."""
    headers, spelled_out = list(block.headers), dict(block.spelled_out)
    for at, header in enumerate(headers):
        name, means, meaning = header.rpartition(_MEANS)
        if means and (parse_header(meaning).stage or likeliest_keys(meaning)):
            headers[at], spelled_out[name] = name, meaning
    return replace(block, headers=headers, spelled_out=spelled_out)


def with_coded_flags(block: Block) -> Block:
    """Its flags are in words, in a column after their readings. Without them a non-detect would be a reading."""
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
