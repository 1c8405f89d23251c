"""Why a file cannot be used: as a code for a log, and in words."""

import errno
import sqlite3

from clearwell.messages import _


def fault_detail(error: sqlite3.Error | OSError) -> str:
    """The system's code and its own words, as in `SQLITE_FULL: database or disk is full`."""
    if isinstance(error, OSError):
        code, text = errno.errorcode.get(error.errno or 0, ""), error.strerror or str(error)
    else:
        code, text = getattr(error, "sqlite_errorname", ""), str(error)  # only SQLite's own errors have one
    return f"{code}: {text}" if code else text


def detail_text(detail: str) -> str:
    """The usual faults in the reader's language. Any other stays as the system gave it, as do those of older logs.

    >>> detail_text("SQLITE_IOERR_WRITE: disk I/O error"), detail_text("SQLITE_TOOBIG: string or blob too big")
    ('the disk failed to read or write it', 'SQLITE_TOOBIG: string or blob too big')
    """
    code = detail.partition(":")[0]
    primary = "_".join(code.split("_")[:2])  # an extended code only adds the step that failed
    return _usual_faults().get(primary, detail)


def fault_reason(error: sqlite3.Error | OSError) -> str:
    return detail_text(fault_detail(error))


def is_out_of_reach(error: sqlite3.Error) -> bool:
    """Whether the file could not be got at, which says nothing of what it holds."""
    codes = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM", "SQLITE_READONLY")
    return fault_detail(error).startswith(codes)


def _usual_faults() -> dict[str, str]:
    return {
        **dict.fromkeys(("SQLITE_FULL", "ENOSPC"), _("the disk is full")),
        **dict.fromkeys(("SQLITE_BUSY", "SQLITE_LOCKED"), _("another program has locked it")),
        **dict.fromkeys(("SQLITE_READONLY", "EROFS"), _("it is read-only")),
        **dict.fromkeys(("SQLITE_IOERR", "EIO"), _("the disk failed to read or write it")),
        **dict.fromkeys(("SQLITE_CORRUPT", "SQLITE_NOTADB"), _("it is damaged")),
        **dict.fromkeys(("SQLITE_PERM", "EACCES", "EPERM"), _("this account has no right to it")),
        "SQLITE_CANTOPEN": _("it cannot be opened, or its folder is gone"),
        "ENOENT": _("it or its folder is not there"),
        "EISDIR": _("it is a folder"),
    }
