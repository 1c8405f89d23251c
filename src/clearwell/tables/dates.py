"""What one date or time of day says, before the order of day and month is known."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from clearwell.water.spelling import plain

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIRST_DAYS = {"上旬": 1, "中旬": 11, "下旬": 21, "上半月": 1, "下半月": 16, "上": 1}
_QUARTERS = {"1": 1, "2": 2, "3": 3, "4": 4, "一": 1, "二": 2, "三": 3, "四": 4}
_ZONES = {
    **{"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "hkt": 8, "北京时间": 8},
    **{"ast": -4, "adt": -3, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"akst": -9, "akdt": -8, "hst": -10},
}
_WEEKDAY = re.compile(r"\(?(?:星期|周)[一二三四五六日天]\)?|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b,?")
_TIME_OF_DAY = re.compile(
    r"(?P<before>上午|下午|晚上|凌晨)?\s*(?P<hour>\d{1,2})"
    r"(?:[:时点h](?:(?P<minute>\d{1,2})(?:[:分](?:(?P<second>\d{1,2}(?:\.\d+)?)秒?)?)?)?|(?=\s*[ap]\.?m))"
    r"\s*(?P<after>[ap]\.?m\.?|上午|下午)?\s*(?P<zone>.*)"
)
TIME_OF_DAY_START = r"(?:[上下]午|晚上|凌晨)?\s*\d{1,2}(?:[:：时点]|\s*[aApP]\.?[mM]\b)"
_EXCEL_EPOCH = datetime(1899, 12, 30)
_START_OF_YEAR = "YYYY0101000000"  # completes digits that stop at the year, month, day, hour or minute


class Day(NamedTuple):
    """Three numbers. If `settled` they are year, month and day, where a year of 0 is missing; else as written.

    As written, a third number of -1 is missing.
    """

    numbers: tuple[int, int, int]
    settled: bool = True
    seconds: float = 0


class TimeOfDay(NamedTuple):
    seconds: float
    offset: float | None = None  # hours ahead of UTC


def parse_day(text: str) -> Day | None:
    """Read a date.

    >>> parse_day("2024年3月下旬").numbers, parse_day("5 Jan 2024").numbers, parse_day("45296").numbers
    ((2024, 3, 21), (2024, 1, 5), (2024, 1, 5))
    """
    text = _WEEKDAY.sub("", plain(text).lower()).strip(" ,'")
    if not 0 < len(text) <= 40:
        return None
    if re.fullmatch(r"\d{5}([.,]\d+)?|\d{6,14}|\d{4}", text):
        return _from_digits(text)
    if quarter := re.fullmatch(r"(\d{4})\W?年?(?:q([1-4])|第?([1-4一二三四])季度?)", text):
        number = _QUARTERS[quarter[2] or quarter[3]]
        return Day((int(quarter[1]), 3 * number - 2, 1))
    if chinese := re.fullmatch(r"(?:(\d{4}|\d\d) ?年度?)? ?(?:(\d{1,2}) ?月份? ?(?:(\d{1,2}) ?[日号]?|(\D+))?)?", text):
        return _from_chinese(*chinese.groups())
    numbers = re.findall(r"\d+", text)
    if word := re.fullmatch(r"[\d\W]*(?:(?:st|nd|rd|th)\b\W*)?([a-z]{3,9})(?:[\d\W]|st|nd|rd|th)*", text):
        return _with_month_name(word[1], numbers, starts_with_name=text.startswith(word[1]) and " " not in text)
    if re.fullmatch(r"\d+(?: ?[-/. ] ?\d+){1,2}\.?", text):
        return _from_numbers(numbers)
    return None


def _from_chinese(year: str | None, month: str | None, day: str | None, part_of_month: str | None) -> Day | None:
    if day:
        first_day = int(day)
    elif not part_of_month:
        first_day = 1
    elif part_of_month in _FIRST_DAYS:
        first_day = _FIRST_DAYS[part_of_month]
    else:
        return None
    return Day((full_year(int(year)) if year else 0, int(month) if month else 1, first_day))


def _from_numbers(numbers: list[str]) -> Day | None:
    """Two or three numbers. Only one of four digits is known to be the year."""
    first, second, *rest = map(int, numbers)
    if len(numbers[0]) == 4:
        return Day((first, second, rest[0] if rest else 1))
    if len(numbers[1]) == 4:
        return None if rest else Day((second, first, 1))
    return Day((first, second, rest[0] if rest else -1), settled=False)


def _from_digits(text: str) -> Day | None:
    is_excel_serial = not text.isdigit() or len(text) == 5
    is_unix_seconds = len(text) == 10 and not text.startswith(("19", "20"))
    is_unix_milliseconds = len(text) == 13
    if is_excel_serial:
        moment = _EXCEL_EPOCH + timedelta(seconds=_snapped(float(text.replace(",", ".")) * 86400))
    elif is_unix_seconds or is_unix_milliseconds:
        moment = datetime(1970, 1, 1) + timedelta(seconds=int(text[:10]))
    elif len(text) % 2 == 0:
        full = text + _START_OF_YEAR[len(text) :]
        month, day, hour, minute, second = (int(full[at : at + 2]) for at in range(4, 14, 2))
        return Day((int(text[:4]), month, day), seconds=3600 * hour + 60 * minute + second)
    else:
        return None
    return Day(moment.timetuple()[:3], seconds=3600 * moment.hour + 60 * moment.minute + moment.second)


def _snapped(seconds: float) -> int:
    """A spreadsheet's fraction of a day is rounded, so 04:00 may come as 03:59:57."""
    minute = 60 * round(seconds / 60)
    return minute if abs(seconds - minute) < 5 else round(seconds)


def _with_month_name(word: str, numbers: list[str], *, starts_with_name: bool) -> Day | None:
    if word[:3] not in _MONTHS or len(numbers) > 2:
        return None
    month = _MONTHS.index(word[:3]) + 1
    if len(numbers) == 2:
        day, year = numbers
        if len(day) == 4:
            day, year = year, day
        return Day((full_year(int(year)), month, int(day)))
    if numbers and (len(numbers[0]) == 4 or starts_with_name):  # Excel shows a month as "Jan-24", a day as "24-Jan"
        return Day((full_year(int(numbers[0])), month, 1))
    return Day((0, month, int(numbers[0]) if numbers else 1))


def full_year(year: int) -> int:
    """Two digits turn over where POSIX has them do so."""
    if year >= 100:
        return year
    return 2000 + year if year < 69 else 1900 + year


def parse_time_of_day(text: str) -> TimeOfDay | None:
    """Empty text is midnight.

    >>> parse_time_of_day("2:30 PM"), parse_time_of_day("24:00+08:00")
    (TimeOfDay(seconds=52200.0, offset=None), TimeOfDay(seconds=86400.0, offset=8.0))
    """
    text = plain(text).lower()
    if not text:
        return TimeOfDay(0.0)
    if re.fullmatch(r"0[.,]\d+", text):
        return TimeOfDay(_snapped(float(text.replace(",", ".")) * 86400))
    if text.isdigit():
        text = f"{text[:-2]}:{text[-2:]}" if len(text) > 2 else f"{text}:00"
    if not (found := _TIME_OF_DAY.fullmatch(text)):
        return None
    hour, minute, second = int(found["hour"]), int(found["minute"] or 0), float(found["second"] or 0)
    half_of_day = found["before"] or found["after"]
    if half_of_day and hour <= 12:
        hour %= 12
        if half_of_day.startswith(("p", "下午", "晚上")):
            hour += 12
    seconds, offset = 3600 * hour + 60 * minute + second, parse_zone(found["zone"])
    if seconds > 86400 or minute > 59 or second > 60:
        return None
    if found["zone"] and offset is None:
        return None
    return TimeOfDay(seconds, offset)


def parse_zone(text: str) -> float | None:
    """Hours ahead of UTC, from an offset or a zone's letters."""
    text = plain(text).lower().strip("() ")
    return _ZONES[text] if text in _ZONES else parse_offset(text)


def parse_offset(text: str) -> float | None:
    """Hours ahead of UTC, from lower-case text such as "utc+8" or "-03:30"."""
    found = re.fullmatch(r"(?:utc|gmt)? ?([-+])(0?\d|1[0-4]):?(00|30|45)?", text)
    if not found:
        return None
    hours = int(found[2]) + int(found[3] or 0) / 60
    return -hours if found[1] == "-" else hours
