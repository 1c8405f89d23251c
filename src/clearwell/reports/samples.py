"""The figures of a table that was read: its first readings over time, with their flags."""

import plotly.graph_objects as go

from clearwell.messages import _
from clearwell.reports.drawing import INK, RED, add_line, new_figure
from clearwell.tables import Samples
from clearwell.tables.flags import DOUBTFUL, Flags

_MOST_FIGURES, _MOST_SERIES = 8, 6


def figures(samples: Samples) -> list[go.Figure]:
    table = (
        samples.table.sort_values("time")
        if "time" in samples.table
        else samples.table.assign(time=range(1, len(samples.table) + 1))
    )
    keys = [key for key in ("station", "sample_type") if key in table]
    series = (
        [(" ".join(names), rows) for names, rows in table.groupby(keys, sort=False)][:_MOST_SERIES]
        if keys
        else [("", table)]
    )
    made = []
    for column in [column for column in samples.columns if column.is_reading][:_MOST_FIGURES]:
        figure = new_figure(column.label, height=280)
        for name, rows in series:
            rows = rows[rows[column.name].notna()]
            add_line(figure, rows["time"], rows[column.name], name or _("Readings"), None if len(series) > 1 else INK)
            if len(flagged := rows[Flags.of(rows, column.name).has(*DOUBTFUL)]):
                add_line(figure, flagged["time"], flagged[column.name], _("Flagged"), RED, mode="markers")
        made.append(figure)
    return made
