"""Modbus TCP. Every tag is 32 bits in two holding registers."""

import logging
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path

from pymodbus.client import AsyncModbusTcpClient

from clearwell.dosing.live.config import CHECK_VALUE, Config, Modbus
from clearwell.dosing.live.links import LinkError
from clearwell.dosing.signals import Signal

_MOST_REGISTERS = 120  # in one request


def to_words(value: float, is_float: bool, order: str) -> list[int]:
    words = list(struct.unpack(">HH", struct.pack(">f", value) if is_float else struct.pack(">I", int(value))))
    return words if order == "big" else words[::-1]


def from_words(words: Sequence[int], is_float: bool, order: str) -> float:
    return struct.unpack(">f" if is_float else ">I", struct.pack(">HH", *(words if order == "big" else words[::-1])))[0]


class Connection:
    def __init__(self, config: Config, _folder: Path) -> None:
        assert isinstance(config.link, Modbus)
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # a lost link is one alarm, not a line a cycle
        self._link, self._tags, self._signals = config.link, config.tags, config.signals
        # The library's default retries would block for longer than a cycle.
        self._client = AsyncModbusTcpClient(
            self._link.host, port=self._link.port, timeout=self._link.timeout, retries=0, reconnect_delay=0
        )
        self._spans: list[list[int]] = []  # only mapped registers are read, since a PLC may refuse the others
        for at in sorted(tag.at for tag in self._tags.values()):
            if self._spans and sum(self._spans[-1]) == at and self._spans[-1][1] < _MOST_REGISTERS:
                self._spans[-1][1] += 2
            else:
                self._spans.append([at, 2])

    async def open(self) -> None:
        if not await self._client.connect():
            raise LinkError("unreachable")

    async def read(self) -> dict[str, Signal]:
        registers: dict[int, int] = {}
        for first, count in self._spans:
            reply = await self._client.read_holding_registers(first, count=count, device_id=self._link.unit)
            if reply.isError():  # errors are returned, not raised
                raise LinkError("refused")
            registers.update(enumerate(reply.registers, first))
        words = {name: [registers[tag.at], registers[tag.at + 1]] for name, tag in self._tags.items()}
        values = {
            name: from_words(words[name], tag.is_float, self._link.word_order) for name, tag in self._tags.items()
        }
        if values["plc:check"] != CHECK_VALUE:
            is_swapped = from_words(words["plc:check"][::-1], True, self._link.word_order) == CHECK_VALUE
            raise LinkError("word_order" if is_swapped else "check")
        good = {
            name: bool(int(values["plc:status"]) >> (signal.bit or 0) & 1) for name, signal in self._signals.items()
        }
        return {name: Signal(value, good.get(name, True)) for name, value in values.items()}

    async def write(self, values: Mapping[str, float]) -> None:
        tags = sorted((self._tags[name], value) for name, value in values.items())
        words = [word for tag, value in tags for word in to_words(value, tag.is_float, self._link.word_order)]
        if (await self._client.write_registers(tags[0][0].at, words, device_id=self._link.unit)).isError():
            raise LinkError("write")

    async def close(self) -> None:
        self._client.close()
