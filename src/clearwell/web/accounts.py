"""Named accounts with roles and hashed passwords. There is no default one."""

import hashlib
import hmac
import json
import re
import secrets
import threading
import time
from collections.abc import Collection

from clearwell.errors import InputError
from clearwell.messages import N_, _, listed, speaking
from clearwell.web.store import Store

LEAST_PASSWORD = 8
SESSION_SECONDS = 12 * 3600  # a long shift
_MOST_FAILURES, _LOCKED_SECONDS = 5, 60


ROLES = {
    "viewer": N_("viewer"),
    "analyst": N_("analyst"),
    "operator": N_("operator"),
    "administrator": N_("administrator"),
}


def role_titles(roles: Collection[str]) -> str:
    return listed(_(title) for role, title in ROLES.items() if role in roles)


def roles_named(texts: Collection[str]) -> set[str]:
    """Read roles in either language, as the list of accounts shows them."""
    with speaking("zh"):
        known = {_(title): role for role, title in ROLES.items()} | {role: role for role in ROLES}
    names = [name for text in texts for name in re.split(r"[\s,，、]+", text.strip().lower())]
    if any(name not in known for name in names):
        raise InputError(_("{option} takes one of: {choices}", option="`role`", choices=listed(ROLES)))
    return {known[name] for name in names}


def _hashed(password: str, salt: bytes) -> bytes:
    return hashlib.scrypt(password.encode(errors="replace"), salt=salt, n=2**15, r=8, p=3, maxmem=2**26)


def _token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Accounts:
    def __init__(self, store: Store) -> None:
        self._store, self._one_at_a_time = store, threading.Lock()
        self._failures: list[tuple[float, str, str]] = []

    def names(self) -> list[str]:
        return [row["name"] for row in self._store.run("SELECT name FROM accounts ORDER BY name")]

    def roles(self, name: str) -> frozenset[str]:
        rows = self._store.run("SELECT roles FROM accounts WHERE name = ?", name)
        return frozenset(rows[0]["roles"] if rows else ())

    def set_roles(self, name: str, roles: Collection[str]) -> None:
        self._store.run("UPDATE accounts SET roles = ? WHERE name = ?", json.dumps(sorted(roles)), name)

    def set(self, name: str, password: str, roles: Collection[str] | None = None) -> None:
        """A new password keeps the roles. The first account can do everything, since it may stay the only one."""
        if not 0 < len(name) <= 80 or name != name.strip() or ":" in name or len(password) < LEAST_PASSWORD:
            raise InputError(
                _("An account needs a name with no colon, and a password of at least {n} characters.", n=LEAST_PASSWORD)
            )
        salt = secrets.token_bytes(16)
        usual = ["analyst"] if self.names() else ["administrator", "operator"]
        granted = json.dumps(sorted(roles or self.roles(name) or usual))
        self._store.run("REPLACE INTO accounts VALUES (?, ?, ?, ?)", name, salt, _hashed(password, salt), granted)
        self._store.run("DELETE FROM sessions WHERE name = ?", name)

    def remove(self, name: str) -> None:
        if name not in self.names():
            raise InputError(_("There is no account {name}.", name=name))
        for table in ("accounts", "sessions"):
            self._store.run(f"DELETE FROM {table} WHERE name = ?", name)
        for table in ("files", "jobs"):  # or a new account of that name would own them
            self._store.run(f"UPDATE {table} SET owner = NULL WHERE owner = ?", name)

    def verify(self, name: str, password: str, address: str) -> None:
        """Guessing locks a name for a minute, but only from that address, so it cannot shut an operator out."""
        with self._one_at_a_time:
            self._failures = [failure for failure in self._failures if failure[0] > time.monotonic() - _LOCKED_SECONDS]
            if sum(failure[1:] == (name, address) for failure in self._failures) >= _MOST_FAILURES:
                raise InputError(_("Too many wrong passwords. Wait a minute."))
            account = next(
                iter(self._store.run("SELECT * FROM accounts WHERE name = ?", name)), {"salt": b"none", "hash": b""}
            )
            if not hmac.compare_digest(_hashed(password, account["salt"]), account["hash"]):
                self._failures.append((time.monotonic(), name, address))
                raise InputError(_("The name or the password is wrong."))

    def start_session(self, name: str) -> str:
        token = secrets.token_urlsafe(32)
        self._store.run("DELETE FROM sessions WHERE expires < ?", time.time())
        self._store.run(
            "INSERT INTO sessions VALUES (?, ?, ?)", _token_hash(token), name, time.time() + SESSION_SECONDS
        )
        return token

    def signed_in(self, token: str) -> str | None:
        rows = self._store.run(
            "SELECT name FROM sessions WHERE hash = ? AND expires > ?", _token_hash(token), time.time()
        )
        return rows[0]["name"] if rows else None

    def end_session(self, token: str) -> None:
        self._store.run("DELETE FROM sessions WHERE hash = ?", _token_hash(token))
