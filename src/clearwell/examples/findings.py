"""What one paper's experiment gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from clearwell.learning.task import Task
from clearwell.messages import _
from clearwell.reports.drawing import safe
from clearwell.tables import Data


class OwnData(NamedTuple):
    data: Data
    target: str


@dataclass
class Findings:
    """`is_own` says whether the user's table stands where the simulated one would."""

    is_own: bool
    rows: list[dict[str, Any]] = field(default_factory=list)
    figures: list[go.Figure] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def source(self) -> str:
        return _("your file") if self.is_own else _("simulated")

    def task(self, given: OwnData, kind: str) -> Task:
        task = Task.of(given.data, given.target, kind)
        if self.is_own:
            self.note_own(task.source, task.label, task.notes)
        return task

    def note_own(self, source: str, label: str, notes: list[str]) -> None:
        self.notes += [_("The target in {file} is {label}.", file=source, label=label), *notes]

    def printed(self, measure: str, paper: str, ours: str, *, comparable: bool = True) -> None:
        self.rows.append(
            {"measure": measure, "paper": paper, "ours": ours, "data": _("printed"), "comparable": comparable}
        )

    def other(self, measure: str, paper: str, ours: str, source: str | None = None) -> None:
        self.rows.append(
            {"measure": measure, "paper": paper, "ours": ours, "data": source or self.source, "comparable": False}
        )

    def draw(self, *figures: go.Figure, source: str | None = None) -> None:
        for figure in figures:
            figure.layout.title.text += f" ({safe(source or self.source)})"
        self.figures += figures
