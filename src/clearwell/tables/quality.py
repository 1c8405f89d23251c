"""Flags for readings that look wrong in their series. They only mark: a spike may be the pollution event."""

import numpy as np
import pandas as pd

from clearwell.tables.flags import SUFFIX, Flags

_LEAST_READINGS = 20
_CHANCE = 1e-6  # a run is flagged when the series would make it by itself less often than this
_NEIGHBOURS = 12


def flag_doubtful(table: pd.DataFrame, names: list[str]) -> None:
    """Add "spike", "stuck" and "filled" to the flag columns, judging each station and sample type apart."""
    if "time" not in table or len(table) < _LEAST_READINGS:
        return
    keys = [key for key in ("station", "sample_type") if key in table]
    series = table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy() if keys else np.zeros(len(table), int)
    dated = np.flatnonzero(table["time"].notna())
    seconds = (table["time"] - table["time"].min()).dt.total_seconds().to_numpy()
    order = dated[np.lexsort((seconds[dated], series[dated]))]
    seconds, series = seconds[order], series[order]
    for name in names:
        flags = Flags.of(table, name)
        values = np.where(flags.has("<", ">"), np.nan, table[name].to_numpy(float))[order]
        known = np.flatnonzero(~np.isnan(values))
        ends = np.flatnonzero(np.diff(series[known])) + 1
        found: dict[str, list[np.ndarray]] = {"spike": [], "stuck": [], "filled": []}
        for rows in np.split(known, ends):
            if len(rows) >= _LEAST_READINGS:
                x, t = values[rows], seconds[rows]
                for word, mask in (("spike", spikes(x)), ("stuck", stuck(x, t)), ("filled", filled(x, t))):
                    found[word].append(order[rows[mask]])
        for word, pieces in found.items():
            flags.add(np.concatenate([np.zeros(0, int), *pieces]), word)
        if flags:
            table[name + SUFFIX] = flags.texts()


def spikes(x: np.ndarray) -> np.ndarray:
    """Single readings that leave both neighbours by over eight times the usual change nearby, and by a tenth."""
    change = np.diff(x)
    size = np.abs(change)
    jump = np.minimum(size[:-1], size[1:])
    at = np.flatnonzero(
        (change[:-1] * change[1:] < 0) & (jump > np.maximum(4 * np.median(size[::7]), 0.1 * np.abs(x[:-2])))
    )
    summed = np.concatenate([[0], np.cumsum(size)])
    first, last = np.maximum(at - _NEIGHBOURS, 0), np.minimum(at + 2 + _NEIGHBOURS, len(size))
    nearby = (summed[last] - summed[first] - size[at] - size[at + 1]) / (last - first - 2)
    mask = np.zeros(len(x), bool)
    if len(at):
        mask[at[(jump[at] > 8 * np.maximum(nearby, size[size > 0].min())) & (x[at] != 0)] + 1] = True
    return mask


def _runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each run of True starts, and its length."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2] - edges[::2]


def _cover(size: int, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    mask = np.zeros(size, bool)
    for start, length in zip(starts, lengths, strict=True):
        mask[start : start + length] = True
    return mask


def _too_long(lengths: np.ndarray, among: int) -> np.ndarray:
    """Which runs are beyond chance. Runs are counted once each, so that the faults do not excuse themselves."""
    usual = np.minimum(lengths, 4).sum()
    going_on = max((usual + 1) / (among - lengths.sum() + usual + 2), (usual - len(lengths)) / (usual + 5))
    return lengths * np.log(going_on) < np.log(_CHANCE)


def stuck(x: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Repeats of one value, six or more and at most a day apart, for far longer than the series usually rests."""
    starts, lengths = _runs((x[1:] == x[:-1]) & (np.diff(seconds) <= 86400))
    chosen = _too_long(lengths, len(x) - 1) & (lengths >= 5) & (x[starts] != 0)
    return _cover(len(x), starts[chosen] + 1, lengths[chosen])


def filled(x: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Readings inside a sloping straight line that the series would not draw by itself, allowing for rounding."""
    if len(x) < _LEAST_READINGS:
        return np.zeros(len(x), bool)
    change, apart = np.diff(x), np.diff(seconds)
    even = np.abs(np.diff(apart)) <= 0.11 * apart[1:]  # months count as even
    bend, resolution = np.abs(np.diff(change)), _resolution(x)
    mask = np.zeros(len(x), bool)
    for tolerance, least_slope in ((1e-3 * resolution, 0.01 * resolution), (1.01 * resolution, 2 * resolution)):
        sloping = even & (np.abs(change[1:]) > least_slope)
        starts, lengths = _runs(sloping & (bend <= tolerance))
        # A smooth curve drifts out of a straight run; a filled gap starts and ends with a kink.
        kink = np.maximum(bend[np.maximum(starts - 1, 0)], bend[np.minimum(starts + lengths, len(bend) - 1)])
        chosen = (lengths >= 2) & (kink > 2.5 * tolerance)
        finer = _is_finer(x[starts + 1], resolution)  # more decimals than the instrument gives
        chosen &= _too_long(lengths, max(sloping.sum(), 1)) | (finer & (tolerance < resolution))
        mask |= _cover(len(x), starts[chosen] + 1, lengths[chosen])
    return mask if mask.mean() < 0.6 else np.zeros(len(x), bool)  # a series that is all straight is just a line


def _is_finer(x: np.ndarray, resolution: float) -> np.ndarray:
    units = x / resolution
    return np.abs(units - np.round(units)) > 1e-4


def _resolution(x: np.ndarray) -> float:
    """The coarsest power of ten that most readings are multiples of."""
    some = x[:: len(x) // 200 + 1]
    some = some[some != 0]
    steps = 10.0 ** -np.arange(9)
    whole = (~_is_finer(some[:, None], steps)).sum(axis=0) >= 0.6 * len(some)  # type: ignore[arg-type]
    return float(steps[whole.argmax()] if whole.any() else steps[-1])
