"""Running many series: a task for each station and target, in parallel, and resumable."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

import joblib

from clearwell import progress
from clearwell.errors import InputError
from clearwell.forecasting.checkpoints import Checkpoints
from clearwell.forecasting.clusters import Box, client_at
from clearwell.forecasting.folders import SeriesKey, keys_in, load_model, make_folder, model_file
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.observing import Observer
from clearwell.forecasting.reuse import ignored_notes
from clearwell.forecasting.tasks import Batch, Outcome, SeriesTask, run_task
from clearwell.forecasting.training import LEAST_TO_TRAIN
from clearwell.messages import _, language, speaking
from clearwell.tables import Samples
from clearwell.tables.blocks import is_blank
from clearwell.tables.selection import station_meant
from clearwell.tables.settings_files import find_standard

Finished = Iterator[tuple[Outcome, ForecastModel | None]]


def stations_of(samples: Samples, chosen: str | None) -> list[str | None]:
    if "station" not in samples.table:
        return [chosen]
    if chosen is not None:
        return [station_meant(samples, chosen)]
    return list(samples.table["station"][~is_blank(samples.table)].unique())


def run_batch(samples: Samples, batch: Batch, workers: int | None, scheduler: str | None) -> list[Outcome]:
    keys = _keys(samples, batch)
    maker = _Tasks(samples, batch, keys)
    if batch.save_folder:
        make_folder(batch.save_folder)
    checkpoints = Checkpoints(samples, batch)
    done = {key: outcome for key in keys if (outcome := checkpoints.read(key))}
    if done:
        progress.report(_("Resuming: {done:,} of {all:,} are already done", done=len(done), all=len(keys)))
    tasks = maker.of([key for key in keys if key not in done])
    if scheduler:
        finished = _on_cluster(tasks, scheduler)
    elif workers:
        finished = _on_this_machine(tasks, workers)
    elif len(keys) < 200 and (
        batch.model_folder or len(samples.table) < LEAST_TO_TRAIN * len({key.station for key in keys})
    ):
        finished = _on_this_machine(tasks, 1)  # starting processes would cost more than the work
    else:
        finished = _on_this_machine(tasks, joblib.cpu_count())
    for outcome, model in finished:
        if model and batch.save_folder:
            model.save(model_file(batch.save_folder, outcome.key))
        done[outcome.key] = outcome
        checkpoints.write(outcome)
        progress.report(_("Forecasting {n:,} series", n=len(keys)), len(done) / len(keys))
    checkpoints.remove()
    return [done[key] for key in keys]


def _keys(samples: Samples, batch: Batch) -> list[SeriesKey]:
    """Every series of the table, and every saved model whose station the table lacks: that one has gone silent."""
    stations = stations_of(samples, batch.request.station)
    if not stations:
        raise InputError(_("{file} holds only blanks and quality-control samples.", file=samples.source))
    keys = [SeriesKey(station, target) for station in stations for target in batch.targets]
    if batch.model_folder is None:
        return keys
    saved = keys_in(batch.model_folder, [SeriesKey(station, name) for station in stations for name in samples.readings])
    if batch.request.station is not None:
        saved = [key for key in saved if key.station in stations]
    if batch.targets:
        return list(dict.fromkeys([*keys, *(key for key in saved if key.target in batch.targets)]))
    # With no target named, the folder's are meant, at each station that measures them.
    measured = [key for name in dict.fromkeys(key.target for key in saved) for key in _measuring(samples, name)]
    new = [key for key in measured if key.station in stations]
    place = {station: at for at, station in enumerate(stations)}
    return sorted(dict.fromkeys([*saved, *new]), key=lambda key: place.get(key.station, len(place)))


def _measuring(samples: Samples, target: str) -> list[SeriesKey]:
    if "station" not in samples.table or target not in samples.table:
        return []
    return [SeriesKey(station, target) for station in samples.table["station"][samples.table[target].notna()].unique()]


class _Tasks:
    """Makes each series' task, or the outcome of one that is refused before it begins."""

    def __init__(self, samples: Samples, batch: Batch, keys: list[SeriesKey]) -> None:
        self._samples, self._batch, self._language = samples, batch, language()
        self._observer = Observer(samples, batch.request, None if batch.model_folder else batch.register)
        found = {name: samples.find(name) for name in dict.fromkeys(key.target for key in keys)}
        self._names = {name: column.name for name, column in found.items() if column}  # as this table has them
        self._options = replace(batch.limit_options, standard=find_standard(batch.limit_options.standard))
        self._given = self._options.by_target(samples, list(self._names.values()))
        self._limit = cache(self._limit_of)
        if batch.model_folder is None:  # refuse a limit that cannot be used before any model is saved
            for name in self._names:
                self._limit(name, None, None)

    def _limit_of(self, target: str, sample_type: str | None, saved: WarningLimit | None) -> WarningLimit | None:
        name = self._names.get(target, target)
        options = self._options.among(self._samples, list(self._names.values()), name)
        return options.resolved(self._samples, name, self._given.get(name), sample_type, saved)

    def of(self, keys: list[SeriesKey]) -> Iterator[SeriesTask | Outcome]:
        """joblib draws on this from a thread of its own, which does not know the caller's language."""
        for key in keys:
            with speaking(self._language):
                task = self._task(key)
            yield task

    def _task(self, key: SeriesKey) -> SeriesTask | Outcome:
        batch, model, notes = self._batch, None, []
        try:
            if batch.model_folder:
                model = load_model(batch.model_folder, key)
                observations = self._observer.for_model(key.station, model)
                notes = ignored_notes(model, self._samples, batch.request, batch.register is not None)
            else:
                observations = self._observer.to_fit(key.station, key.target)
        except InputError as error:
            return Outcome(key, reason=str(error))
        # A limit that cannot be used is the whole command's fault, and stops it.
        limit = self._limit(observations.target.name, observations.sample_type, model.limit if model else None)
        return SeriesTask(key, observations, replace(batch, register=None), self._language, limit, notes, model)


def _on_this_machine(tasks: Iterator[SeriesTask | Outcome], workers: int) -> Finished:
    return joblib.Parallel(workers, return_as="generator_unordered")(joblib.delayed(run_task)(task) for task in tasks)


def _on_cluster(tasks: Iterator[SeriesTask | Outcome], address: str) -> Finished:
    """The scheduler runs a dead worker's tasks again elsewhere."""
    with client_at(address) as client:
        from distributed import as_completed

        in_flight = max(4 * sum(client.nthreads().values()), 8)  # so that memory does not grow with the stations
        running = as_completed(
            [client.submit(_run_boxed, Box(task), pure=False) for task in islice(tasks, in_flight)],
            loop=client.loop,
        )
        for future in running:
            yield future.result()
            running.update([client.submit(_run_boxed, Box(task), pure=False) for task in islice(tasks, 1)])


def _run_boxed(box: Box) -> tuple[Outcome, ForecastModel | None]:
    return run_task(box.task)
