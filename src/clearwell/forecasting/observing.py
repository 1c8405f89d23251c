"""From a table to what one series is forecast from: its own readings, its neighbours', and a model's memory."""

from dataclasses import replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.forecasting.forecaster import Forecaster
from clearwell.forecasting.request import Request
from clearwell.messages import _, listed
from clearwell.output import PathLike
from clearwell.series.network import Network
from clearwell.series.observations import Observations
from clearwell.series.standard_time import StandardTime
from clearwell.series.upstream import read_upstream
from clearwell.tables import Samples
from clearwell.tables.selection import numeric_column, one_series, parse_time
from clearwell.tables.wording import sample_type_name
from clearwell.water.headings import indicator_name

Register: TypeAlias = PathLike | pd.DataFrame | None
_CLOCK = ("now", "today", "现在", "今天")


class Observer:
    """Picks series out of one table, which it has indexed once."""

    def __init__(self, samples: Samples, request: Request, register: Register = None) -> None:
        samples.require_time()
        self._samples, self._request = samples, request
        self._rows = samples.table.groupby("station").indices if "station" in samples.table else {}
        upstream = None if register is None else read_upstream(register, samples)
        self._network = Network(samples, upstream)
        self._newest = cache(self._network.newest)
        self._now = given_time(request.now, samples)

    def to_fit(self, station: str | None, target: str) -> Observations:
        """With every other column, and the stations that may be its neighbours."""
        column, ahead = numeric_column(self._samples, target), self._request.inputs_ahead(self._samples)
        if column.name in ahead:
            raise InputError(_("{name} is the target. Take it out of `known_ahead`.", name=indicator_name(column.name)))
        chosen = one_series(self._of_station(station), column.name, station, self._request.sample_type)
        own = Observations.of(chosen, column, StandardTime.of(chosen.table["time"]))
        return self._in_network(own, self._network.candidates(own.station), ahead)

    def for_model(self, station: str | None, model: Forecaster) -> Observations:
        """With the columns and neighbours that the model uses. Its own station may have no rows at all."""
        column = numeric_column(self._samples, model.target)
        _require_columns(model, self._samples)
        if station is None and len(self._rows) > 1:
            station = model.station
        if self._rows and station == model.station and station not in self._rows and model.memory:
            chosen = replace(self._samples, table=self._samples.table.iloc[:0])
        else:
            chosen = self._of_station(station)
            chosen = one_series(chosen, column.name, station, self._request.sample_type or _type_among(model, chosen))
        standard_time = StandardTime.of(self._samples.table["time"] if chosen.table.empty else chosen.table["time"])
        if standard_time.zone and model.memory and model.memory.ahead_of_utc is not None:
            standard_time = replace(standard_time, ahead=model.memory.ahead_of_utc)
        own = Observations.of(chosen, column, standard_time, model.input_names)
        _require_same_water(model, own)
        own = replace(own, station=own.station or model.station, sample_type=own.sample_type or model.sample_type)
        return self._in_network(own, model.neighbour_names, list(model.design.known_ahead))

    def _of_station(self, station: str | None) -> Samples:
        """All the rows, unless the name is written just as in the table."""
        if station not in self._rows:
            return self._samples
        return replace(self._samples, table=self._samples.table.iloc[self._rows[station]])

    def _in_network(self, own: Observations, stations: list[str], known_ahead: list[str]) -> Observations:
        times = [time for time in (self._now, self._newest(tuple(known_ahead))) if time is not None]
        return replace(
            own,
            neighbours=self._network.traces(stations, own.target.name, own.sample_type, own.standard_time),
            known_ahead=known_ahead,
            now=max(map(own.standard_time.moment, times), default=None),
        )


def given_time(now: Any, samples: Samples) -> pd.Timestamp | None:
    times = samples.table["time"]
    if now is None:
        return None
    if isinstance(now, str) and now.strip().lower() in _CLOCK:
        return pd.Timestamp.now(times.dt.tz)
    return parse_time(now, times, "`now`")


def _type_among(model: Forecaster, samples: Samples) -> str | None:
    has_it = "sample_type" in samples.table and np.any(samples.table["sample_type"] == model.sample_type)
    return model.sample_type if has_it else None


def require_target(model: Forecaster, targets: list[str]) -> None:
    if others := [name for name in targets if name != model.target]:
        raise InputError(
            _(
                "The model forecasts {ours}, not {asked}. Change `target` or `model`.",
                ours=indicator_name(model.target),
                asked=listed(map(indicator_name, others)),
            )
        )


def _require_columns(model: Forecaster, samples: Samples) -> None:
    column = samples.column(model.target)
    if column.measures:
        require_target(model, [column.name])
    if model.unit and column.unit and model.unit != column.unit:
        raise InputError(
            _(
                "{file} has {name} in {unit}, and the model in {ours}. Correct it with `columns`, or fit again.",
                file=samples.source,
                name=indicator_name(column.name),
                unit=column.unit,
                ours=model.unit,
            )
        )
    readings = samples.readings
    if missing := [name for name in model.input_names if name not in readings]:
        raise InputError(
            _(
                "{file} lacks columns that the model uses: {names}. Add them, or fit again without `model`.",
                file=samples.source,
                names=listed(map(indicator_name, missing)),
            )
        )


def _require_same_water(model: Forecaster, own: Observations) -> None:
    if model.station and own.station and model.station != own.station:
        raise InputError(
            _(
                "The model was fitted to {ours}, not {asked}. Each station needs its own: change `station` or `model`.",
                ours=model.station,
                asked=own.station,
            )
        )
    if model.sample_type and own.sample_type and model.sample_type != own.sample_type:
        raise InputError(
            _(
                "The model was fitted to the sample type “{ours}”, not “{asked}”. Change `sample_type` or `model`.",
                ours=sample_type_name(model.sample_type),
                asked=sample_type_name(own.sample_type),
            )
        )
