"""Telling a column that was drawn in straight lines between its real readings. Such a value knows the next one."""

import numpy as np

_STEPS = 10.0 ** np.arange(1, -8, -1)
_MOST_DRAWN = 0.1  # of the steep stretches
_MOST_DRAWN_OF_ALL = 0.04


def resolution(values: np.ndarray) -> float:
    """The coarsest power of ten that nearly all of the readings are multiples of; 0 for unrounded ones.

    >>> resolution(np.array([3.4, 0.25, np.nan, 7])), resolution(np.array([1 / 3]))
    (0.01, 0.0)
    """
    known = values[~np.isnan(values) & (values != 0)][-500:]
    multiples = known / _STEPS[:, None]
    fits = np.count_nonzero(np.abs(multiples - np.round(multiples)) < 1e-4, axis=1) > 0.95 * len(known)
    return float(_STEPS[fits.argmax()]) if fits.any() else 0.0


def is_interpolated(values: np.ndarray) -> bool:
    """Whether, where the column moves, it runs straight to within rounding and then turns sharply.

    A smooth sensor bends by a little about as often as by nothing; a drawn line bends by nothing or by much.
    """
    change = np.diff(values)
    sizes = np.abs(change[~np.isnan(change)])
    if not sizes.any():
        return False
    digit = 1.01 * max(resolution(values), 1e-4 * sizes.mean())
    bends = np.abs(np.diff(change))[np.abs(change[:-1]) > 2.5 * digit]
    straight, slight, sharp = np.histogram(bends[~np.isnan(bends)], [0, digit, 3 * digit, np.inf])[0]
    is_often_straight = straight - 3 * slight > max(_MOST_DRAWN * len(bends), _MOST_DRAWN_OF_ALL * len(sizes), 10)
    return bool(is_often_straight and sharp > slight)
