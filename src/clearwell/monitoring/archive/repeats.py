"""Which readings an import repeated, packed small: an export that overlaps the last repeats nearly all of its own."""

import zlib

import numpy as np

_TIME_BITS = 36
_EARLIEST = -(2**35)  # seconds; about the year 880


def keys_of(series: np.ndarray, times: np.ndarray) -> np.ndarray:
    return (series << _TIME_BITS) + (times - _EARLIEST)


def packed(keys: np.ndarray) -> bytes | None:
    return zlib.compress(np.diff(np.sort(keys), prepend=0).astype("<i8").tobytes()) if len(keys) else None


def unpacked(content: bytes) -> np.ndarray:
    """
    >>> unpacked(packed(np.array([9, 5, 7]))).tolist()
    [5, 7, 9]
    """
    return np.cumsum(np.frombuffer(zlib.decompress(content), "<i8"))
