"""The columns and units that a source's tables have had. A table that differs waits until a person has seen it."""

from typing import NamedTuple, Self

from clearwell.messages import _, listed
from clearwell.monitoring.archive.intake import is_kept
from clearwell.tables import Samples
from clearwell.tables.described import KEYS
from clearwell.tables.wording import role_name
from clearwell.water.headings import indicator_name
from clearwell.water.spelling import squash


class Layout(NamedTuple):
    """`units` are as the table writes them, by column. A long table names only what was read that day."""

    units: dict[str, str]
    is_long: bool

    @classmethod
    def of(cls, samples: Samples, is_long: bool = False) -> Self:
        """In a wide table, a column counts though it is empty or all "Bad" today."""
        units = {
            column.name: "" if column.assumed_unit else column.file_unit
            for column in samples.columns
            if column.name in KEYS or column.holds or not column.role
        }
        if is_long or samples.is_long:
            kept = {column.name for column in samples.columns if column.name in KEYS or is_kept(column, samples)}
            return cls({name: unit for name, unit in units.items() if name in kept}, True)
        return cls(units, False)

    def is_among(self, known: list["Layout"]) -> bool:
        if self.is_long:
            seen = {pair for layout in known for pair in layout.compared}
            return self.compared <= seen and any(self._keys == layout._keys for layout in known)
        return any(self.compared == layout.compared for layout in known)

    @property
    def compared(self) -> set[tuple[str, str]]:
        return {(squash(name), squash(unit)) for name, unit in self.units.items()}

    @property
    def _keys(self) -> set[str]:
        return set(KEYS) & set(self.units)

    def change_text(self, known: list["Layout"]) -> str:
        before = max(known, key=lambda layout: len(layout.compared & self.compared)).units
        texts = [
            _(
                "{name} is in {unit}, and was in {before}.",
                name=_title(name),
                unit=unit or _("no stated unit"),
                before=before[name] or _("no stated unit"),
            )
            for name, unit in self.units.items()
            if name in before and squash(unit) != squash(before[name])
        ]
        if new := [name for name in self.units if name not in before]:
            texts.append(_("New columns: {names}.", names=listed(map(_title, new))))
        if gone := [name for name in before if name not in self.units and (name in KEYS or not self.is_long)]:
            texts.append(_("Missing columns: {names}.", names=listed(map(_title, gone))))
        return " ".join([*texts, _("If that is right, accept the source's change.")])


def _title(name: str) -> str:
    return role_name(name) if name in KEYS else indicator_name(name)
