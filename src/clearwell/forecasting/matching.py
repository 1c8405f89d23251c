"""Finding a saved model's columns in a new table, and refusing other water."""

from dataclasses import replace

import numpy as np

from clearwell.errors import InputError
from clearwell.forecasting.forecaster import Forecaster
from clearwell.learning.rereading import require_same_unit
from clearwell.messages import _, listed
from clearwell.series.observations import Observations
from clearwell.tables import Samples
from clearwell.tables.corrections import split_meaning
from clearwell.tables.described import Column
from clearwell.tables.selection import numeric_column
from clearwell.tables.wording import sample_type_name
from clearwell.water.headers import parse_header
from clearwell.water.headings import indicator_name
from clearwell.water.indicators import indicators
from clearwell.water.spelling import squash


def target_for(model: Forecaster, samples: Samples) -> Column:
    column = _found(model, samples, model.target) or samples.column(model.target)
    require_target(model, samples, [column.name])
    return numeric_column(samples, column.name)


def with_absent_inputs(model: Forecaster, samples: Samples) -> Samples:
    """A table of one value a row has no empty columns: a sensor that was out is simply not in it."""
    if not samples.is_long:
        return samples
    absent = [name for name in model.input_names if _found(model, samples, name) is None]
    columns = [Column(name, name, name if name in indicators() else None, is_reading=True) for name in absent]
    table = samples.table.assign(**dict.fromkeys(absent, np.nan))
    return replace(samples, table=table, columns=[*samples.columns, *columns])


def columns_for(model: Forecaster, samples: Samples) -> dict[str, Column]:
    """The target's column and then the inputs', by the model's names for them."""
    found = {name: _found(model, samples, name) for name in (model.target, *model.input_names)}
    if missing := [name for name, column in found.items() if column is None]:
        raise InputError(
            _(
                "{file} lacks columns that the model uses: {names}. Add them, or fit again without `model`.",
                file=samples.source,
                names=listed(map(indicator_name, missing)),
            )
        )
    columns = {name: numeric_column(samples, column.name) for name, column in found.items() if column}
    for name, unit in (model.units | {model.target: model.unit}).items():
        require_same_unit(samples.source, columns[name].name, columns[name].unit, unit)
    return columns


def _found(model: Forecaster, samples: Samples, name: str) -> Column | None:
    """Under any spelling of its header or of what it was corrected to, but never at another stage of treatment."""
    for spelling in (name, model.corrections.columns.get(name, name)):
        column = samples.find(spelling)
        stage = split_meaning(spelling)[0] or parse_header(spelling).stage
        if column and (squash(column.name) == squash(name) or column.stage == (stage or "")):
            return column
    return None


def require_target(model: Forecaster, samples: Samples, targets: list[str]) -> None:
    own = _found(model, samples, model.target)
    if others := [name for name in targets if own is None or name != own.name]:
        raise InputError(
            _(
                "The model forecasts {ours}, not {asked}. Change `target` or `model`.",
                ours=indicator_name(model.target),
                asked=listed(map(indicator_name, others)),
            )
        )


def require_same_water(model: Forecaster, own: Observations) -> None:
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
