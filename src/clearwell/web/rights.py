"""Who may do what."""

from dataclasses import dataclass

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.web.store import Row, Store


class ForbiddenError(InputError):
    pass


@dataclass(frozen=True)
class Visitor:
    name: str | None = None
    roles: frozenset[str] = frozenset()

    @property
    def may_analyse(self) -> bool:
        return bool(self.roles - {"viewer"})

    @property
    def may_command(self) -> bool:
        return "operator" in self.roles

    @property
    def is_administrator(self) -> bool:
        return "administrator" in self.roles

    def require_administrator(self) -> None:
        if not self.is_administrator:
            raise ForbiddenError(_("Only an administrator may change this."))

    def may_delete(self, thing: Row) -> bool:
        """Cancelling and naming a job go with it. What was made before there were accounts has no owner."""
        is_owner = self.name is not None and thing["owner"] == self.name
        return self.is_administrator or (is_owner and self.may_analyse)

    def require_owner(self, thing: Row) -> None:
        if not self.may_delete(thing):
            raise ForbiddenError(_("Only its owner or an administrator may do that."))

    def require_right_to_delete(self, file: Row, store: Store) -> None:
        """Deleting a file would end the jobs that are waiting for it."""
        self.require_owner(file)
        if not all(map(self.may_delete, store.unfinished_jobs_on(file["id"]))):
            raise ForbiddenError(_("Someone else's job still needs this file. Delete it once that has finished."))


STRANGER = Visitor()
# Until there is an account, whoever is at this computer has the files. A command to the plant still needs a name.
AT_THE_KEYBOARD = Visitor(roles=frozenset({"administrator"}))
