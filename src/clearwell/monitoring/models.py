"""A watch's forecast model in the database. It keeps no readings, since the archive is its memory."""

from pydantic import ValidationError

from clearwell.forecasting.memory import Memory
from clearwell.forecasting.model import ForecastModel
from clearwell.monitoring.database import Db, one

_NO_MEMORY = Memory(utc_offset=None, traces={}, neighbours={})


def model_of(db: Db, watch: int) -> ForecastModel | None:
    """One that this version cannot read is trained again."""
    text = one(db, "SELECT model FROM models WHERE watch = ?", watch)
    try:
        return ForecastModel.model_validate_json(text).model_copy(update={"memory": _NO_MEMORY}) if text else None
    except ValidationError:
        return None


def model_text(model: ForecastModel) -> str:
    return model.model_dump_json(exclude={"memory"})
