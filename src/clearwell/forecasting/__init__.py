"""Forecasts with intervals and early warning, and their backtests."""

from clearwell.forecasting.jobs import backtest, forecast
from clearwell.forecasting.many import Many
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.results import Backtest, Forecast

__all__ = ["Backtest", "Forecast", "ForecastModel", "Many", "backtest", "forecast"]
