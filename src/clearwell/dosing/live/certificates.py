"""OPC UA's certificate and key files, in PEM or DER under any ending."""

from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from clearwell.errors import InputError
from clearwell.file_faults import fault_reason
from clearwell.messages import _

_PEM = b"-----BEGIN"


class Credentials(NamedTuple):
    """All in DER. A server refuses a client that does not call itself by the `uri` in its certificate."""

    certificate: bytes
    private_key: bytes
    server_certificate: bytes
    uri: str

    def __repr__(self) -> str:
        return f"Credentials({self.uri})"  # without the key


def load_credentials(certificate: Path, private_key: Path, server_certificate: Path) -> Credentials:
    ours = _certificate(certificate, "link.certificate")
    theirs = _certificate(server_certificate, "link.server_certificate")
    key = _private_key(private_key)
    if key.public_key() != ours.public_key():
        raise InputError(_("link.private_key is not the key of link.certificate."))
    key_content = key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    return Credentials(ours.public_bytes(Encoding.DER), key_content, theirs.public_bytes(Encoding.DER), _uri(ours))


def _content(path: Path, key: str) -> bytes:
    if not path.is_file():
        raise InputError(_('{key} must name a file that exists, unless security = "none".', key=key))
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(_("{path} cannot be opened: {reason}.", path=path, reason=fault_reason(error))) from None


def _certificate(path: Path, key: str) -> x509.Certificate:
    content = _content(path, key)
    try:
        if _PEM in content:
            return x509.load_pem_x509_certificate(content[content.index(_PEM) :])
        return x509.load_der_x509_certificate(content)
    except ValueError:
        raise InputError(_("{key} is not a certificate in PEM or DER.", key=key)) from None


def _private_key(path: Path) -> RSAPrivateKey:
    content = _content(path, "link.private_key")
    try:
        if _PEM in content:
            key = serialization.load_pem_private_key(content[content.index(_PEM) :], None)
        else:
            key = serialization.load_der_private_key(content, None)
    except TypeError:
        raise InputError(_("link.private_key has a password. Save it without one, and restrict the file.")) from None
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise InputError(_("link.private_key is not an RSA key in PEM or DER."))
    return key


def _uri(certificate: x509.Certificate) -> str:
    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            for uri in extension.value.get_values_for_type(x509.UniformResourceIdentifier):
                return uri
    raise InputError(_("link.certificate has no URI among its subject alternative names, which OPC UA needs."))
