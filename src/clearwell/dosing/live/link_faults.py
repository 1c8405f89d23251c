"""Each fault of a link in words: what is wrong, and what to do."""

from clearwell.messages import _

Words = tuple[str, str]


def explained(cause: str, detail: str = "") -> Words:
    """The cause and the action of a `LinkError`, of this version or of an earlier one's log."""
    text, action = faults().get(cause) or faults()["unexpected"]
    if detail:
        text = _("{cause} [{detail}]", cause=text, detail=_detail_text(detail))
    return text, action


def _detail_text(detail: str) -> str:
    """The system's usual complaints in the reader's language. Tags, addresses and rarer ones stay as they are."""
    lost = ("ConnectionError", "ConnectionResetError", "ConnectionAbortedError", "BrokenPipeError")
    usual = {
        "TimeoutError": _("no answer in time"),
        "ConnectionRefusedError": _("the connection was refused"),
        **dict.fromkeys(lost, _("the connection was lost")),
    }
    return usual.get(detail.partition(":")[0], detail)


def faults() -> dict[str, Words]:
    return (
        _of_any_link()
        | _of_signals()
        | _of_modbus()
        | _of_modbus_exceptions()
        | _of_opcua_sessions()
        | _of_opcua_tags()
    )


def _of_any_link() -> dict[str, Words]:
    back_to_auto = _("The PLC keeps the last good dose. Check the network and the PLC, then switch back to auto.")
    return {
        "unreachable": (
            _("The PLC does not answer."),
            _("Check the cable, the PLC, and its address and port. A loop that left auto must be switched back."),
        ),
        "write": (_("A command was not confirmed in time."), back_to_auto),
        "stale": (
            _("The PLC's clock has stopped, so its values are stale."),
            _("Check that the PLC's program runs. A loop that left auto must be switched back."),
        ),
        "clock_rate": (_("The PLC's clock does not count seconds."), _("Have the PLC add 1 to it every second.")),
        "refused": (_("The PLC refused a register or tag."), _("Check the addresses in the plant file.")),
        "unexpected": (
            _("The link failed in a way that Clearwell does not know."),
            _("Run clearwell dose check. If the fault stays, report it with this text."),
        ),
    }


def _of_signals() -> dict[str, Words]:
    return {
        "bad_status": (_("The PLC marks this value as not good."), _("Check the instrument and its wiring.")),
        "bad_counts": (
            _("The count stands for a broken wire or a failed instrument."),
            _("Check the instrument and its wiring, and the tag's type and counts."),
        ),
        "out_of_range": (
            _("The controller would refuse this value as out of range."),
            _("Check the tag's address, unit and scale, and the instrument."),
        ),
        "nonsense": (
            _("No instrument gives such a value."),
            _("Check the tag's type, scale and table, and whether its address is off by one: addresses count from 0."),
        ),
    }


def _of_modbus() -> dict[str, Words]:
    return {
        "no_reply": (
            _("The PLC does not answer, though it takes the connection."),
            _("Check link.unit, and that the PLC has a Modbus connection free. For a slow one, raise link.timeout."),
        ),
        "word_order": (
            _("The byte or word order is wrong: the values make sense in another."),
            _(
                "Compare the values that clearwell dose check shows with the PLC's own, and set link.byte_order. "
                "Addresses that are off by one can look the same."
            ),
        ),
        "check": (
            _("The check value is wrong."),
            _("Check that the PLC's program runs, and whether the addresses are off by one: they count from 0."),
        ),
        "short_reply": (
            _("The PLC answered with another number of registers than was asked for."),
            _("Check the tag's type, and any gateway on the way."),
        ),
    }


def _of_modbus_exceptions() -> dict[str, Words]:
    """The exception codes of the Modbus application protocol."""
    return {
        "modbus_1": (
            _("The PLC does not allow this kind of request (Modbus exception 1)."),
            _('Check the tag\'s table, "holding" or "input". For a command, let the PLC accept function 16.'),
        ),
        "modbus_2": (
            _("The PLC has no such register (Modbus exception 2)."),
            _(
                "Addresses count from 0: a manual's 40001 is at = 0, and its 30001 is at = 0 with "
                'table = "input". Try one lower. A 32-bit value needs the next register too.'
            ),
        ),
        "modbus_3": (
            _("The PLC refused the request's length or value (Modbus exception 3)."),
            _("Check the tag's type, and for a command the PLC's limits on what may be written."),
        ),
        "modbus_4": (
            _("The PLC failed while it served the request (Modbus exception 4)."),
            _("Read the PLC's diagnostics, and check that its program runs."),
        ),
        "modbus_5": (
            _("The PLC took the request, but has not finished it (Modbus exception 5)."),
            _("Wait for its download or other long task to end."),
        ),
        "modbus_6": (
            _("The PLC is busy (Modbus exception 6)."),
            _("If it lasts, have fewer programs poll the PLC, or lengthen period."),
        ),
        "modbus_7": (
            _("The PLC cannot do this in its present state (Modbus exception 7)."),
            _("Check that it is running, and not being programmed."),
        ),
        "modbus_8": (
            _("The PLC found an error in its memory (Modbus exception 8)."),
            _("Have the PLC serviced."),
        ),
        "modbus_10": (
            _("The gateway has no path to the device (Modbus exception 10)."),
            _("Check link.unit against the gateway's routing."),
        ),
        "modbus_11": (
            _("The device behind the gateway does not answer (Modbus exception 11)."),
            _("Check its power, its serial wiring and baud rate, and link.unit."),
        ),
        "modbus_other": (
            _("The PLC answered with an exception code of its maker's own."),
            _("Look the code up in the PLC's manual."),
        ),
    }


def _of_opcua_sessions() -> dict[str, Words]:
    return {
        "slow": (
            _("The server takes the connection, but did not finish the handshake in time."),
            _("Raise link.timeout. Check the PLC's load, and that the port is its OPC UA port."),
        ),
        "hung_up": (
            _("The server closed the connection during the handshake, and gave no reason."),
            _("Read the server's own log. It may have no connection free, or not yet trust our certificate."),
        ),
        "security": (
            _("The server refused our certificate or login, or is not the pinned one."),
            _("Check the certificates and the password."),
        ),
        "certificate_file": (
            _("A certificate or key file can no longer be used."),
            _("Run clearwell dose check, which names the file and its fault."),
        ),
        "not_pinned": (
            _("The server's certificate is not the pinned one."),
            _("If it was renewed, export it from the server to link.server_certificate. If not, check link.url."),
        ),
        "untrusted": (
            _("The server does not trust our certificate."),
            _("Add link.certificate to the server's trusted certificates, and check its dates against the PLC's."),
        ),
        "certificate_time": (
            _("The server finds our certificate expired, or not yet valid."),
            _("Check the PLC's date, and renew the certificate if it has expired."),
        ),
        "login": (
            _("The server refused the login."),
            _("Check link.username, the password in the variable that link.password_env names, and the user's rights."),
        ),
        "policy": (
            _("The server does not offer the security that the plant file asks for."),
            _("Enable a policy with SignAndEncrypt on the server, or change link.policy or link.security."),
        ),
        "sessions": (
            _("The server has no session free."),
            _("Close another OPC UA client, or raise the server's limit. A cut-off session of ours ends in a minute."),
        ),
        "server": (
            _("The server refused the request."),
            _("Look the status up in the server's manual, and check that the PLC is running."),
        ),
    }


def _of_opcua_tags() -> dict[str, Words]:
    return {
        "no_namespace": (
            _("The server has no such namespace."),
            _("Copy the text after nsu= from the server's namespace array."),
        ),
        "no_tag": (
            _("The server has no such tag."),
            _("Copy the node id from an OPC UA browser, and check that the PLC publishes the tag."),
        ),
        "unreadable": (_("A tag may not be read."), _("Give our user the right to read it.")),
        "unwritable": (_("A command tag may not be written."), _("Make it writable, and give our user that right.")),
        "write_refused": (
            _("The server refused to write a command."),
            _("Check our user's rights, and any limits that the server sets on these tags."),
        ),
        "tag_status": (
            _("A tag of the handshake has no good value."),
            _("Check that the PLC's program runs, and that the server reaches the PLC."),
        ),
        "number_type": (_("A tag is not a single number."), _("Name a numeric tag: no text, Boolean or array.")),
        "counter_type": (
            _("A counter's type is too small, and would overflow."),
            _("Make it UInt32 (UDINT) in the PLC."),
        ),
        "dose_type": (
            _("A dose tag's type cannot hold the dose."),
            _("Make it Float (REAL) in the PLC, or give the dose a scale that fits the type."),
        ),
    }
