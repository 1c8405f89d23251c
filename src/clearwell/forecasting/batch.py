"""Running many series: a task for each station and target, in parallel, and resumable."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import joblib

from clearwell import progress
from clearwell.errors import InputError
from clearwell.forecasting.checkpoints import Checkpoints
from clearwell.forecasting.forecaster import LEAST_TO_TRAIN
from clearwell.forecasting.model import ForecastModel
from clearwell.forecasting.tasks import Batch, Outcome, SeriesKey, SeriesTask, run_task
from clearwell.messages import _, language, speaking
from clearwell.tables import Samples
from clearwell.tables.blocks import is_blank

Finished = Iterator[tuple[Outcome, ForecastModel | None]]


def stations_of(samples: Samples, chosen: str | None) -> list[str | None]:
    if chosen is not None or "station" not in samples.table:
        return [chosen]
    return list(samples.table["station"][~is_blank(samples.table)].unique())


def run_batch(samples: Samples, batch: Batch, workers: int | None, scheduler: str | None) -> list[Outcome]:
    stations = stations_of(samples, batch.request.station)
    if not stations:
        raise InputError(_("{file} holds only blanks and quality-control samples.", file=samples.source))
    if batch.save_folder:
        _make_folder(batch.save_folder)
    keys = [SeriesKey(station, target) for station in stations for target in batch.targets]
    checkpoints = Checkpoints(samples, batch)
    done = {key: outcome for key in keys if (outcome := checkpoints.read(key))}
    if done:
        progress.report(_("Resuming: {done:,} of {all:,} are already done", done=len(done), all=len(keys)))
    tasks = _tasks(samples, batch, [key for key in keys if key not in done], language())
    if scheduler:
        finished = _on_cluster(tasks, scheduler)
    elif workers:
        finished = _on_this_machine(tasks, workers)
    elif len(samples.table) < LEAST_TO_TRAIN * len(stations) and len(keys) < 200:
        finished = _on_this_machine(tasks, 1)  # starting processes would cost more than the work
    else:
        finished = _on_this_machine(tasks, joblib.cpu_count())
    for outcome, model in finished:
        if model and batch.save_folder:
            model.save(_model_file(batch.save_folder, outcome.key))
        done[outcome.key] = outcome
        checkpoints.write(outcome)
        progress.report(_("Forecasting {n:,} series", n=len(keys)), len(done) / len(keys))
    checkpoints.remove()
    return [done[key] for key in keys]


def _make_folder(folder: Path) -> None:
    try:
        if folder.suffix == ".json" or folder.is_file():
            raise InputError(_("Several stations or targets make several models. Give `save` a folder."))
        folder.mkdir(exist_ok=True)
    except OSError:
        raise InputError(
            _("The folder {path} cannot be made. Give `save` one inside a folder that exists.", path=folder)
        ) from None


def _model_file(folder: Path, key: SeriesKey) -> Path:
    return folder / f"{key.file_stem}.json"


def _tasks(samples: Samples, batch: Batch, keys: list[SeriesKey], spoken: str) -> Iterator[SeriesTask]:
    """joblib draws on this from a thread of its own, which does not know the caller's language."""
    rows = {}
    if "station" in samples.table and batch.request.station is None:
        rows = samples.table.groupby("station").indices
    for key in keys:
        own = replace(samples, table=samples.table.iloc[rows.get(key.station, slice(None))], notes=[], skipped=[])
        task = SeriesTask(key, own, batch, spoken)
        if batch.model_folder:
            with speaking(spoken):
                task = _with_model(task, _model_file(batch.model_folder, key))
        yield task


def _with_model(task: SeriesTask, file: Path) -> SeriesTask:
    if not file.exists():
        return replace(task, refusal=_("The folder given as `model` has no model for this series."))
    try:
        return replace(task, model=ForecastModel.load(file))
    except InputError as error:
        return replace(task, refusal=str(error))


def _on_this_machine(tasks: Iterator[SeriesTask], workers: int) -> Finished:
    return joblib.Parallel(workers, return_as="generator_unordered")(joblib.delayed(run_task)(task) for task in tasks)


def _on_cluster(tasks: Iterator[SeriesTask], address: str) -> Finished:
    """The scheduler runs a dead worker's tasks again elsewhere."""
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError:
        raise InputError(
            _('`scheduler` needs the extra "cluster". In Clearwell\'s folder, run: pip install ".[cluster]"')
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(_("There is no Dask scheduler at {address}. Check `scheduler`.", address=address)) from None
    with client:
        in_flight = max(4 * sum(client.nthreads().values()), 8)  # so that memory does not grow with the stations
        running = as_completed(
            [client.submit(_run_boxed, _Box(task), pure=False) for task in islice(tasks, in_flight)],
            loop=client.loop,
        )
        for future in running:
            yield future.result()
            running.update([client.submit(_run_boxed, _Box(task), pure=False) for task in islice(tasks, 1)])


class _Box:
    """Dask looks inside tuples and dataclasses for tasks of its own."""

    def __init__(self, task: SeriesTask) -> None:
        self.task = task


def _run_boxed(box: _Box) -> tuple[Outcome, ForecastModel | None]:
    return run_task(box.task)
