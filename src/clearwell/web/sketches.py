"""The overview's small drawings, as coordinates for its SVG: a trend, and a plain map."""

from collections.abc import Sequence
from math import cos, radians
from typing import NamedTuple

from clearwell.monitoring.status import Station

_TREND_WIDTH, _TREND_HEIGHT = 96, 24
_MAP_WIDTH, _MAP_MOST_HEIGHT, _MARGIN = 640, 420, 44
_MOST_LABELS = 25


class Dot(NamedTuple):
    x: float
    y: float
    station: Station


class Map(NamedTuple):
    width: float
    height: float
    dots: list[Dot]  # the worst last, so that it lies on top
    reaches: list[tuple[Dot, Dot]]
    has_labels: bool


def trend_points(values: Sequence[float]) -> str:
    """
    >>> trend_points([1, 3, 2])
    '0,24 48,0 96,12'
    """
    if len(values) < 2:
        return ""
    low, span = min(values), max(values) - min(values)
    heights = [(value - low) / span if span else 0.5 for value in values]
    step = _TREND_WIDTH / (len(values) - 1)
    return " ".join(f"{at * step:.3g},{_TREND_HEIGHT * (1 - height):.3g}" for at, height in enumerate(heights))


def map_of(stations: Sequence[Station]) -> Map | None:
    placed = [
        (station, entry.longitude, entry.latitude)
        for station in reversed(stations)
        if (entry := station.entry).longitude is not None and entry.latitude is not None
    ]
    if not placed:
        return None
    norths = [north for _station, _east, north in placed]
    easts = [east * cos(radians((min(norths) + max(norths)) / 2)) for _station, east, _north in placed]
    west, top, wide, high = min(easts), max(norths), max(easts) - min(easts), max(norths) - min(norths)
    scale = min((_MAP_WIDTH - 4 * _MARGIN) / (wide or 1e-9), (_MAP_MOST_HEIGHT - 2 * _MARGIN) / (high or 1e-9))
    left = (_MAP_WIDTH - wide * scale) / 2
    dots = [
        Dot(round(left + (east - west) * scale, 1), round(_MARGIN + (top - north) * scale, 1), station)
        for (station, _east, north), east in zip(placed, easts, strict=True)
    ]
    by_key = {dot.station.key: dot for dot in dots}
    reaches = [(by_key[key], dot) for dot in dots for key in dot.station.entry.upstream if key in by_key]
    return Map(_MAP_WIDTH, round(high * scale + 2 * _MARGIN), dots, reaches, len(dots) <= _MOST_LABELS)
