"""The indicators of `data/indicators.toml`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import inf

from clearwell.messages import language
from clearwell.water.spelling import data_file

LOW_IS_BAD = ("do", "do_sat", "secchi")
# These have a floor and a ceiling. A limit under this value, which lies between the usual two, is the floor.
BAD_EITHER_WAY = {"ph": 7.0, "free_chlorine": 1.2, "total_chlorine": 1.5, "clo2": 0.4, "ozone": 0.15}


@dataclass(frozen=True)
class Indicator:
    """The fields are explained at the top of the data file."""

    key: str
    en: str
    zh: str
    unit: str
    range: Sequence[float] = (-inf, inf)
    spellings: Sequence[str] = ()
    bare: Sequence[str] = ()
    basis: Mapping[str, float] = field(default_factory=dict)
    whole_sample: bool = False
    usual_below: float = inf
    same_name_as: str | None = None
    methods: str = ""
    not_with: str = ""
    confused_with: str | None = None
    second_choice: str = ""
    hints: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.zh if language() == "zh" else self.en

    @property
    def is_text(self) -> bool:
        return self.unit == "text"

    @property
    def shown_unit(self) -> str:
        return "" if self.unit in ("pH", "ratio", "text") else self.unit


@cache
def indicators() -> dict[str, Indicator]:
    tables = data_file("clearwell.water", "indicators.toml")
    return {key: Indicator(key, **{"basis": {fields["en"]: 1}} | fields) for key, fields in tables.items()}
