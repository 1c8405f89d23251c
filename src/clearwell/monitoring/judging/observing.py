"""From the archive to what a forecast is made from."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from clearwell.monitoring.archive.extracts import Archive, Extract, Place
from clearwell.monitoring.clock import as_times
from clearwell.series.observations import Observations
from clearwell.series.traces import Trace
from clearwell.tables import Samples


def observations_of(
    archive: Archive, extract: Extract, samples: Samples, target: str, inputs: Iterable[str] | None, now: int
) -> Observations:
    """`samples` are those of the extract. Without `inputs`, every column is one."""
    own = Observations.of(samples, archive.columns[target], archive.clock.standard_time, inputs)
    is_read = np.zeros(len(extract.seconds), bool)
    for name in samples.readings:
        is_read |= ~np.isnan(extract.cells[name])
    return replace(own, row_times=as_times(np.unique(extract.seconds[is_read])), now=as_times(now)[()])


def neighbour_traces(archive: Archive, places: Iterable[Place], target: str, first: int, last: int) -> dict[str, Trace]:
    traces = {}
    for place in places:
        extract = archive.extract(place, first, last, [target])
        if len(extract.seconds):
            traces[place.station] = Trace.of(archive.samples([extract]).table, target, as_times(extract.seconds))
    return traces
