"""Noticing a pollution event as it begins, and telling it from a faulty sensor."""

from typing import TYPE_CHECKING

from clearwell.lazy import on_first_use

if TYPE_CHECKING:
    from clearwell.detecting.job import DetectionModel, detect
    from clearwell.detecting.results import Detection

__all__ = ["Detection", "DetectionModel", "detect"]
__getattr__ = on_first_use(__name__, {"job": ["DetectionModel", "detect"], "results": ["Detection"]})
