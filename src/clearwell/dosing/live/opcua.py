"""OPC UA, signed and encrypted with a pinned server certificate unless the plant file says otherwise."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asyncua import Client, ua
from asyncua.crypto import uacrypto
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256
from cryptography import x509

from clearwell.dosing.live.config import Config, OpcUa
from clearwell.dosing.live.links import LinkError
from clearwell.dosing.signals import Signal, as_number


class Connection:
    def __init__(self, config: Config, folder: Path) -> None:
        assert isinstance(config.link, OpcUa)
        logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # a lost link is one alarm, not a line a cycle
        self._link, self._folder = config.link, folder
        self._client: Any = Client(self._link.url, timeout=self._link.timeout, watchdog_intervall=3600)
        self._client.session_timeout = 60_000  # a PLC has few sessions, so one that was cut off must not linger
        self._nodes = {name: self._client.get_node(tag.at) for name, tag in config.tags.items()}
        self._tags = config.tags
        self._types: dict[str, Any] = {}
        # A server stamps a value when it changes, so age means something only for signals that always flicker.
        self._aged = {"turbidity", *(loop.outlet for loop in config.loops.values())}

    async def open(self) -> None:
        link, client = self._link, self._client
        if link.security != "none":
            ours, key, theirs = (
                str(self._folder / name) for name in (link.certificate, link.private_key, link.server_certificate)
            )
            try:
                names = (await uacrypto.load_certificate(ours)).extensions.get_extension_for_class(
                    x509.SubjectAlternativeName
                )
                client.application_uri = names.value.get_values_for_type(x509.UniformResourceIdentifier)[0]
                # Left to itself, the library would trust whatever certificate the server shows.
                await client.set_security(SecurityPolicyBasic256Sha256, ours, key, server_certificate=theirs)
            except (ValueError, TypeError, IndexError, OSError, x509.ExtensionNotFound):
                raise LinkError("security") from None
        if link.username:
            client.set_user(link.username)
            client.set_password(os.environ[link.password_env])
        await client.connect_socket()
        client.disconnect_socket()
        try:
            await client.connect()
        except Exception:  # the server is there, so it is the handshake that failed
            raise LinkError("security") from None

    async def read(self) -> dict[str, Signal]:
        # `read_values` would drop the status, and an Uncertain value would look good.
        results = dict(zip(self._nodes, await self._client.read_attributes(self._nodes.values()), strict=True))
        if any(
            result.StatusCode.value == ua.StatusCodes.BadNodeIdUnknown
            or (":" in name and not result.StatusCode.is_good())
            for name, result in results.items()
        ):
            raise LinkError("refused")
        self._types = {name: result.Value.VariantType for name, result in results.items() if self._tags[name].is_ours}
        now = results["plc:clock"].SourceTimestamp  # the PLC's own time, so our clock's error does not count
        return {
            name: Signal(
                as_number(result.Value and result.Value.Value),
                result.StatusCode.is_good(),
                max((now - result.SourceTimestamp).total_seconds(), 0)
                if name in self._aged and now and result.SourceTimestamp
                else 0,
            )
            for name, result in results.items()
        }

    async def write(self, values: Mapping[str, float]) -> None:
        """The PLC acts when the sequence changes, so that goes last, in a call of its own."""
        for names in ([name for name in values if name != "plc:sequence"], ["plc:sequence"]):
            typed = [
                ua.Variant(values[name] if self._tags[name].is_float else int(values[name]), self._types[name])
                for name in names
            ]
            await self._client.write_values(
                [self._nodes[name] for name in names], [ua.DataValue(value) for value in typed]
            )

    async def close(self) -> None:
        try:
            await self._client.disconnect()
        finally:
            self._client.disconnect_socket()
