"""Grading samples by a legal standard or the user's own limits, and the periodic report."""

from clearwell.grading.job import grade
from clearwell.grading.results import Grades

__all__ = ["Grades", "grade"]
