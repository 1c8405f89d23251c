"""The words that people see for the fixed names of tables and columns."""

from clearwell.messages import _
from clearwell.water.indicators import indicators


def table_title(name: str) -> str:
    return {
        "table": _("Results"),
        "columns": _("Columns"),
        "skipped": _("Skipped rows"),
        "periods": _("By station and period"),
        "basins": _("By basin"),
        "cities": _("By city"),
        "ccme": _("CCME water quality index"),
        "by_step": _("Errors by step"),
        "reliability": _("How often warnings came true"),
    }.get(name, name)


def column_title(name: str) -> str:
    if indicator := indicators().get(name):
        return f"{indicator.name} ({indicator.shown_unit})" if indicator.shown_unit else indicator.name
    return {
        "station": _("Station"),
        "origin": _("Forecast made"),
        "time": _("Time"),
        "step": _("Step"),
        "observed": _("Observed"),
        "forecast": _("Forecast"),
        "lower": _("Lower (90%)"),
        "upper": _("Upper (90%)"),
        "p_exceed": _("Chance of crossing"),
        "crossed": _("Share that crossed"),
        "forecasts": _("Forecasts"),
        "mae": _("Mean absolute error"),
        "mae_last_reading": _("Error of the last reading"),
        "ratio": _("Ratio"),
        "coverage": _("Share inside the range"),
    }.get(name, name)
