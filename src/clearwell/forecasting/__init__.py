"""Forecasts with intervals and early warning, and their backtests."""

from typing import TYPE_CHECKING

from clearwell.lazy import on_first_use

if TYPE_CHECKING:
    from clearwell.forecasting.jobs import backtest, forecast
    from clearwell.forecasting.many import Many
    from clearwell.forecasting.model import ForecastModel
    from clearwell.forecasting.results import Backtest, Forecast

__all__ = ["Backtest", "Forecast", "ForecastModel", "Many", "backtest", "forecast"]
__getattr__ = on_first_use(
    __name__,
    {
        "jobs": ["backtest", "forecast"],
        "many": ["Many"],
        "model": ["ForecastModel"],
        "results": ["Backtest", "Forecast"],
    },
)
