"""The plant file as a whole: its tags, and the checks that it passes before anything connects."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, ValidationError

from clearwell.dosing.live.addresses import check_dose_tag, check_nodes, check_registers
from clearwell.dosing.live.mistakes import keys_with_escapes, read_toml, settings_mistakes
from clearwell.dosing.live.settings import DoseTag, Handshake, Loop, Modbus, Name, OpcUa, SignalTag
from clearwell.dosing.live.tags import Tag
from clearwell.dosing.model import DoseModel
from clearwell.dosing.records import flow_factor
from clearwell.errors import InputError
from clearwell.learning.stored import Stored
from clearwell.messages import _, listed
from clearwell.water.indicators import indicators
from clearwell.water.units import Conversion, conversion

CHECK_VALUE = 1234.5  # its four bytes differ, so any wrong order shows


class Config(Stored):
    name: str
    log: str = "dosing.sqlite"
    period: Annotated[float, Field(ge=0.1, le=15)] = 10  # seconds; the PLC waits 30 for a heartbeat
    expiry: Annotated[int, Field(ge=1, le=30)] = 5  # seconds on the PLC's clock
    allow_auto: Annotated[bool, Field(strict=True)] = False
    start_mode: Literal["shadow", "advisory"] = "shadow"
    simulated: bool = False
    link: Modbus | OpcUa = Field(discriminator="protocol")
    plc: Handshake | None = None
    signals: dict[Name, SignalTag]
    loops: Annotated[dict[Name, Loop], Field(min_length=1)]

    @property
    def missing_handshake(self) -> list[str]:
        """The keys that the file would need before anything could be written to the PLC."""
        missing = []
        if self.plc is None:
            missing.append("[plc]")
        elif isinstance(self.link, Modbus):  # which carries no quality of its own
            missing += [f"plc.{key}" for key in ("check", "status") if getattr(self.plc, key) is None]
        for name, loop in self.loops.items():
            missing += [
                f"loops.{name}.{key}" for key in ("applied", "dose", "mode") if getattr(loop, key) in (None, "")
            ]
        return missing

    @property
    def can_command(self) -> bool:
        """Whether the handshake is there. Without it, only shadow is possible."""
        return not self.missing_handshake

    @property
    def tags(self) -> dict[str, Tag]:
        """A signal goes by its own name. Only the handshake's tags have a colon in theirs."""
        signals = {name: signal.tag(name) for name, signal in self.signals.items()}
        if self.plc is None or not self.can_command:
            return signals
        tags = {}
        for name, at in self.plc:
            if at is None:
                continue
            if name == "check":
                tags["plc:check"] = Tag("plc.check", at, "check", storage="float32")
            else:
                is_ours = name in ("sequence", "heartbeat", "expires")
                tags[f"plc:{name}"] = Tag(f"plc.{name}", at, "counter", is_ours)
        for name, loop in self.loops.items():
            assert loop.dose is not None
            tags[f"dose:{name}"] = loop.dose.tag(name)
            tags[f"mode:{name}"] = Tag(f"loops.{name}.mode", loop.mode, "mode", is_ours=True)
        return tags | signals

    @property
    def endpoint(self) -> str:
        return self.link.endpoint


_SECTIONS: dict[str, type[Stored]] = {
    "": Config,
    "modbus": Modbus,
    "opcua": OpcUa,
    "plc": Handshake,
    "signals": SignalTag,
    "loops": Loop,
    "dose": DoseTag,
}


class Setup(NamedTuple):
    """A plant file that has been checked, with its models. Paths in it are relative to `folder`."""

    config: Config
    models: dict[str, DoseModel]
    folder: Path

    @classmethod
    def load(cls, path: Path) -> Self:
        config = read_config(path)
        models = {name: DoseModel.load(path.parent / loop.model) for name, loop in config.loops.items()}
        try:
            _check_handshake(config)
            if isinstance(config.link, Modbus):
                _check_modbus(config, config.link)
            else:
                _check_opcua(config, config.link, path.parent)
            for name in config.loops:
                _check_loop(config, name, models[name])
            conversions(config, models)
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
        return cls(config, models, path.parent)


def read_config(path: Path) -> Config:
    settings = read_toml(path)
    if key := next(keys_with_escapes(settings), None):
        raise InputError(f"{path.name}: {key}: " + _("Write a path with / in place of each backslash."))
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        keys = {name: list(section.model_fields) for name, section in _SECTIONS.items()}
        raise InputError(f"{path.name}: {settings_mistakes(error, keys)}") from None


def _check_handshake(config: Config) -> None:
    """The handshake is whole or absent. Half of one is a mistake that would otherwise show only on the day of auto."""
    unmarked = [name for name, signal in config.signals.items() if signal.bit is None]
    if config.can_command:
        if isinstance(config.link, Modbus) and unmarked:
            raise InputError(
                _("With [plc], Modbus needs a bit for every signal. These have none: {names}.", names=listed(unmarked))
            )
        return
    missing = listed(config.missing_handshake)
    if config.allow_auto or config.start_mode != "shadow":
        raise InputError(
            _(
                "{key} needs the handshake with the PLC, which lacks: {missing}. For shadow alone, delete {key}.",
                key="allow_auto" if config.allow_auto else "start_mode",
                missing=missing,
            )
        )
    has_commands = any(loop.dose is not None or loop.mode is not None for loop in config.loops.values())
    if config.plc or has_commands or len(unmarked) < len(config.signals):
        raise InputError(
            _(
                "The handshake with the PLC lacks: {missing}. For shadow alone, delete [plc] and every dose, mode "
                "and bit.",
                missing=missing,
            )
        )


def _check_modbus(config: Config, link: Modbus) -> None:
    if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F]*(:[0-9a-fA-F]*){2,}", link.host):
        raise InputError(_('link.host must be like "192.0.2.10", with half-width points. The port goes in link.port.'))
    if {"byte_order", "word_order"} <= link.model_fields_set:
        raise InputError(_("link.byte_order takes the place of link.word_order. Delete word_order."))
    check_registers(config.tags.values())


def _check_opcua(config: Config, link: OpcUa, folder: Path) -> None:
    if not link.has_sound_url:
        raise InputError(_("link.url must be like opc.tcp://host:4840, with no name or password in it."))
    check_nodes(config.tags.values())
    values: dict[str, SignalTag | DoseTag] = {f"signals.{name}": signal for name, signal in config.signals.items()}
    values |= {f"loops.{name}.dose": loop.dose for name, loop in config.loops.items() if loop.dose}
    for key, value in values.items():
        if value.model_fields_set & {"type", "table"}:
            raise InputError(_("{key}: type and table are for Modbus. An OPC UA server says the type itself.", key=key))
    if link.username and not os.environ.get(link.password_env):
        raise InputError(_("link.password_env must name an environment variable that holds the password."))
    if link.security == "none":
        if link.policy:
            raise InputError(_('link.policy cannot go with security = "none".'))
        return
    from clearwell.dosing.live.certificates import load_credentials  # needs the extra "plant"

    load_credentials(folder / link.certificate, folder / link.private_key, folder / link.server_certificate)


def _check_loop(config: Config, name: str, model: DoseModel) -> None:
    loop = config.loops[name]
    for signal in (loop.outlet, loop.applied, loop.flow):
        if signal and signal not in config.signals:
            raise InputError(_("The loop {loop} needs [signals.{signal}].", loop=name, signal=signal))
    for item in model.inputs:
        if loop.source_of(item.name) not in config.signals:
            raise InputError(
                _(
                    "The model of {loop} needs [signals.{signal}]. If the PLC has no such signal, fit the model "
                    "again, with only the inputs that the PLC has.",
                    loop=name,
                    signal=item.name,
                )
            )
    try:
        loop.controller(model)
    except InputError as error:
        raise InputError(f"loops.{name}: {error}") from None
    if loop.dose:
        check_dose_tag(loop.dose.tag(name), loop.limits)


def conversions(config: Config, models: dict[str, DoseModel]) -> dict[str, Conversion]:
    """How to turn each signal into the unit that its loop works in."""
    found = dict.fromkeys(config.signals, Conversion())
    for name, loop in config.loops.items():
        model = models[name]
        needs = {loop.outlet: "NTU" if model.chemical == "coagulant" else "mg/L"}
        if loop.applied:
            needs[loop.applied] = "mg/L"
        needs |= {loop.source_of(item.name): item.unit for item in model.inputs}
        for signal, unit in needs.items():
            wanted = indicators()[signal].unit if signal in indicators() else unit
            found[signal] = _conversion(signal, config.signals[signal].unit, wanted)
    return found


def _conversion(signal: str, given: str, wanted: str) -> Conversion:
    if wanted == "m³/h" and (factor := flow_factor(given)):
        return Conversion(factor)
    if wanted in (given, ""):
        return Conversion()
    change = conversion(given, wanted)
    if change is None:
        place = f"signals.{signal}"
        raise InputError(_("{place}: {unit} cannot be converted to {wanted}.", place=place, unit=given, wanted=wanted))
    return change
