"""A reading from the plant, and the words for what can be wrong with it."""

from math import nan
from typing import Any, NamedTuple

from clearwell.messages import _


class Signal(NamedTuple):
    """A reading with what the plant says of it: whether it is `good`, and its `age` in seconds."""

    value: float | None
    good: bool = True
    age: float = 0


def as_number(value: Any) -> float:
    """NaN for whatever a plant or a person gives in place of a number."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return nan


def good_value(reading: Any) -> float:
    """A number, None or a `Signal` as a number: NaN unless the plant vouches for it."""
    signal = reading if isinstance(reading, Signal) else Signal(reading)
    return as_number(signal.value) if signal.good else nan


def fault_text(fault: str) -> str:
    return fault_texts()[fault]


def fault_texts() -> dict[str, str]:
    return {
        "missing": _("missing"),
        "status": _("bad status"),
        "stale": _("stale"),
        "range": _("out of range"),
        "spike": _("spike"),
        "flat": _("flat line"),
        "frozen": _("stopped moving"),
        "step": _("sudden step"),
        "noisy": _("noisy"),
        "unfamiliar": _("far outside the model's records"),
    }
