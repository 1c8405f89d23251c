"""What each column is to the detector: a sensor to watch, context such as flow or rain, or neither."""

from collections.abc import Iterable
from typing import Self

from clearwell.detecting.state import Nature
from clearwell.errors import InputError
from clearwell.learning.stored import Stored
from clearwell.messages import _, listed
from clearwell.tables import Samples
from clearwell.tables.described import Column
from clearwell.tables.hints import header_hints
from clearwell.tables.identifiers import identifies
from clearwell.tables.selection import Names, as_names, numeric_column
from clearwell.water.headings import indicator_name
from clearwell.water.spelling import squash

_BY_INDICATOR = {
    "temp": Nature.TEMPERATURE,
    "ph": Nature.PH,
    "conductivity": Nature.CONDUCTIVITY,
    **dict.fromkeys(("do", "do_sat"), Nature.OXYGEN),
    **dict.fromkeys(("turbidity", "ss"), Nature.TURBIDITY),
    **dict.fromkeys(("free_chlorine", "total_chlorine", "clo2", "ozone"), Nature.DISINFECTANT),
    **dict.fromkeys(("secchi", "tds", "hardness", "ca", "mg", "na", "chloride", "sulfate"), Nature.OTHER),
}  # any other indicator is a pollutant
# The first that fits holds: a chlorine dose is no residual, and the chlorine at a pump house is no pump.
_BY_HINT = {
    "rain": Nature.RAIN,
    "not_water": None,
    "operation": Nature.FLOW,
    "disinfectant": Nature.DISINFECTANT,
    "turbidity": Nature.TURBIDITY,
    "quality_word": Nature.OTHER,
    "machine": Nature.FLOW,
}


class Channel(Stored):
    """A column that is watched, or kept as context."""

    name: str
    nature: Nature
    unit: str = ""
    stage: str = ""

    @property
    def is_context(self) -> bool:
        return self.nature >= Nature.FLOW

    @property
    def title(self) -> str:
        return indicator_name(self.name)


class Choice(Stored):
    """The columns that the user named. With no `sensors`, all that may tell of the water are watched."""

    sensors: tuple[str, ...] = ()
    context: tuple[str, ...] = ()

    def updated(self, samples: Samples, sensors: Names | None, context: Names | None) -> Self:
        """What is named now replaces what a saved model was told."""
        watched, kept = (
            tuple(numeric_column(samples, name).name for name in as_names(given)) for given in (sensors, context)
        )
        if both := set(watched) & set(kept):
            raise InputError(
                _("{names} cannot be in both `sensors` and `context`.", names=listed(map(indicator_name, both)))
            )
        return type(self)(
            sensors=watched or tuple(name for name in self.sensors if name not in kept),
            context=kept or tuple(name for name in self.context if name not in watched),
        )

    def keeps(self, channel: Channel) -> bool:
        if channel.is_context:
            return not _is_among(channel.name, self.sensors)
        return not _is_among(channel.name, self.context) and (not self.sensors or _is_among(channel.name, self.sensors))

    def channels(self, samples: Samples) -> list[Channel]:
        found = []
        for column in samples.columns:
            if column.name in samples.readings and (nature := self._nature(column, samples)) is not None:
                unit = column.indicator.shown_unit if column.indicator else column.unit
                found.append(Channel(name=column.name, nature=nature, unit=unit, stage=column.stage))
        return [channel for channel in found if self.keeps(channel)]

    def _nature(self, column: Column, samples: Samples) -> Nature | None:
        own = _own_nature(column)
        if _is_among(column.name, self.context):
            return Nature.RAIN if own == Nature.RAIN else Nature.FLOW
        if _is_among(column.name, self.sensors):
            return Nature.OTHER if own is None or own >= Nature.FLOW else own
        return None if column.role or identifies(column, samples.table[column.name]) else own


def _is_among(name: str, names: Iterable[str]) -> bool:
    return squash(name) in map(squash, names)


def _own_nature(column: Column) -> Nature | None:
    if column.holds:
        return _BY_INDICATOR.get(column.holds, Nature.POLLUTANT)
    for hint, nature in _BY_HINT.items():
        if header_hints(hint, column.description or column.header):
            return nature
    return Nature.OTHER
