"""A folder of saved models, one for each station and target."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from clearwell.errors import InputError
from clearwell.forecasting.model import ForecastModel
from clearwell.learning.rereading import KeptCorrections
from clearwell.messages import _

_STEM = re.compile(r".*-[0-9a-f]{10}")


class SeriesKey(NamedTuple):
    station: str | None
    target: str

    @property
    def file_stem(self) -> str:
        """Saved folders of models have these names, so they must not change."""
        readable = re.sub(r"\W+", "_", f"{self.station or ''} {self.target}").strip("_")[:40]
        return f"{readable}-{hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:10]}"


def model_file(folder: Path, key: SeriesKey) -> Path:
    return folder / f"{key.file_stem}.json"


def make_folder(folder: Path) -> None:
    try:
        if folder.suffix == ".json" or folder.is_file():
            raise InputError(_("Several stations or targets make several models. Give `save` a folder."))
        folder.mkdir(exist_ok=True)
    except OSError:
        raise InputError(
            _("The folder {path} cannot be made. Give `save` one inside a folder that exists.", path=folder)
        ) from None


def load_model(folder: Path, key: SeriesKey) -> ForecastModel:
    is_damaged = key.target.endswith(".json") and _STEM.fullmatch(key.target.removesuffix(".json"))  # see `_key_of`
    file = folder / key.target if is_damaged else model_file(folder, key)
    if not file.exists():
        raise InputError(_("The folder given as `model` has no model for this series."))
    return ForecastModel.load(file)


def _model_files(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.glob("*.json") if _STEM.fullmatch(file.stem))
    if not files:
        raise InputError(_("The folder {path} holds no saved forecast models. Check `model`.", path=folder))
    return files


def keys_in(folder: Path, expected: Iterable[SeriesKey]) -> list[SeriesKey]:
    """The series that the folder has models of. Only a file that is none of those `expected` is opened."""
    by_stem = {key.file_stem: key for key in expected}
    return [by_stem.get(file.stem) or _key_of(file) for file in _model_files(folder)]


def _key_of(file: Path) -> SeriesKey:
    """A damaged file can only go by its name, under which it is then left out."""
    try:
        model = ForecastModel.load(file)
    except InputError:
        return SeriesKey(None, file.name)
    return SeriesKey(model.station, model.target)


def corrections_in(folder: Path) -> KeptCorrections:
    """How the file was read that its newest whole model has seen. The others' faults are told with their series."""
    for file in sorted(_model_files(folder), key=lambda file: -file.stat().st_mtime_ns):
        try:
            return ForecastModel.load(file).corrections
        except InputError:
            continue
    return KeptCorrections()
