"""Which readings not to believe. A reading is judged by itself and earlier ones, so its status never changes."""

from collections.abc import Callable

import numpy as np

from clearwell.series.history import last_where, running_sum
from clearwell.series.traces import Status, Trace, is_bound, is_doubted
from clearwell.tables.described import Column
from clearwell.water.indicators import BAD_EITHER_WAY, LOW_IS_BAD, indicators

_LEAST_EARLIER = 8  # readings, to know what is usual
# All nines, and the top of a 16-bit register, wherever the decimal point is put.
CODES = np.unique([digits / 10**places for digits in (999, 9999, 99999, 999999, 32767, 65535) for places in range(4)])
_LEAST_CODE, _LEAST_CODE_OF_RAIN = 9.9, 900
_CODE_WAVER = 2e-4  # a register's top may come through a converter a digit short
_CODE_LEAP = 3  # times the reading before; from nearer, an instrument may really have reached the top of its range
_RARE_ZEROS = 0.02  # runs of zeros, for each other reading
_ZEROS_RUNNING = 3
_STANDS_OUT = 4  # times the change that it is measured against
_LEAST_JUMP = 0.6  # of the reading before, so that a steady series may still move by a digit
_REMEMBERED, _LATELY = 2000, 400  # readings
_FREEZING = 0.5  # °C
_LEAST_REPEATS = 5
_USUAL_RESTS, _REMEMBERED_RESTS = 3, 50
_LEAST_MOVES = 20  # earlier changes; a series that has never moved is not stuck
_CHANCE = 1e-6  # a run is doubted once the series would make it by itself less often than this


def checked(trace: Trace, column: Column) -> Trace:
    """Set aside error codes, sudden zeros, stuck readings and unconfirmed jumps."""
    is_concentration = bool(column.holds and indicators()[column.holds].range[0] >= 0)
    can_run_out = not is_concentration or column.holds in (*LOW_IS_BAD, *BAD_EITHER_WAY)

    def is_usual_stop(x: np.ndarray) -> np.ndarray:
        return can_run_out & recurring_zeros(x)

    def may_rest(x: np.ndarray) -> np.ndarray:
        """A pump stops, and a river freezes."""
        return np.abs(x) <= _FREEZING if column.holds == "temp" else (x == 0) & (not is_concentration)

    tests: dict[Status, Callable[[Trace], np.ndarray]] = {
        Status.CODE: lambda left: codes(left.values, _LEAST_CODE),
        Status.ZERO: lambda left: sudden_zeros(left.values, is_concentration) & ~is_usual_stop(left.values),
        Status.STUCK: lambda left: stuck(left) & ~may_rest(left.values),
        Status.JUMP: lambda left: jumps(left.values),
    }
    return _judged(trace, tests)


def checked_for_codes(trace: Trace) -> Trace:
    """For an input that may be rain or a pump, whose zeros, repeats and jumps are real."""
    return _judged(trace, {Status.CODE: lambda left: codes(left.values, _LEAST_CODE_OF_RAIN)})


def _judged(trace: Trace, tests: dict[Status, Callable[[Trace], np.ndarray]]) -> Trace:
    """Each test sees the readings that have passed those before it."""
    status = trace.status.copy()
    rows, left = np.arange(len(trace)), trace
    failed = is_doubted(status)
    for verdict, test in tests.items():
        if failed.any():
            rows, left = rows[~failed], left.take(~failed)
        if len(left) < 2:
            break
        failed = test(left) & ~is_bound(left.status)
        status[rows[failed]] = verdict
    return trace.with_status(status)


def codes(x: np.ndarray, least: float) -> np.ndarray:
    """The numbers that instruments give for a fault, where they come from nowhere.

    >>> codes(np.array([4, 999, 999, 600, 999]), least=10).tolist()
    [False, True, True, False, False]
    """
    if x.max() < least:
        return np.zeros(len(x), bool)
    next_code = CODES[np.minimum(np.searchsorted(CODES, x), len(CODES) - 1)]
    is_code = (x >= least) & (x <= next_code) & (x >= next_code * (1 - _CODE_WAVER))
    return is_code & (x > _CODE_LEAP * np.abs(x[last_where(~is_code)]))


def sudden_zeros(x: np.ndarray, is_concentration: bool) -> np.ndarray:
    """Exact zeros in a series that hardly ever has them, and that did not sink to them step by step."""
    is_zero = x == 0
    if not is_zero.any():
        return is_zero
    before, others = last_where(~is_zero), np.cumsum(~is_zero)
    earlier_runs = np.cumsum(_zeros_begin(x)) - 1
    size = np.abs(np.diff(x, prepend=x[0]))
    usual_size = _running_mean(size)
    is_sudden = np.abs(x[before]) > _STANDS_OUT * usual_size[before]
    if is_concentration:  # unlike a flow, it sinks to zero only from near it, and does not stay exactly there
        last_digit = np.minimum.accumulate(np.where(size > 0, size, np.inf))
        is_sudden |= x[before] > np.maximum(_STANDS_OUT * last_digit, 2 * usual_size)[before]
        is_sudden |= np.arange(len(x)) - before >= _ZEROS_RUNNING
    return is_zero & is_sudden & (others >= _LEAST_EARLIER) & (earlier_runs <= _RARE_ZEROS * others)


def recurring_zeros(x: np.ndarray) -> np.ndarray:
    """Whether zeros have lately come and gone twice before, as when a pump stops every night."""
    return running_sum(_zeros_begin(x), _LATELY) > 2


def _zeros_begin(x: np.ndarray) -> np.ndarray:
    return (x == 0) & np.r_[True, x[:-1] != 0]


def stuck(trace: Trace) -> np.ndarray:
    """Repeats of one value, from where their run outlasts any that the series has been making by itself."""
    x = trace.values
    is_repeat = np.r_[False, (x[1:] == x[:-1]) & (np.diff(trace.times) <= np.timedelta64(36, "h"))]
    is_repeat &= ~is_bound(trace.status)
    start = last_where(~is_repeat)
    repeats = np.arange(len(x)) - start
    if repeats.max() < _LEAST_REPEATS:
        return np.zeros(len(x), bool)
    # A long run counts only briefly toward the usual rate, so that faults do not excuse themselves.
    usual, runs, moves = (
        np.cumsum(counted)[start] for counted in (is_repeat & (repeats <= 4), repeats == 1, ~is_repeat)
    )
    going_on = np.maximum((usual + 1) / (moves + usual + 2), (usual - runs) / (usual + 5))
    is_long = (repeats >= _LEAST_REPEATS) & (moves >= _LEAST_MOVES) & (repeats * np.log(going_on) < np.log(_CHANCE))
    return is_long & (repeats > 3 * _usual_rest(x, repeats, start)) if is_long.any() else is_long


def _usual_rest(x: np.ndarray, repeats: np.ndarray, start: np.ndarray) -> np.ndarray:
    """For a value at which the series has often rested before, such as an analyser's floor, its longest rest there."""
    ends = np.flatnonzero((repeats >= _LEAST_REPEATS) & (np.r_[repeats[1:], 0] == 0))
    rests: dict[float, list[int]] = {}
    at_start = np.zeros(len(x))
    for end in ends:
        earlier = rests.setdefault(x[end], [])
        if len(earlier) >= _USUAL_RESTS:
            at_start[start[end]] = max(earlier[-_REMEMBERED_RESTS:])
        earlier.append(repeats[end])
    return at_start[start]


def jumps(x: np.ndarray) -> np.ndarray:
    """Readings far outside the series' range, reached by a change far beyond its largest. The next may confirm one."""
    change = np.diff(x, prepend=x[0])
    size = np.abs(change)
    is_large = size[1:] > np.maximum(_STANDS_OUT * _running_mean(size)[:-1], _LEAST_JUMP * np.abs(x[:-1]))
    is_jump = np.zeros(len(x), bool)
    for at in np.flatnonzero(is_large) + 1:
        earlier = slice(max(at - _REMEMBERED, 0), at)
        if at >= _LEAST_EARLIER and _is_rare(size[earlier] >= size[at] / _STANDS_OUT):
            is_jump[at] = _is_rare(np.sign(change[at]) * (x[earlier] - x[at]) >= 0)
    goes_on = np.r_[False, is_jump[:-1] & (change[:-1] * change[1:] > 0)]
    return is_jump & ~goes_on


def _is_rare(happened: np.ndarray) -> bool:
    """Once in a hundred, and twice more, so that an earlier spike does not excuse the next."""
    return bool(np.count_nonzero(happened) <= len(happened) / 100 + min(len(happened) / 30, 2))


def _running_mean(size: np.ndarray) -> np.ndarray:
    return running_sum(size, _REMEMBERED) / np.clip(np.arange(len(size)), 1, _REMEMBERED)
