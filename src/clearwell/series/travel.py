"""How long a change takes to pass from one station to another."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from clearwell.series.history import lagged, median_at_phase

_LEAST_PAIRS = 50
_CYCLES = 7
_SPREAD = np.array([1.0, 2, 3, 2, 1])


class Travel(NamedTuple):
    steps: int
    strength: float  # the correlation of the two stations' surprises at that lag, in standard errors


def surprises(x: np.ndarray, cycle: int | None) -> np.ndarray:
    """Each step's change as a rank, so that one storm cannot settle the matter, less what its own past foretold.

    Two stations share the shape of the day without any river between them.
    """
    change = x - lagged(x, 1)
    if cycle and len(x) > 2 * _CYCLES * cycle:
        change = change - lagged(median_at_phase(change, cycle, _CYCLES, least=2), cycle)
    ranks = pd.Series(change).rank().to_numpy()
    ranks = ranks - (np.count_nonzero(~np.isnan(ranks)) + 1) / 2
    now, before = np.nan_to_num(ranks), np.nan_to_num(lagged(ranks, 1))
    return ranks - before * (now @ before) / max(before @ before, 1)


def travel_between(above: np.ndarray, below: np.ndarray, longest: int) -> Travel:
    """The lag, up to `longest` steps, at which the surprises `below` best follow those `above`."""
    size = 2 ** int(np.ceil(np.log2(len(above) + longest + 1)))

    def sums(early: np.ndarray, late: np.ndarray) -> np.ndarray:
        return np.fft.irfft(np.conj(np.fft.rfft(early, size)) * np.fft.rfft(late, size), size)[: longest + 1]

    pairs = sums(~np.isnan(above), ~np.isnan(below)).round()
    above, below = np.nan_to_num(above), np.nan_to_num(below)
    # Both are rough at the same times, so the error of a sum comes from its own terms.
    errors = np.sqrt(np.maximum(sums(above**2, below**2), 1))
    strengths = np.where(pairs >= _LEAST_PAIRS, sums(above, below) / errors, 0)
    # A change spreads out on its way, so a broad peak counts as well as a sharp one.
    broad = np.convolve(strengths, _SPREAD / np.linalg.norm(_SPREAD))[2:-2]
    best = max(strengths, broad, key=np.max)
    return Travel(int(best.argmax()), float(best.max()))
