"""One place on one time axis: its readings, forecasts, episodes and alerts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go

from clearwell.detecting.episodes import Episode
from clearwell.detecting.state import Kind
from clearwell.forecasting.states import STATES
from clearwell.messages import _
from clearwell.monitoring.archive.extracts import Archive, Extract
from clearwell.monitoring.clock import FOREVER
from clearwell.monitoring.database import Row
from clearwell.monitoring.issues import Issue, latest_issue
from clearwell.monitoring.status import Station
from clearwell.monitoring.telling.alerts import ALERTS
from clearwell.monitoring.telling.wording import what_of
from clearwell.reports.drawing import BLUE, INK, ORANGE, RED, keep_peaks, new_figure, safe, time_axis, translucent

_MOST_PANELS, _MOST_POINTS, _MOST_SHOWN = 12, 2000, 200
_NO_FORECAST = ("untrained", "refused", "silent", "faulty", "implausible")  # the last one issued no longer holds
_LONG_GAP = 10  # times the longer usual ones; no line is drawn across it
_PANEL_HEIGHT, _ALERTS_SHARE = 130, 0.45


@dataclass(frozen=True)
class Timeline:
    archive: Archive
    station: Station
    extract: Extract
    now: int
    episodes: list[Episode]  # the newest first
    alerts: list[Row]
    issues: dict[int, Issue]  # those that still look ahead, by watch

    @classmethod
    def of(cls, archive: Archive, station: Station, seconds: int, now: int) -> Self:
        """Over so many seconds before its last reading."""
        db, place = archive.db, station.place
        last = station.standing.last or int(archive.last_times(place, FOREVER, 1)[-1])
        first = last - seconds
        rows = db.execute(
            "SELECT episode FROM episodes WHERE place = ? AND end >= ? ORDER BY start DESC", (place.id, first)
        )
        episodes = [each for (text,) in rows if (each := Episode.model_validate_json(text)).kind != Kind.JUMP]
        alerts = db.execute(
            f"{ALERTS} WHERE place = ? AND coalesce(cleared, ?) >= ? "
            "ORDER BY cleared IS NULL DESC, alerts.id DESC LIMIT ?",
            (place.id, first, first, _MOST_SHOWN),
        ).fetchall()
        latest = (latest_issue(db, own.watch) for own in station.standing.outlooks if own.reason not in _NO_FORECAST)
        issues = {issue.watch: issue for issue in latest if issue and issue.table["time"][-1] > last}
        extract = archive.extract(place, first, max(last, now))
        return cls(archive, station, extract, now, episodes[:_MOST_SHOWN], alerts, issues)

    @property
    def names(self) -> list[str]:
        """What the rules watch comes first, the worst on top."""
        outlooks = sorted(self.station.standing.outlooks, key=lambda own: STATES.index(own.state))
        ordered = dict.fromkeys([*(own.target for own in outlooks), *self.archive.columns])
        return [name for name in ordered if name in self.extract.cells and self.archive.columns[name].is_reading]

    def _times(self, seconds: Any) -> Any:
        return self.archive.clock.local(seconds).tz_localize(None)

    def figure(self) -> go.Figure:
        names = self.names[:_MOST_PANELS]
        total = len(names) + _ALERTS_SHARE
        figure = new_figure("", height=round(110 + _PANEL_HEIGHT * total))
        style, layout, labels, shapes = figure.layout.yaxis.to_plotly_json(), {}, [], []
        traces = self._alert_traces()
        layout["yaxis"] = style | {"domain": [1 - 0.7 * _ALERTS_SHARE / total, 1], "visible": False, "fixedrange": True}
        labels.append({"text": safe(_("Alerts")), "yref": "y domain"})
        for panel, name in enumerate(names):
            axis, top = f"y{panel + 2}", 1 - (panel + _ALERTS_SHARE) / total
            domain = [max(top - 1 / total, 0), top - 0.2 / total]
            layout[f"yaxis{panel + 2}"] = style | {"domain": domain, "nticks": 4, "fixedrange": True}
            labels.append({"text": safe(self.archive.columns[name].label), "yref": f"{axis} domain"})
            traces += [trace | {"yaxis": axis} for trace in self._panel(name)]
            shapes += self._shading(name, axis)
        named: set[str] = set()
        for trace in traces:
            trace["showlegend"] = trace.get("showlegend", True) and trace["name"] not in named
            named |= {trace["name"]} if trace["showlegend"] else set()
        figure.add_traces([go.Scatter(legendgroup=trace["name"], **trace) for trace in traces])
        corner = {"xref": "paper", "x": 0, "y": 1, "showarrow": False, "xanchor": "left", "yanchor": "bottom"}
        figure.update_layout(
            layout,
            annotations=[label | corner for label in labels],
            shapes=shapes,
            xaxis={"anchor": f"y{len(names) + 1}" if names else "y"},
            margin={"l": 44, "r": 8, "t": 36},
        )
        return time_axis(figure)

    def _alert_traces(self) -> list[dict[str, Any]]:
        """Each from when it was raised until it cleared."""
        first = int(self.extract.seconds[0]) if len(self.extract.seconds) else self.now
        return [
            {
                "x": self._times([max(alert["raised"], first), max(alert["cleared"] or self.now, alert["raised"])]),
                "y": [-(at % 4)] * 2,
                "mode": "lines+markers",
                "line": {"color": RED if alert["level"] in ("warning", "crossed") else ORANGE, "width": 4},
                "name": _("Alerts"),
                "showlegend": False,
                "hovertext": safe(_("No. {number}. {alert}", number=alert["id"], alert=what_of(alert))),
                "hoverinfo": "x+text",
            }
            for at, alert in enumerate(self.alerts)
        ]

    def _panel(self, name: str) -> list[dict[str, Any]]:
        is_read = ~np.isnan(self.extract.cells[name])
        seconds, values = self.extract.seconds[is_read], self.extract.cells[name][is_read]
        if not len(seconds):
            return []
        kept = keep_peaks(values, _MOST_POINTS)
        seconds, values = seconds[kept], values[kept]
        spans = np.diff(seconds)
        gaps = np.flatnonzero(spans > _LONG_GAP * np.quantile(spans, 0.9)) + 1 if len(spans) else spans
        mode = "lines+markers" if len(kept) <= 60 else "lines"
        traces: list[dict[str, Any]] = [
            {"x": self._times(np.insert(seconds, gaps, seconds[gaps])), "y": np.insert(values, gaps, np.nan)}
            | {"mode": mode, "line": {"color": INK, "width": 1.4}, "marker": {"size": 4}, "name": _("Readings")}
        ]
        for outlook in (own for own in self.station.standing.outlooks if own.target == name):
            end = seconds[-1]
            if issue := self.issues.get(outlook.watch):
                times, end = self._times(np.r_[issue.origin, issue.table["time"]]), issue.table["time"][-1]
                ahead = {key: np.r_[issue.last, issue.table[key]] for key in ("forecast", "lower", "upper")}
                band: dict[str, Any] = {"x": times, "mode": "lines", "line": {"width": 0}, "name": _("90% range")}
                traces.append(band | {"y": ahead["lower"], "showlegend": False})
                traces.append(band | {"y": ahead["upper"], "fill": "tonexty", "fillcolor": translucent(BLUE)})
                traces.append(band | {"y": ahead["forecast"], "line": {"color": BLUE}, "name": _("Forecast")})
            for edge in (edge for edge in (outlook.low, outlook.high) if edge is not None):
                limit = {"mode": "lines", "line": {"color": RED, "width": 1, "dash": "dash"}, "name": _("Limit")}
                traces.append(limit | {"x": self._times([seconds[0], end]), "y": [edge, edge]})
        return traces

    def _shading(self, name: str, axis: str) -> list[dict[str, Any]]:
        """An event in red and a fault in orange, on the sensors that they concern."""
        shapes = []
        for episode in self.episodes:
            if any(part.channel.name == name for part in (episode.parts if episode.is_fault else episode.moved)):
                start, end = self._times([max(episode.start, self.extract.seconds[0]), episode.end])
                colour = ORANGE if episode.is_fault else RED
                box = {"type": "rect", "x0": start, "x1": end, "yref": f"{axis} domain", "y0": 0, "y1": 1}
                shapes.append(box | {"fillcolor": colour, "line": {"color": colour}, "opacity": 0.15, "layer": "below"})
        return shapes
