"""From a column's header to its indicator, unit and basis."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from clearwell.water.indicators import Indicator, indicators
from clearwell.water.spelling import plain, squash
from clearwell.water.units import Conversion, conversion, looks_like_unit, parse_unit

_BASIS = re.compile(
    r"以\s*([^,()]{1,12}?)\s*计|(?<=[\s,(_])as[\s_]+([A-Za-z][^,()_]*?)\s*(?=$|[,()_]|\s\S+/)"
    r"|(?:(?<=g)[\s-]?|(?<=g/[lL])[\s-])(N|P|NO3|NO2|NH4|NH3|PO4|CaCO3|O2)(?=\s*(?:/[lL]|\)|$))"
)
# Remarks that do not change what was measured.
_HARMLESS = re.compile(
    r"water|field|lab|laboratory|insitu|total|unfiltered|recoverable|totalrecoverable|reactive|value|result|conc"
    r"|concentration|mean|average|avg|mostprobablenumber|standardconditions|(normalizedto|at)?25(degreescelsius|c)"
    r"|.*(testmethod|dstm)|ρ|总量|浓度|含量|数值|值|(监测|检测|测定|实测|测量|平均|日均|月均|均)(值|结果|浓度)|使用.*|.+法"
)
_FILTERED = re.compile(r"filtered.*|dissolved|溶解态|可溶性")
_LONGEST_HEADER = 200


@dataclass(frozen=True)
class Header:
    """What a header says. With an indicator but no `conversion`, its unit or basis cannot be converted."""

    indicator: Indicator | None = None
    unit: str = ""
    basis: str = ""
    conversion: Conversion | None = None
    bare: bool = False  # it names no basis, where more than one is in use
    resembles: Indicator | None = None  # it starts as this indicator's name, but says more


@cache
def _spellings() -> dict[str, Indicator]:
    return {
        squash(name): indicator
        for indicator in indicators().values()
        for name in (indicator.key, indicator.en, indicator.zh, *indicator.spellings, *indicator.bare)
    }


@lru_cache(maxsize=4096)
def parse_header(text: str, mapped_to: str | None = None) -> Header:
    """Understand a header. With `mapped_to`, the user has named its indicator, and only the unit is read.

    >>> header = parse_header("Nitrate as NO3 (µg/L)")
    >>> header.indicator.key, round(header.conversion.factor, 7)
    ('no3n', 0.0002259)
    """
    if len(text) > _LONGEST_HEADER:
        return Header()
    text = plain(text).translate(str.maketrans("[]【】{}〔〕、;", "()()()(),,"))
    basis = ""
    if found := _BASIS.search(text):
        basis, text = next(filter(None, found.groups())), text[: found.start()] + text[found.end() :]
    pieces = [
        piece.strip(" /") if index == 0 else piece.strip() for index, piece in enumerate(re.split(r"[(),]", text))
    ]
    pieces = [piece for piece in pieces if squash(piece)]
    units = [piece for piece in pieces[1:] if looks_like_unit(piece)]
    names = pieces[:1] + [piece for piece in pieces[1:] if piece not in units]
    indicator = _named(names)
    if indicator is None and names and not units:
        indicator, names, units = _with_trailing_unit(names)
    unit = units[-1] if units else ""
    if mapped_to:
        indicator = indicators()[mapped_to]
    if indicator is None:
        return Header(unit=unit, resembles=_named(names[:1]))
    for other in indicators().values():
        if other.same_name_as == indicator.key and not mapped_to and conversion(unit, other.unit):
            indicator = other
    bare = not basis and squash("".join(names)) in map(squash, indicator.bare)
    header = Header(indicator, unit, basis, bare=bare)
    if len({parse_unit(text) for text in units} - {None}) > 1 and indicator.key != "conductivity":
        return header
    return replace(header, conversion=_conversion(indicator, unit, basis))


def _named(pieces: list[str]) -> Indicator | None:
    """Match the leading pieces to a spelling, provided that the rest add nothing."""
    names = [squash(piece) for piece in pieces]
    if names[:1] == ["ρ"]:
        names = names[1:]
    if pieces == ["t"]:  # time, more often than temperature
        return None
    for count in range(len(names), 0, -1):
        indicator = _spelled("".join(names[:count]))
        if indicator and all(_adds_nothing(name, indicator) for name in names[count:]):
            return indicator
    # A bracket in the middle may only restate the name, as in "Dissolved oxygen (DO) saturation".
    if len(names) > 2 and (first := _spelled(names[0])) and first is _spelled(names[1]):
        return _named([pieces[0], *pieces[2:]])
    return None


def _spelled(name: str) -> Indicator | None:
    spellings = _spellings()
    if name in spellings:
        return spellings[name]
    if name.startswith("total") and len(name) > len("total") + 2:
        return _spelled(name.removeprefix("total"))
    for cut in range(len(name) - 1, 1, -1):  # a name said twice, as in "氨氮 NH3-N", or with a harmless word
        if (first := spellings.get(name[:cut])) and len(name) - cut > 1 and _adds_nothing(name[cut:], first):
            return first
    return None


def _adds_nothing(name: str, indicator: Indicator) -> bool:
    other = _spellings().get(name) or _spellings().get(name.removesuffix("法"))
    if other is not None and other is not indicator and name not in map(squash, indicator.basis):
        return False
    if _FILTERED.fullmatch(name):
        return not indicator.whole_sample
    if "锰" in name and indicator.key == "cod":
        return False
    return other is indicator or name in ("n", "p") or bool(_HARMLESS.fullmatch(name))


def _with_trailing_unit(names: list[str]) -> tuple[Indicator | None, list[str], list[str]]:
    """Split "DO mg/L", "氨氮mg/L" or "temp_f"."""
    *leading, last = names
    unknown: tuple[Indicator | None, list[str], list[str]] = (None, names, [])
    for cut in range(2 if last[0].isascii() else 1, len(last)):
        name, unit = last[:cut], last[cut:].strip(" _/")
        parted = not (last[cut - 1].isascii() and last[cut - 1].isalnum() and last[cut].isalnum())
        if (parted and looks_like_unit(unit)) or (len(unit) > 2 and parse_unit(unit)):
            if indicator := _named([*leading, name]):
                return indicator, [*leading, name], [unit]
            if last[cut - 1] == " " and " " not in unit:
                unknown = (None, names, [unit])
    return unknown


def _conversion(indicator: Indicator, unit: str, basis: str) -> Conversion | None:
    by_unit = conversion(unit, indicator.unit) if unit and not indicator.is_text else Conversion()
    factors = {squash(name): factor for name, factor in indicator.basis.items()}
    by_basis = factors.get(squash(basis)) if basis and factors else 1
    return None if by_unit is None or by_basis is None else Conversion(by_unit.factor * by_basis, by_unit.offset)
