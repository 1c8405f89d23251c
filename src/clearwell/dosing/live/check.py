"""`clearwell dose check`: read every tag of a plant file, and say what is wrong. It writes nothing, anywhere."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import isfinite, nan
from typing import Any

import pandas as pd

from clearwell.dosing.decision import FAR, Decision
from clearwell.dosing.live.addresses import manual_number_hint
from clearwell.dosing.live.byte_order import makes_sense
from clearwell.dosing.live.config import Config, Setup, conversions
from clearwell.dosing.live.description import describe
from clearwell.dosing.live.link_faults import explained
from clearwell.dosing.live.links import Link, LinkError
from clearwell.dosing.live.names import Names
from clearwell.dosing.live.settings import Modbus
from clearwell.dosing.live.tags import Reading, Tag
from clearwell.listings import Heading, Listing, number_text
from clearwell.messages import _, listed, ngettext
from clearwell.results import Result

_CLOCK_PATIENCE, _CLOCK_POLL = 3, 0.25  # seconds
_LONGEST_TICK = 60  # a clock in milliseconds moves by 250 between two polls


@dataclass(repr=False)
class PlantCheck(Result):
    """`readings` is empty if the PLC could not be asked, and `failure` says why."""

    kind = "drawn"

    config: Config
    names: Names
    readings: dict[str, Reading]
    advice: list[str]
    failure: LinkError | None = None
    obstacles: list[str] = field(default_factory=list)  # to dosing by tags that are all sound

    @property
    def flawed(self) -> dict[str, Reading]:
        return {name: reading for name, reading in self.readings.items() if reading.flaw}

    @property
    def is_well(self) -> bool:
        return self.failure is None and not self.flawed and not self.obstacles

    @property
    def facts(self) -> Mapping[str, Any]:
        return {"is_well": self.is_well, "failure": self.failure.cause if self.failure else ""}

    @property
    def notes(self) -> list[str]:
        return []

    @property
    def headline(self) -> str:
        name = self.config.name
        if self.config.simulated:
            name = _("{name} (simulated)", name=name)
        if self.failure:
            return _("{name}: no tag could be read. Nothing was written.", name=name)
        if self.flawed:
            return ngettext(
                "{name}: {n} of {total} tags has a problem. Nothing was written.",
                "{name}: {n} of {total} tags have a problem. Nothing was written.",
                len(self.flawed),
                name=name,
                total=len(self.readings),
            )
        if self.obstacles:
            return _("{name}: every tag was read, but see the problem below. Nothing was written.", name=name)
        return _(
            "{name}: all {n} tags were read, with no problem. Nothing was written.", name=name, n=len(self.readings)
        )

    @property
    def table(self) -> pd.DataFrame:
        rows, tags = [], self.config.tags
        for name, reading in self.readings.items():
            unit = "mg/L" if tags[name].role == "dose" else ""
            if name in self.config.signals:
                unit = self.config.signals[name].unit
            place = {"tag": tags[name].key, "address": tags[name].address}
            rows.append(place | {"value": reading.value, "unit": unit, "problem": reading.flaw})
        return pd.DataFrame(rows, columns=["tag", "address", "value", "unit", "problem"])

    @property
    def listings(self) -> list[Listing]:
        table = self._read_so
        table["problem"] = [_problem_text(reading) for reading in self.readings.values()]
        table.insert(0, "signal", [self.names.signal(name) if ":" not in name else "" for name in self.readings])
        return [Listing(_("Tags"), table, self._headings)]

    @property
    def on_screen(self) -> Listing:
        """A problem has a number here, and its words under the table."""
        table, headings = self._read_so, self._headings
        marks = {flaw: f"[{number}]" for number, flaw in enumerate(self._flaws, start=1)}
        table["problem"] = [_problem_mark(reading, marks) for reading in self.readings.values()]
        # Titled columns, since a terminal in English would show keys, and one title is the setting to copy.
        return Listing(_("Tags"), table.rename(columns=lambda name: headings[name].text), {})

    @property
    def _read_so(self) -> pd.DataFrame:
        tags, readings = self.config.tags, self.readings
        table = self.table.drop(columns="problem")
        table["address"] = [_address_text(tags[name]) for name in readings]
        table["value"] = [_value_text(reading.value) for reading in readings.values()]
        if self._better_order:
            table.insert(3, "reordered", [_value_text(reading.reordered) for reading in readings.values()])
        return table

    @property
    def _headings(self) -> dict[str, Heading]:
        return {
            "signal": Heading(_("Signal")),
            "tag": Heading(_("Tag")),
            "address": Heading(_("Address")),
            "value": Heading(_("Value")),
            "reordered": Heading(_("With {setting}", setting=self._better_order)),
            "unit": Heading(_("Unit")),
            "problem": Heading(_("Problem")),
        }

    @property
    def _better_order(self) -> str:
        """The setting with which the values would make sense, if the byte order is wrong."""
        return next((reading.evidence for reading in self.readings.values() if reading.flaw == "word_order"), "")

    @property
    def _flaws(self) -> list[str]:
        return list(dict.fromkeys(reading.flaw for reading in self.flawed.values()))

    @property
    def remarks(self) -> list[str]:
        if self.failure:
            return list(explained(self.failure.cause, self.failure.detail))
        texts = [f"[{number}] {' '.join(explained(flaw))}" for number, flaw in enumerate(self._flaws, start=1)]
        if isinstance(self.config.link, Modbus):
            tags = self.config.tags
            texts += [f"{tags[name].key}: {hint}" for name in self.flawed if (hint := manual_number_hint(tags[name]))]
        texts += self.obstacles + self.advice
        if not self.config.can_command:
            texts.append(_("This file has no handshake, so it allows shadow only."))
        texts.append(_("Compare each value with the instrument's own display: a wrong address can give a likely one."))
        return texts


def _value_text(value: float) -> str:
    """Nonsense must look like nonsense, so a tiny value is not rounded to 0."""
    if not isfinite(value):
        return ""
    return f"{value:.0f}" if float(value).is_integer() and abs(value) < 1e10 else f"{value:.6g}"


def _address_text(tag: Tag) -> str:
    return _("input {at}", at=tag.at) if tag.table == "input" else tag.address


def _problem_text(reading: Reading) -> str:
    if not reading.flaw:
        return ""
    return " ".join(explained(reading.flaw, reading.evidence))


def _problem_mark(reading: Reading, marks: Mapping[str, str]) -> str:
    if not reading.flaw:
        return ""
    if reading.flaw == "word_order":  # its evidence heads a column
        return marks[reading.flaw]
    return f"{marks[reading.flaw]} {reading.evidence}".strip()


async def check(setup: Setup) -> PlantCheck:
    """It takes no lock and opens no log, so it can run beside the service."""
    link = Link(setup.config, setup.folder)
    try:
        readings = await link.survey()
        if "plc:clock" in readings and not readings["plc:clock"].flaw:
            readings["plc:clock"] = await _watched_clock(link, readings["plc:clock"])
    except LinkError as error:
        return PlantCheck(setup.config, _names(setup), {}, [], error)
    finally:
        await link.close()
    return _judged(setup, readings)


def _names(setup: Setup) -> Names:
    return Names(describe(setup.config, setup.models))


def _judged(setup: Setup, readings: dict[str, Reading]) -> PlantCheck:
    """Add the flaws that only a signal's unit or its controller shows, and what each model makes of the water."""
    for name, tag in setup.config.signals.items():  # the service would take the PLC's word that it is good
        if not readings[name].flaw and not makes_sense(name, tag.unit, readings[name].value):
            readings[name] = readings[name]._replace(flaw="nonsense")
    values = {}
    for name, change in conversions(setup.config, setup.models).items():
        values[name] = nan if readings[name].flaw else readings[name].value * change.factor + change.offset
    advice, obstacles = list[str](), list[str]()
    if not (folder := (setup.folder / setup.config.log).parent).is_dir():
        obstacles.append(_("The log's folder, {folder}, does not exist.", folder=folder))
    for name, loop in setup.config.loops.items():
        sources = {item.name: loop.source_of(item.name) for item in setup.models[name].inputs}
        raw = {item: values[signal] for item, signal in sources.items() if item != "flow"}
        flow = values.get(loop.source_of("flow"))
        decision = loop.controller(setup.models[name]).step(0, raw, values[loop.outlet], flow, advising=True)
        sources |= {"outlet": loop.outlet, "flow": loop.source_of("flow")}
        refused = [sources[item] for item in decision.faults if item in sources]
        if loop.applied and not values[loop.applied] >= 0:
            refused.append(loop.applied)
        for signal in refused:
            readings[signal] = readings[signal]._replace(flaw=readings[signal].flaw or "out_of_range")
        if not refused:
            advice += _advice(setup, name, decision, values)
            obstacles += _obstacles(setup, name, decision)
    return PlantCheck(setup.config, _names(setup), readings, advice, obstacles=obstacles)


def _obstacles(setup: Setup, name: str, decision: Decision) -> Iterator[str]:
    loop = setup.config.loops[name]
    title, (low, high) = _names(setup).loop(name), loop.limits
    if decision.needed > high or decision.needed < low / FAR:  # clear water often needs less than the least dose
        yield _(
            "{loop}: the model's {dose} mg/L is outside the limits, {low:g} to {high:g}. Check them, and each "
            "raw-water tag's type and unit.",
            loop=title,
            dose=number_text(decision.needed),
            low=low,
            high=high,
        )


async def _watched_clock(link: Link, first: Reading) -> Reading:
    """Commands expire by this clock, so it must move, and in seconds."""
    began = time.monotonic()
    while time.monotonic() - began < _CLOCK_PATIENCE:
        await asyncio.sleep(_CLOCK_POLL)
        later = (await link.survey())["plc:clock"]
        if later.flaw:
            return later
        if later.value != first.value:
            tick = later.value - first.value
            if 0 < tick <= _LONGEST_TICK:
                return later
            return later._replace(flaw="clock_rate", evidence=f"{tick:+g}")
    return first._replace(flaw="stale")


def _advice(setup: Setup, name: str, decision: Decision, values: Mapping[str, float]) -> Iterator[str]:
    loop, model = setup.config.loops[name], setup.models[name]
    names = _names(setup)
    title, dose = names.loop(name), number_text(decision.needed)
    if "stopped" in decision.limits:
        yield _("{loop}: no water flows, so the model cannot be compared with the dose in use.", loop=title)
        return
    if not loop.applied:
        yield _("{loop}: the model gives {dose} mg/L. Compare that with the dose in use.", loop=title, dose=dose)
        yield model.basis_text
    elif decision.is_far_from(values[loop.applied]):
        yield _(
            "{loop}: the model gives {dose} mg/L, far from the {applied} mg/L in use. Check that both are of the same "
            "thing, and do a jar test.",
            loop=title,
            dose=dose,
            applied=number_text(values[loop.applied]),
        )
        yield model.basis_text
    else:
        applied = number_text(values[loop.applied])
        yield _("{loop}: the model gives {dose} mg/L, and {applied} is in use.", loop=title, dose=dose, applied=applied)
    unseen = []
    for item in model.inputs:
        signal = loop.source_of(item.name)
        if item.range and not item.range[0] <= values[signal] <= item.range[1]:
            unseen.append(names.signal(signal))
    if unseen:
        yield _("{loop}: the model has learnt from no such value of {names}.", loop=title, names=listed(unseen))
