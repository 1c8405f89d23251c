"""When a place's silence is an alert."""

import numpy as np

from clearwell.detecting.faults import RETIRED_AFTER
from clearwell.durations import HOUR, duration_seconds
from clearwell.monitoring.judging.context import Case

_WAITS_KEPT, _LEAST_WAITS = 3, 2
_SLACK = 1.1
_RETIRED_AFTER_SILENCES = 10


def waits_after(case: Case, seconds: np.ndarray) -> list[int]:
    """A station whose readings come once a day is overdue each time, and each time the gap is filled.

    Two such deliveries running teach its rhythm. One that comes in time, or leaves a gap, unlearns it.
    """
    before = case.before
    if before.last is None or case.last <= before.last:
        return before.waits
    gaps = np.diff(np.r_[before.last, seconds[seconds > before.last]])
    if not before.is_old or gaps.max() >= case.patience:
        return []
    return [*before.waits, case.now.seconds - before.last][-_WAITS_KEPT:]


def alert_at(case: Case, waits: list[int]) -> float:
    """The time from which its silence is told."""
    if case.site.settings.silent_after:
        return case.last + duration_seconds(case.site.settings.silent_after, "`silent_after`")
    if len(waits) >= _LEAST_WAITS:
        return case.last + max(case.patience, _SLACK * min(max(waits), 2 * min(waits)) + HOUR)
    return case.last + case.patience


def had_closed(case: Case, newest_anywhere: int) -> bool:
    """It fell silent long before the others did, and before anybody was watching."""
    has_been_heard = case.before.watched_from is not None and case.last > case.before.watched_from
    long_ago = max(RETIRED_AFTER, _RETIRED_AFTER_SILENCES * case.step)
    return not has_been_heard and min(newest_anywhere, case.now.seconds) - case.last > long_ago
