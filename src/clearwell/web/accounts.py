"""Named accounts with hashed passwords. There is no default one."""

import hashlib
import hmac
import secrets
import threading
import time

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.web.store import Store

LEAST_PASSWORD = 8
SESSION_SECONDS = 12 * 3600  # a long shift
_MOST_FAILURES, _LOCKED_SECONDS = 5, 60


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

    def set(self, name: str, password: str) -> None:
        if not 0 < len(name) <= 80 or name != name.strip() or ":" in name or len(password) < LEAST_PASSWORD:
            raise InputError(
                _("An account needs a name with no colon, and a password of at least {n} characters.", n=LEAST_PASSWORD)
            )
        salt = secrets.token_bytes(16)
        self._store.run("REPLACE INTO accounts VALUES (?, ?, ?)", name, salt, _hashed(password, salt))
        self._store.run("DELETE FROM sessions WHERE name = ?", name)

    def remove(self, name: str) -> None:
        if name not in self.names():
            raise InputError(_("There is no account {name}.", name=name))
        for table in ("accounts", "sessions"):
            self._store.run(f"DELETE FROM {table} WHERE name = ?", name)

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
