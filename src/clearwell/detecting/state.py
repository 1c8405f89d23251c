"""All that the detector remembers of a station. Its size does not depend on how many readings it has seen.

Model files hold these fields by name, and the enums by number. Times are seconds of standard time.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

SLOTS_A_DAY = 48
DAYS_KEPT = 28
READINGS_KEPT = 8
FIRST_READINGS = 7
PERIODS_KEPT = 120  # of six hours


class State(IntEnum):
    """Of a row. Several stations take the highest."""

    NORMAL = 0
    UNKNOWN = 1
    FAULT = 2
    EVENT = 3


class Kind(IntEnum):
    """Of an episode. From `JUMP` on they are faults, and a row with several is named for the highest."""

    NONE = 0
    EVENT = 1
    ROUTINE = 2
    JUMP = 3  # until the next readings settle it
    SPIKE = 4
    SILENT = 5
    STUCK = 6
    NOISE = 7
    CALIBRATION = 8
    UNUSABLE = 9
    ZERO = 10
    OUT_OF_WATER = 11
    MAINTENANCE = 12


class Doubt(IntEnum):
    """Why a sensor's part in an event may be a fault after all."""

    NONE = 0
    AFTER_GAP = 1
    HELD = 2
    AT_ZERO = 3
    ONE_READING = 4


class Nature(IntEnum):
    """What a column measures, as far as that changes how it is judged. From `FLOW` on, it is only context."""

    OTHER = 0
    POLLUTANT = 1  # it varies in proportion to its level
    TURBIDITY = 2
    TEMPERATURE = 3
    PH = 4
    OXYGEN = 5
    CONDUCTIVITY = 6
    DISINFECTANT = 7
    FLOW = 8  # or a pressure, or a water level
    RAIN = 9


# What is kept of each day, by its place in `today`, `days` and `usual`.
DAILY_FIGURES = 8
(
    ERROR,  # the largest departure that two readings running made
    WANDER,  # how far the level left the slow level
    RANGE,
    LOW,
    HIGH,
    ZIGZAG,  # the largest change that was undone at once
    REST,  # the longest time at one value
    PAUSE,  # and between readings
) = range(DAILY_FIGURES)

SENSOR = np.dtype(
    [
        ("nature", "i8"),
        ("stage", "i8"),  # of treatment; sensors at different ones are not on one sonde
        # Its readings so far.
        ("readings", "i8"),
        ("read_at", "f8"),
        ("sound_at", "f8"),  # of the last reading that was a number, and not marked
        ("step", "f8"),
        ("hole_from", "f8"),  # its longest recent time without a reading
        ("hole_to", "f8"),
        ("value", "f8"),
        ("repeats", "i8"),
        ("changed_at", "f8"),
        ("changes", "i8"),
        ("least_change", "f8"),
        ("last_digit", "f8"),
        ("detection_limit", "f8"),
        # What is expected of it.
        ("learnt", "i8"),  # readings
        ("first_readings", "f8", FIRST_READINGS),
        ("first_level", "f8"),
        ("level", "f8"),
        ("slow_level", "f8"),
        ("calm_level", "f8"),  # the level before the present departure began to pull it
        ("former_level", "f8"),
        ("former_until", "f8"),
        ("followed_at", "f8"),
        ("daily_shape", "f8", SLOTS_A_DAY),
        ("today", "f8", DAILY_FIGURES),
        ("days", "f8", (DAILY_FIGURES, DAYS_KEPT)),
        ("usual", "f8", DAILY_FIGURES),
        ("days_seen", "i8"),
        ("day_length", "f8"),
        ("day_low", "f8"),
        ("day_high", "f8"),
        ("last_error", "f8"),
        ("recent_error", "f8"),
        ("calm_error", "f8"),  # the recent error before the present departure, which must not excuse itself
        ("mean_error", "f8"),
        ("last_change", "f8"),
        ("upset", "f8"),  # the share of the last days that it spent in events
        # Its newest reading.
        ("is_read", "?"),
        ("is_sound", "?"),
        ("is_bound", "?"),  # under the detection limit
        ("is_over_range", "?"),
        ("is_running_out", "?"),
        ("is_in_excess", "?"),
        ("usual_until", "f8"),  # when it was last within the range of an ordinary day
        ("elapsed", "f8"),  # since the sound reading before
        ("previous", "f8"),
        ("resolution", "f8"),
        ("size", "f8"),  # what the shape and the daily figures are multiples of
        ("shape", "f8"),
        ("expected", "f8"),
        ("unit", "f8"),  # the size of an ordinary day's largest departure
        ("width", "f8"),  # the unit, widened for the time that the level has not been followed
        ("sharpness", "f8"),  # how much more exact it is than its unit allows for
        ("departures", "f8", READINGS_KEPT),  # in widths, the newest first
        ("lasting", "f8"),
        ("restless", "f8"),
        ("away_since", "f8"),
        # The fault that it has.
        ("finding", "i8"),  # from the newest reading
        ("last_leap", "f8"),
        ("last_leap_reading", "i8"),
        ("reversals", "i8"),  # a bit for each recent reading
        ("reversal_count", "i8"),
        ("noise", "f8"),  # the mean of its last changes, in widths
        ("still_value", "f8"),  # which it has kept very near
        ("still_since", "f8"),
        ("still_range", "f8"),  # its daily range then
        ("dead_at", "f8"),
        ("calibrated_at", "f8"),
        ("stepped_from", "f8"),
        ("is_after_service", "?"),
        ("failures", "i8"),  # lately, each within hours of the last
        ("failed_at", "f8"),
        ("stuck_since", "f8"),  # over spells that follow each other closely
        ("stuck_at", "f8"),
        ("fault", "i8"),
        ("fault_start", "f8"),
        ("fault_announced", "f8"),
        ("fault_end", "f8"),
        ("fault_readings", "i8"),
        ("fault_value", "f8"),
        ("fault_expected", "f8"),
        # Its part in the event that is open; for context, its last large change.
        ("is_moved", "?"),
        ("moved_for", "f8"),  # since it last went clearly further than `reached`
        ("reached", "f8"),
        ("far_readings", "i8"),
        ("is_adopted", "?"),
        ("doubt", "i8"),
        ("peak", "f8"),
        ("peak_bound", "i8"),  # -1 under the detection limit, 1 over the range
        ("peak_at", "f8"),
        ("peak_value", "f8"),
        ("peak_expected", "f8"),
    ],
    align=True,
)

STATION = np.dtype(
    [
        ("time", "f8"),
        ("state", "i8"),
        ("related_at", "f8"),
        ("period_began", "f8"),
        ("period_peak", "f8"),
        ("periods", "i8"),
        ("period_peaks", "f8", PERIODS_KEPT),
        ("roughness", "f8"),
        ("is_open", "?"),  # whether there is an event, or was one so lately that it may resume
        ("start", "f8"),
        ("announced", "f8"),  # NaN while it is routine
        ("end", "f8"),
    ],
    align=True,
)

# One sensor's part in an episode.
ENTRY = np.dtype(
    [
        ("kind", "i8"),
        ("sensor", "i8"),
        ("start", "f8"),
        ("announced", "f8"),
        ("end", "f8"),
        ("is_over", "?"),
        ("at", "f8"),
        ("value", "f8"),
        ("expected", "f8"),
        ("bound", "i8"),
        ("peak", "f8"),
        ("doubt", "i8"),
        ("is_adopted", "?"),
    ],
    align=True,
)

# Records of those types, which Numba lets a kernel use by attribute.
Sensor: TypeAlias = Any
Station: TypeAlias = Any

_FIRST_TOGETHER = 0.05  # a departure's mean square, to begin with


def new_sensors(count: int) -> np.ndarray:
    sensors = np.zeros(count, SENSOR)
    for never in (
        "read_at",
        "sound_at",
        "former_until",
        "dead_at",
        "calibrated_at",
        "failed_at",
        "stuck_at",
        "peak_at",
        "day_high",
    ):
        sensors[never] = -np.inf
    sensors["last_digit"] = 1
    sensors["least_change"] = sensors["day_low"] = np.inf
    return sensors


def new_station() -> np.ndarray:
    station = np.zeros(1, STATION)
    station["time"] = station["end"] = station["related_at"] = station["period_began"] = -np.inf
    station["state"], station["roughness"] = State.UNKNOWN, 1
    return station


def new_together(sensors: int) -> np.ndarray:
    """The running products of each two sensors' departures."""
    return _FIRST_TOGETHER * np.eye(sensors)
