"""From a table to what one series is forecast from: its own readings, its neighbours', and a model's memory."""

from dataclasses import replace
from functools import cache
from typing import TypeAlias

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.forecasting.forecaster import Forecaster
from clearwell.forecasting.matching import columns_for, require_same_water, target_for, with_absent_inputs
from clearwell.forecasting.request import Request
from clearwell.messages import _
from clearwell.output import PathLike
from clearwell.series.network import Network, times_read
from clearwell.series.observations import Observations
from clearwell.series.standard_time import StandardTime
from clearwell.series.upstream import read_upstream
from clearwell.tables import Samples
from clearwell.tables.selection import given_time, numeric_column, one_series
from clearwell.water.headings import indicator_name

Register: TypeAlias = PathLike | pd.DataFrame | None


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
        own = Observations.of(chosen, column, StandardTime.of(chosen))
        return self._in_network(own, chosen, self._network.candidates(own.station), ahead)

    def for_model(self, station: str | None, model: Forecaster) -> Observations:
        """With the columns and neighbours that the model uses. Its own station may have no rows at all."""
        column = target_for(model, self._samples)
        if station is None and len(self._rows) > 1:
            station = model.station
        if self._rows and station == model.station and station not in self._rows and model.memory:
            chosen = replace(self._samples, table=self._samples.table.iloc[:0])
        else:
            chosen = self._of_station(station)
            chosen = one_series(chosen, column.name, station, self._request.sample_type or _type_among(model, chosen))
        standard_time = StandardTime.of(self._samples if chosen.table.empty else chosen)
        standard_time = standard_time.continuing(model.memory.ahead_of_utc if model.memory else None)
        chosen = with_absent_inputs(model, chosen)
        columns = columns_for(model, chosen)
        own = Observations.of(chosen, column, standard_time, [each.name for each in columns.values()])
        require_same_water(model, own)
        own = replace(own, station=own.station or model.station, sample_type=own.sample_type or model.sample_type)
        own = self._in_network(
            own, chosen, model.neighbour_names, [columns[name].name for name in model.design.known_ahead]
        )
        return own.renamed({column.name: name for name, column in columns.items()})

    def _of_station(self, station: str | None) -> Samples:
        """All the rows, unless the name is written just as in the table."""
        if station not in self._rows:
            return self._samples
        return replace(self._samples, table=self._samples.table.iloc[self._rows[station]])

    def _in_network(
        self, own: Observations, chosen: Samples, stations: list[str], known_ahead: list[str]
    ) -> Observations:
        now = self._newest(tuple(known_ahead)) if self._now is None else self._now
        observations = replace(
            own,
            row_times=np.unique(times_read(chosen.table, chosen.readings, known_ahead, own.standard_time)),
            neighbours=self._network.traces(stations, own.target.name, own.sample_type, own.standard_time),
            known_ahead=known_ahead,
            now=None if now is None else own.standard_time.moment(now),
            is_now_given=self._now is not None,
        )
        observations.require_dates_by_now()
        return observations


def _type_among(model: Forecaster, samples: Samples) -> str | None:
    has_it = "sample_type" in samples.table and np.any(samples.table["sample_type"] == model.sample_type)
    return model.sample_type if has_it else None
