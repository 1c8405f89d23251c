"""Grading samples by a legal standard or the user's own limits, and the periodic report."""

from typing import TYPE_CHECKING

from clearwell.lazy import on_first_use

if TYPE_CHECKING:
    from clearwell.grading.job import grade
    from clearwell.grading.results import Grades

__all__ = ["Grades", "grade"]
__getattr__ = on_first_use(__name__, {"job": ["grade"], "results": ["Grades"]})
