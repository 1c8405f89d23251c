"""Running many series: one piece of work for each station and target, in parallel, and resumable."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import pandas as pd

from clearwell import progress
from clearwell.durations import Duration
from clearwell.errors import InputError
from clearwell.forecasting.model import LEAST_TO_TRAIN, ForecastModel
from clearwell.forecasting.one_series import backtest_series, forecast_series
from clearwell.forecasting.request import Request
from clearwell.forecasting.results import Backtest, Forecast
from clearwell.messages import _, language, speaking
from clearwell.output import whole_file
from clearwell.tables import Samples
from clearwell.tables.blocks import is_blank
from clearwell.tables.settings_files import find_standard

_KEPT_SECONDS = 7 * 86400  # for the pieces of a run that was never resumed


@dataclass(frozen=True)
class Work:
    job: str
    request: Request
    targets: list[str]
    limit: Any
    start: Any = None
    refit: Duration = "never"
    model_folder: Path | None = None
    save_folder: Path | None = None


class Piece(NamedTuple):
    """All that a worker needs. It sees one station's rows and no other's."""

    name: str
    station: str | None
    target: str
    samples: Samples
    work: Work
    model: ForecastModel | str | None  # a text says why the saved model could not be opened
    language: str


def stations_of(samples: Samples, chosen: str | None) -> list[str | None]:
    if chosen is not None or "station" not in samples.table:
        return [chosen]
    return list(samples.table["station"][~is_blank(samples.table)].unique())


def limit_for(samples: Samples, request: Request, limit: Any, target: str, targets: list[str]) -> Request:
    """Return the request with this target's limit. A class covers every target that the standard limits."""
    if isinstance(limit, Mapping):
        limits = {samples.column(name).name: value for name, value in limit.items()}
        if strays := set(limits) - set(targets):
            raise InputError(_("`limit` names {name}, which is not a target.", name=strays.pop()))
        return replace(request, limit=limits.get(target))
    if limit is not None and len(targets) > 1:
        if re.fullmatch(r"[-+.\de]+", str(limit)):
            raise InputError(_("With several targets, give `limit` as a class, or as TARGET=NUMBER for each."))
        standard = find_standard(request.standard)
        limited = [name for name in targets if name in {**standard.limits, **standard.beside}]
        limit = limit if target in limited or not limited else None
    return replace(request, limit=limit)


def run_pieces(samples: Samples, work: Work, workers: int | None, scheduler: str | None) -> list[pd.DataFrame]:
    """Return each piece's table, with its summary in `.attrs`. Finished pieces are kept on disk until all are done."""
    if work.save_folder:
        if work.save_folder.suffix == ".json" or work.save_folder.is_file():
            raise InputError(_("Several stations or targets make several models. Give `save` a folder."))
        work.save_folder.mkdir(exist_ok=True)
    standard = find_standard(work.request.standard)  # a worker on another machine cannot read the user's file
    work = replace(work, request=replace(work.request, standard=standard))
    stations = stations_of(samples, work.request.station)
    keys = [(station, target) for station in stations for target in work.targets]
    shelf = _shelf(samples, work)
    done = {name: pd.read_parquet(shelf / name) for key in keys if (shelf / (name := _file_name(*key))).is_file()}
    if done:
        progress.report(_("Resuming: {done:,} of {all:,} are already done", done=len(done), all=len(keys)))
    pieces = _pieces(samples, work, [key for key in keys if _file_name(*key) not in done])
    is_light = (
        len(samples.table) < LEAST_TO_TRAIN * len(stations) and len(keys) < 200
    )  # starting processes would cost more
    outcomes = (
        _on_cluster(pieces, scheduler) if scheduler else _on_this_machine(pieces, workers or (1 if is_light else -1))
    )
    for name, table, model in outcomes:
        if model and work.save_folder:
            model.save(work.save_folder / f"{name}.json")
        done[name] = table
        with suppress(InputError), whole_file(shelf / name) as draft:  # without a shelf it runs, but cannot resume
            table.to_parquet(draft)
        progress.report(_("Forecasting {n:,} series", n=len(keys)), len(done) / len(keys))
    shutil.rmtree(shelf, ignore_errors=True)
    return [done[_file_name(*key)] for key in keys]


def _file_name(station: str | None, target: str) -> str:
    readable = re.sub(r"\W+", "_", f"{station or ''} {target}").strip("_")[:40]
    return f"{readable}-{hashlib.sha256(repr((station, target)).encode()).hexdigest()[:10]}"


def _shelf(samples: Samples, work: Work) -> Path:
    """A folder named after everything that the answer depends on, so that only the same run resumes from it."""
    models = (
        sorted((file.name, file.stat().st_mtime_ns) for file in work.model_folder.iterdir())
        if work.model_folder
        else []
    )
    digest = hashlib.sha256(repr((version("clearwell"), language(), work, samples.columns, models)).encode())
    digest.update(pd.util.hash_pandas_object(samples.table, index=False).to_numpy().tobytes())
    cache = Path(os.environ.get("LOCALAPPDATA") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    shelf = cache / "clearwell" / "unfinished" / digest.hexdigest()[:24]
    with suppress(OSError):
        shelf.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in shelf.parent.iterdir():
            if old != shelf and old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(old)
    return shelf


def _pieces(samples: Samples, work: Work, keys: list[tuple[str | None, str]]) -> Iterator[Piece]:
    rows = (
        samples.table.groupby("station").indices if "station" in samples.table and work.request.station is None else {}
    )
    requests = {target: limit_for(samples, work.request, work.limit, target, work.targets) for target in work.targets}
    for station, target in keys:
        name, model = _file_name(station, target), None
        if work.model_folder:
            try:
                model = ForecastModel.load(work.model_folder / f"{name}.json")
            except InputError as error:
                model = str(error)  # type: ignore[assignment]
        own = replace(samples, table=samples.table.iloc[rows.get(station, slice(None))], notes=[], skipped=[])
        yield Piece(name, station, target, own, replace(work, request=requests[target]), model, language())


Outcome = tuple[str, pd.DataFrame, ForecastModel | None]


def run_piece(piece: Piece) -> Outcome:
    work, about = piece.work, {"station": piece.station, "target": piece.target}
    try:
        with speaking(piece.language), progress.listening(lambda _text, _share: None):
            if isinstance(piece.model, str):
                raise InputError(piece.model)
            result: Forecast | Backtest
            if work.job == "forecast":
                result = forecast_series(piece.samples, piece.target, work.request, piece.model)
            else:
                result = backtest_series(piece.samples, piece.target, work.request, work.start, work.refit)
            table = result.table
            table.attrs = about | result.overview_row
    except Exception as error:  # one station must not stop two thousand
        table = pd.DataFrame()
        table.attrs = about | {"reason": str(error) if isinstance(error, InputError) else repr(error)}
        return piece.name, table, None
    return piece.name, table, result.model if work.save_folder else None


def _on_this_machine(pieces: Iterable[Piece], workers: int) -> Iterator[Outcome]:
    return joblib.Parallel(workers, return_as="generator_unordered")(
        joblib.delayed(run_piece)(piece) for piece in pieces
    )


def _on_cluster(pieces: Iterator[Piece], address: str) -> Iterator[Outcome]:
    """The scheduler runs a dead worker's pieces again elsewhere."""
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError:
        raise InputError(
            _('`scheduler` needs the extra "cluster". In Clearwell\'s folder, run: pip install ".[cluster]"')
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(_("There is no Dask scheduler at {address}.", address=address)) from None
    with client:
        in_flight = max(4 * sum(client.nthreads().values()), 8)  # so that memory does not grow with the stations
        running = as_completed(
            [client.submit(_run_boxed, _Box(piece), pure=False) for piece in islice(pieces, in_flight)],
            loop=client.loop,
        )
        for future in running:
            yield future.result()
            running.update([client.submit(_run_boxed, _Box(piece), pure=False) for piece in islice(pieces, 1)])


class _Box:
    """Dask looks inside tuples and dataclasses for tasks of its own."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece


def _run_boxed(box: _Box) -> Outcome:
    return run_piece(box.piece)
