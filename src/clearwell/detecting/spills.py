"""Simulated spills, added to a station's own record to show what would be noticed there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clearwell.detecting.records import Record, judged
from clearwell.detecting.roles import Channel
from clearwell.detecting.state import RANGE, Nature, State
from clearwell.durations import DAY, HOUR

SIZES = (0.5, 1.0, 2.0, 4.0, 8.0)  # times a sensor's usual daily range
_LENGTH, _LEAST_READINGS = 4 * HOUR, 6
_APART, _MOST_SPILLS = 3 * DAY, 10
_FALLS = (Nature.OXYGEN, Nature.DISINFECTANT, Nature.PH)


@dataclass(frozen=True)
class Trial:
    """Spills of one size in some sensors. `changes` are in each one's own unit, and `delays` in seconds."""

    channels: list[Channel]
    size: float
    changes: list[float]
    delays: np.ndarray  # NaN for a spill that was not noticed
    example: tuple[np.ndarray, np.ndarray, np.ndarray]  # times, the first sensor's readings, and which are told


def trials(record: Record, threshold: float, seed: int) -> list[Trial]:
    """Each sensor alone, and then two together. Empty where the record has no quiet stretch long enough."""
    spans = _quiet_spans(record, np.random.default_rng(seed))
    sensors = record.memory.snapshot.sensors
    ranges = np.maximum(sensors["usual"][:, RANGE] * sensors["size"], sensors["resolution"])
    watched = [
        at
        for at, channel in enumerate(record.feed.channels)
        if not channel.is_context and any(np.isfinite(record.verdicts.expected[at, span]).any() for span in spans)
    ]
    groups = [[at] for at in watched]
    telling = sorted(watched, key=lambda at: record.feed.channels[at].nature in (Nature.TEMPERATURE, Nature.TURBIDITY))
    if len(telling) > 1:
        groups.append(telling[:2])
    return [_trial(record, threshold, spans, group, size, ranges) for group in groups for size in SIZES]


def _quiet_spans(record: Record, rng: np.random.Generator) -> list[slice]:
    spans = list(_normal_spans(record, rng))
    return (
        [spans[at] for at in np.unique(np.linspace(0, len(spans) - 1, _MOST_SPILLS).round().astype(int))]
        if spans
        else []
    )


def _normal_spans(record: Record, rng: np.random.Generator) -> Iterator[slice]:
    """Days apart, and at any hour."""
    times, is_normal = record.feed.rows.times, record.verdicts.states == State.NORMAL
    if np.count_nonzero(is_normal) < 2:
        return
    length = max(_LENGTH, _LEAST_READINGS * float(np.median(np.diff(times))))
    start = times[is_normal][0] + length
    while start + length <= times[-1]:
        span = slice(*np.searchsorted(times, [start, start + length]))
        if span.stop - span.start >= _LEAST_READINGS - 1 and is_normal[span].all():
            yield span
            start += max(_APART, 5 * length) + rng.uniform(0, DAY)
        else:
            start = max(start + length, times[span.stop])


def _trial(
    record: Record, threshold: float, spans: list[slice], group: list[int], size: float, ranges: np.ndarray
) -> Trial:
    rows, channels = record.feed.rows, [record.feed.channels[at] for at in group]
    values = rows.values.copy()
    changes = [
        size * ranges[at] * (-1 if channel.nature in _FALLS else 1) for at, channel in zip(group, channels, strict=True)
    ]
    for span in spans:
        # It builds up over its first quarter, and fades over its last.
        shape = np.interp(np.linspace(0, 1, span.stop - span.start + 2)[1:-1], [0, 0.25, 0.75, 1], [0, 1, 1, 0])
        for at, change in zip(group, changes, strict=True):
            values[at, span] += change * shape
            if change < 0:
                values[at, span] = np.maximum(values[at, span], 0)
    is_told = (
        judged(record.before, replace(record.feed, rows=rows._replace(values=values)), threshold).verdicts.states
        == State.EVENT
    )
    delays = [
        rows.times[span][is_told[span]][0] - rows.times[span.start] if is_told[span].any() else np.nan for span in spans
    ]
    last = spans[-1]
    shown = slice(max(3 * last.start - 2 * last.stop, 0), 2 * last.stop - last.start)
    return Trial(
        channels,
        size,
        changes,
        np.array(delays),
        (rows.times[shown], values[group[0], shown].copy(), is_told[shown].copy()),
    )
