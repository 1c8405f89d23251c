"""Durations as people write them."""

import re
from datetime import timedelta

from clearwell.errors import InputError
from clearwell.messages import _

HOUR, DAY = 3600, 86400
MONTH = round(365.25 * DAY / 12)
Duration = int | str | timedelta

_UNITS = {
    1: "s|secs?|seconds?|秒",
    60: "min|mins|minutes?|分钟",
    HOUR: "h|hrs?|hours?|个?小时",
    DAY: "d|days?|天|日",
    7 * DAY: "w|wks?|weeks?|周|个?星期",
    MONTH // 3: "dekads?|旬",
    MONTH // 2: "half-?months?|半个?月",
    MONTH: "mo|mons?|months?|个?月",
    3 * MONTH: "q|quarters?|个?季度?",
    12 * MONTH: "y|yrs?|years?|年",
}


_NUMERALS = str.maketrans("一两二三四五六七八九", "1223456789")


def duration_seconds(duration: Duration, option: str) -> int:
    """A bare number is seconds; as text it needs its unit, unless it is 0."""
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else 0 if duration == "0" else duration
    if isinstance(seconds, int | float) and 0 <= seconds < 1e12:
        return round(seconds)
    if found := re.fullmatch(r"\s*(\d{1,9}(?:\.\d+)?)?\s*(\D+?)\s*", _in_digits(str(duration))):
        unit = "mo" if found[2] == "M" else found[2].lower()
        for seconds, spellings in _UNITS.items():
            if re.fullmatch(spellings, unit):
                return round(float(found[1] or 1) * seconds)
    raise InputError(
        _(
            "{option}: {text!r} is not a duration. Write it like 30min, 24h, 7d, 2w or 3mo.",
            option=option,
            text=duration,
        )
    )


def _in_digits(text: str) -> str:
    """Small numbers only. A larger one stays as it is, and is refused.

    >>> _in_digits("七天"), _in_digits("两个月"), _in_digits("二十四小时")
    ('7天', '2个月', '二十四小时')
    """
    return text.translate(_NUMERALS) if re.fullmatch(r"\s*\w\s*[^\d十百千一两二三四五六七八九]+", text) else text
