"""A city's yearly sewage, forecast to planning years."""

from typing import TYPE_CHECKING

from clearwell.lazy import on_first_use

if TYPE_CHECKING:
    from clearwell.planning.job import plan
    from clearwell.planning.results import Plan

__all__ = ["Plan", "plan"]
__getattr__ = on_first_use(__name__, {"job": ["plan"], "results": ["Plan"]})
