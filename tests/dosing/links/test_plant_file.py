"""The plant file: what it may leave out, and how its mistakes are named."""

import random
import re

import pytest
from cryptography.hazmat.primitives import serialization

from clearwell import InputError
from clearwell.dosing.live.config import Setup


def test_shadow_needs_only_the_signals(plant_file):
    for protocol in ("modbus", "opcua"):
        config = plant_file(protocol).plant().config
        assert (config.can_command, list(config.tags)) == (False, ["turbidity", "temp", "flow", "settled"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("allow_auto = false", "allow_auto = true", r"allow_auto needs the handshake.*\[plc\], loops.alum.applied"),
        ("[link]", 'start_mode = "advisory"\n[link]', "start_mode needs the handshake"),
        ("setpoint", "dose = 30\nsetpoint", "handshake with the PLC lacks.*loops.alum.mode"),
        ("at = 8,", "at = 8, bit = 0,", "handshake with the PLC lacks"),
    ],
)
def test_more_than_shadow_needs_the_whole_handshake(plant_file, old, new, message):
    with pytest.raises(InputError, match=message):
        plant_file("modbus").plant((old, new))


MISTAKES = [
    ("setpoint =", "setpont =", "plant.toml: loops.alum.setpont is not a setting. Did you mean loops.alum.setpoint?\n"),
    ("host =", "Host =", "Did you mean link.host?"),
    ("at = 8,", "at = 8, register = 3,", "signals.turbidity.register is not a setting. These are: at, type"),
    ("dose = 32", "dose = { at = 32, scael = 1 }", "Did you mean loops.alum.dose.scale?"),
    ("[loops.alum]", "[loop.alum]", "Did you mean loops?"),
    ("[plc]", "period = 5\n[plc]", "link.period is in the wrong place. Move it to the top"),
    ('lag = "60min"', "", "loops.alum.lag is missing."),
    ('lag = "60min"', "lag = 60", "loops.alum.lag must be text in quotes"),
    ('lag = "60min"', 'lag = "soon"', "loops.alum: lag: 'soon' is not a duration"),
    ("allow_auto = true", 'allow_auto = "true"', "allow_auto must be true or false"),
    ("allow_auto = true", "period = 60", "period must be at most 15."),
    ('"modbus"', '"Modbus TCP"', 'link.protocol must be one of: "modbus", "opcua".'),
    ("[link]", '[link]\nbyte_order = "big"', 'link.byte_order must be one of: "ABCD", "CDAB"'),
    ("[link]", '[link]\nbyte_order = "ABCD"\nword_order = "big"', "Delete word_order."),
    ("127.0.0.1", "127.0.0.1:502", "The port goes in link.port."),
    ("127.0.0.1", "127。0。0。1", "half-width points"),
    ("[5, 80]", "[5]", "loops.alum.limits must be two numbers"),
    ("[5, 80]", "[80, 5]", "limits must be the lowest dose"),
    ("[5, 80]", "[5，80]", "line 24. It has the full-width sign ， . Type the half-width , there."),
    ('name = "Works"', "name = “东区，一期”", 'line 1. It has the full-width sign “ . Type the half-width " there.'),
    ("setpoint = 1.5", "setpoint ＝ 1.5", "full-width sign ＝"),
    ("setpoint = 1.5", "setpoint =\u30001.5", "full-width or unusual space"),
    ("setpoint = 1.5", "setpoint = 1,5", "a point in decimals"),
    ("setpoint = 1.5", "setpoint = 1.5\nsetpoint = 2", "given twice"),
    ("[loops.alum]", "[loops.一期]", "needs quotes"),
    ("[plc]", "[plc", "not TOML at line 7"),
    ('"alum.json"', r'"C:\clearwell\alum.json"', "/ in place of each backslash"),
    ('"alum.json"', r'"models\new.json"', "loops.alum.model: Write a path with /"),
    ("alum.json", "absent.json", "absent.json"),
    ("heartbeat = 26", "heartbeat = 25", "plc.heartbeat and plc.sequence share the address 25."),
    ("heartbeat = 26", "heartbeat = 90", "one block"),
    ("heartbeat = 26", "heartbeat = 26.5", "plc.heartbeat: An address is a whole register number"),
    ("at = 8,", 'at = "8",', "signals.turbidity needs a register number, without quotes."),
    ("at = 8,", "at = 400009,", "If 400009 is the manual's number for it, write at = 8."),
    ("at = 8,", "at = 300001,", 'write at = 0, table = "input".'),
    ("at = 8,", "at = 8, counts = [0, 100],", "signals.turbidity: Give counts and range together"),
    ("at = 8,", "at = 8, counts = [5, 5], range = [0, 1],", "from low to high"),
    ("at = 8,", "at = 8, scale = nan,", "signals.turbidity.scale must be a number."),
    ("dose = 32", 'dose = { at = 32, type = "int16" }', "loops.alum.dose would go in steps of 1 mg/L"),
    ("dose = 32", 'dose = { at = 32, type = "int16", scale = 0.001 }', "int16 cannot hold every dose from 5 to 80"),
    ('unit = "NTU", bit = 0', 'unit = "mg/L", bit = 0', "signals.turbidity: mg/L cannot be converted to NTU"),
    (", bit = 0", "", "a bit for every signal. These have none: turbidity."),
    ("check = 0", "", "lacks: plc.check."),
    ('outlet = "settled"', 'outlet = "clear"', "needs [signals.clear]"),
    ("flow = {", "inflow = {", "needs [signals.flow]. If the PLC has no such signal, fit the model again"),
]
OPCUA_MISTAKES = [
    ("opc.tcp://", "opc.tcp://me:secret@", "no name or password"),
    ("opc.tcp://127.0.0.1:", "opc.tcp://127.0.0.1:99999/", "link.url must be like"),
    ("[link]", '[link]\npassword = "secret"', "Keep the password out of the file"),
    ("[link]", "[link]\npassword = secret", "not TOML at line 4"),
    ("[link]", '[link]\nusername = "dosing"', "link.password_env must name"),
    (";s=temp", "；s=temp", "signals.temp needs a node id"),
    (";s=temp", ";g=temp", "signals.temp needs a node id"),
    (";s=temp", ";s=flow", "share the address"),
    ('unit = "°C"', 'unit = "°C", type = "int16"', "signals.temp: type and table are for Modbus"),
    ('certificate = "client.der"', "", 'link.certificate must name a file that exists, unless security = "none"'),
    ("server.der", "alum.json", "link.server_certificate is not a certificate"),
    ("client-key.pem", "client.pem", "link.private_key is not an RSA key"),
    ("client-key.pem", "server-key.pem", "link.private_key is not the key of link.certificate"),
]


@pytest.mark.parametrize(
    ("protocol", "old", "new", "message"),
    [("modbus", *mistake) for mistake in MISTAKES] + [("opcua", *mistake) for mistake in OPCUA_MISTAKES],
)
def test_a_mistake_is_named_and_no_secret_is_repeated(plant_file, protocol, old, new, message):
    with pytest.raises(InputError) as raised:
        plant_file(protocol).plant((old, new), handshake=True)
    assert message in f"{raised.value}\n"
    assert "secret" not in str(raised.value)


def test_a_key_with_a_password_is_named(plant_file):
    peer = plant_file("opcua")
    path = peer.folder / "client-key.pem"
    key, lock = serialization.load_pem_private_key(path.read_bytes(), None), serialization.BestAvailableEncryption(b"x")
    path.write_bytes(key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock))
    with pytest.raises(InputError, match="private_key has a password"):
        peer.plant()


def test_a_file_saved_by_notepad_is_read_or_its_remedy_is_named(plant_file):
    peer = plant_file("modbus")
    config = peer.plant(("Works", "东区水厂")).config
    text = peer.path.read_text(encoding="utf-8").replace("\n", "\r\n")
    peer.path.write_bytes(text.encode("utf-8-sig"))
    assert Setup.load(peer.path).config == config
    for encoding in ("gbk", "utf-16"):
        peer.path.write_bytes(text.encode(encoding))
        with pytest.raises(InputError, match="In Notepad, choose Save As"):
            Setup.load(peer.path)
    peer.path.rename(f"{peer.path}.txt")
    with pytest.raises(InputError, match="added to its name"):
        Setup.load(peer.path)


@pytest.mark.parametrize("protocol", ["modbus", "opcua"])
def test_no_slip_of_the_hand_gives_a_traceback(plant_file, protocol):
    peer, chance, refused = plant_file(protocol), random.Random(0), 0
    peer.plant(("[link]", '[link]\nsecurity = "none"' if protocol == "opcua" else "[link]"), handshake=True)
    words = re.findall(r'"[^"]*"|[\w.]+|.|\n', peer.path.read_text(encoding="utf-8"))
    slips = ["", "0", "-1", "1e99", "nan", "true", '""', '"x"', "[]", "[1, 2, 3]", "{}", "{ x = 1 }", "x", "dose", "，"]
    places = [at for at, word in enumerate(words) if word.strip(" \n=,{}[]")]
    for _ in range(400):
        at = chance.choice(places)
        peer.path.write_text("".join([*words[:at], chance.choice(slips), *words[at + 1 :]]), encoding="utf-8")
        try:
            Setup.load(peer.path)
        except InputError:
            refused += 1
    assert refused > 300
