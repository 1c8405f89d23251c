"""From the address that a person pastes to a delivered message. Apprise speaks to each service."""

import logging
import re
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from clearwell.errors import InputError
from clearwell.messages import N_, _
from clearwell.monitoring.database import Database, DataFolder, Db, keep, kept
from clearwell.monitoring.description import MailServer

_EMAIL = re.compile(r"[^\s@/:,;<>，；]+@[\w-]+(\.[\w-]+)*")
_PORTS = {"ssl": 465, "starttls": 587, "none": 25}
_SERVICES = {"wecombot": N_("WeCom"), "dingtalk": N_("DingTalk"), "feishu": N_("Feishu")}
_WEBHOOK = N_("Webhook")
_SECONDS = 15


class Address(NamedTuple):
    """`shown` is an email address, or the name of a service. Anything else in a webhook may be a secret."""

    shown: str
    url: str | None = None


def address_from(text: str, signing_key: str | None) -> Address:
    text = text.strip().replace("＠", "@")
    if _is_email(text):
        return Address(text)
    url = _apprise_url(text, signing_key)
    if url is None or _service_at(url) is None:
        raise InputError(_("That is neither one email address nor a webhook that begins with https:// or http://."))
    return Address(_SERVICES.get(url.partition(":")[0], _WEBHOOK), url)


def _is_email(text: str) -> bool:
    """Just one, and one that Apprise will send to."""
    from apprise.utils.parse import is_email

    return bool(_EMAIL.fullmatch(text) and (found := is_email(text)) and found["full_email"] == text)


def _apprise_url(text: str, signing_key: str | None) -> str | None:
    try:
        parts = urlsplit(text)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", text):
        return None
    query = {name: values[0] for name, values in parse_qs(parts.query).items()}
    match parts.hostname:
        case "qyapi.weixin.qq.com":
            return f"wecombot://{query.get('key', '')}"
        case "oapi.dingtalk.com":
            return f"dingtalk://{f'{signing_key.strip()}@' if signing_key else ''}{query.get('access_token', '')}"
        case "open.feishu.cn":
            return f"feishu://{parts.path.rstrip('/').partition('/hook/')[2]}"
    passed_on = urlencode({f"-{name}": value for name, value in query.items()})  # Apprise's mark for the service's own
    return f"json{'s' * (parts.scheme == 'https')}://{parts.netloc}{parts.path}?{passed_on}"


def mail_server_of(db: Db) -> MailServer | None:
    """In place of the password it has the key of that secret."""
    fields = kept(db, "mail")
    return MailServer(**fields) if fields else None


def set_mail_server(database: Database, server: MailServer) -> None:
    """An empty password keeps the one that the same account at the same server had."""
    if not _is_email(server.sender):
        raise InputError(_("{option}: {text!r} is not valid here.", option="`sender`", text=server.sender))
    secret = database.keep_secret(server.password) if server.password else None
    with database.writing() as db:
        before = mail_server_of(db)
        if before and not secret and _account(before) == _account(server):
            secret = before.password
        keep(db, "mail", server.model_dump() | {"password": secret})
    if before and before.password != secret:
        database.forget_secret(before.password)


def _account(server: MailServer) -> tuple[str, str, bool]:
    return server.host, server.user or server.sender, server.security == "none"


def mail_url(database: DataFolder, server: MailServer | None, to: str) -> str:
    if server is None:
        raise InputError(_("No mail server has been set."))
    options = {"smtp": server.host, "from": server.sender, "to": to, "name": "Clearwell", "format": "text"}
    options["mode"] = "insecure" if server.security == "none" else server.security
    if server.password:
        options |= {"user": server.user or server.sender, "pass": database.secret(server.password)}
    port = server.port or _PORTS[server.security]
    return f"mailto{'s' * (server.security != 'none')}://{server.host}:{port}?{urlencode(options, quote_via=quote)}"


def _service_at(url: str) -> Any:
    import apprise

    logging.getLogger("apprise").disabled = True  # its messages may hold the address
    return apprise.Apprise.instantiate(url)


def send(url: str, title: str, body: str, is_grave: bool) -> bool:
    """Return whether the server took it."""
    import apprise

    limits = f"overflow=split&cto={_SECONDS}&rto={_SECONDS}"
    service = _service_at(f"{url}{'&' if '?' in url else '?'}{limits}")
    kind = apprise.NotifyType.WARNING if is_grave else apprise.NotifyType.INFO
    return bool(service and apprise.Apprise(service).notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT))
