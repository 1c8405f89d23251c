"""A city's yearly sewage, forecast to planning years."""

from clearwell.planning.job import plan
from clearwell.planning.results import Plan

__all__ = ["Plan", "plan"]
