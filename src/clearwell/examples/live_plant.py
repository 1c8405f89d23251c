"""`clearwell dose run --demo`: the service against the simulated plant, over a real connection, in accelerated time."""

import json
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from clearwell.dosing.live.config import Setup
from clearwell.dosing.live.service import Service
from clearwell.dosing.simulation.comparing import dose_models
from clearwell.dosing.simulation.plant import Plant
from clearwell.dosing.simulation.plc import SIGNALS, Plc
from clearwell.dosing.simulation.servers import HOST, SERVERS, make_certificates
from clearwell.dosing.simulation.water import simulated_records
from clearwell.messages import _

_REGISTERS = [
    *("check", "clock", "status", "accepted", *SIGNALS),
    *("sequence", "heartbeat", "expires", "alum_dose", "alum_mode", "ozone_dose", "ozone_mode"),
]
_WATCHED_PACE = 0.5  # seconds for each cycle of ten, when a person is watching


def plant_file(protocol: str, port: int) -> str:
    """The simulated plant's file, which also serves as a template."""

    def at(name: str) -> str:
        return str(2 * _REGISTERS.index(name)) if protocol == "modbus" else f'"ns=2;s={name}"'

    lines = ['name = "Demo plant"', "simulated = true", "allow_auto = true", "", "[link]", f'protocol = "{protocol}"']
    if protocol == "modbus":
        lines += [
            f'host = "{HOST}"',
            f"port = {port}",
            'word_order = "big"',
            "",
            "[plc]",
            f"check = {at('check')}",
            f"status = {at('status')}",
        ]
    else:
        lines += [f'url = "opc.tcp://{HOST}:{port}"', 'certificate = "client.der"', 'private_key = "client-key.pem"']
        lines += ['server_certificate = "server.der"', "", "[plc]"]
    lines += [f"{name} = {at(name)}" for name in ("clock", "accepted", "sequence", "heartbeat", "expires")] + [
        "",
        "[signals]",
    ]
    for bit, (name, unit) in enumerate(SIGNALS.items()):
        status = f", bit = {bit}" if protocol == "modbus" else ""
        lines.append(f'{name} = {{ at = {at(name)}, unit = "{unit}"{status} }}')
    for loop, outlet, flow in (("alum", "settled", "flow"), ("ozone", "residual", "contactor_flow")):
        settings = {
            name: f"{value}s" if isinstance(value, int) and name != "setpoint" else value
            for name, value in Plant().loop_settings(loop).items()
        }
        settings = {"model": f"{loop}.json", **settings, "outlet": outlet, "applied": f"{loop}_applied", "flow": flow}
        lines += ["", f"[loops.{loop}]", *(f"{name} = {json.dumps(value)}" for name, value in settings.items())]
        lines += [f"dose = {at(f'{loop}_dose')}", f"mode = {at(f'{loop}_mode')}"]
    return "\n".join(lines) + "\n"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


async def write_plant(folder: Path, protocol: str, port: int) -> Setup:
    if not (folder / "alum.json").exists():
        for loop, model in dose_models(simulated_records(Plant()), seed=0).items():
            model.save(folder / f"{loop}.json")
    if protocol == "opcua":
        await make_certificates(folder)
    (folder / "plant.toml").write_text(plant_file(protocol, port), encoding="utf-8")
    return Setup.load(folder / "plant.toml")


class DemoPlant:
    """A simulated PLC and its server. Time passes only in `advance`."""

    def __init__(self, setup: Setup, port: int) -> None:
        self.setup, self.plc, self._began = setup, Plc(Plant()), round(time.time())
        self.server = SERVERS[setup.config.link.protocol](self.plc, setup.config, setup.folder, port)

    def clock(self) -> float:
        return self._began + self.plc.tags["plc:clock"]

    async def advance(self) -> None:
        self.plc.scan()
        await self.server.publish()


@asynccontextmanager
async def demo_plant(protocol: str) -> AsyncIterator[DemoPlant]:
    with tempfile.TemporaryDirectory() as folder:
        plant = DemoPlant(await write_plant(Path(folder), protocol, port := free_port()), port)
        await plant.server.start()
        try:
            yield plant
        finally:
            await plant.server.stop()


async def run_demo(protocol: str, cycles: int | None, log: Path, say: Callable[[str], Any]) -> None:
    """Start in shadow. A run of so many `cycles` goes flat out, and its script switches to auto after a minute."""
    async with demo_plant(protocol) as plant, Service(plant.setup, log, plant.clock, say) as service:
        say(
            _(
                "The plant is simulated. It is served over {protocol} on loopback, and logged to {log}.",
                protocol={"modbus": "Modbus", "opcua": "OPC UA"}[protocol],
                log=log,
            )
        )

        async def between() -> None:
            if cycles and service.cycles == 6:
                for loop in plant.setup.config.loops:
                    service.request({"by": "demo script", "action": "mode", "subject": loop, "value": "auto"})
            await plant.advance()

        await service.run(cycles, 0 if cycles else _WATCHED_PACE, between)
