"""Figures, HTML reports and files for every result."""

from clearwell.reports.files import figures, plot, report, write

__all__ = ["figures", "plot", "report", "write"]
