"""Telling people that the monitor itself has failed. Nothing is written, so it works on a full disk."""

from pathlib import Path

from clearwell.messages import _, speaking
from clearwell.monitoring.database import DataFolder, StorageError
from clearwell.monitoring.telling.channels import mail_server_of
from clearwell.monitoring.telling.outbox import trouble_sending
from clearwell.monitoring.telling.recipients import addressees
from clearwell.monitoring.words import said, unexpected


def tell_failure(path: Path, error: Exception) -> bool:
    """Return whether anybody was told."""
    folder, is_told = DataFolder(path), False
    try:
        with folder.last_saved() as db:
            everyone, server = addressees(db), mail_server_of(db)
    except StorageError:
        return False
    for addressee in everyone:
        with speaking(addressee.language):
            title = _("The monitor cannot run")
            reason = folder.fault_text(error.__cause__) if isinstance(error, StorageError) else said(unexpected(error))
            body = _("No readings are being judged, and no alerts raised. {reason}", reason=reason)
        is_told |= not trouble_sending(folder, server, addressee, title, body, is_grave=True)
    return is_told
