"""The class that several targets' forecasts make together."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from clearwell.forecasting.limits import limits_of
from clearwell.tables.described import Column
from clearwell.water.standards import Limit, Standard


def graded(targets: Mapping[str, Column], standard: Standard) -> dict[str, Limit]:
    """The limit of each target that counts. Targets of different stages are not one water, and have no one grade."""
    counted = {name: column for name, column in targets.items() if (column.holds or name) in standard.limits}
    if len({column.stage for column in counted.values()}) > 1:
        return {}
    found = {name: limits_of(column, standard) for name, column in counted.items()}
    return {name: limits[0] for name, limits in found.items() if len(limits) == 1}


def by_target(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot(
        index=[name for name in ("station", "time") if name in table], columns="target", values="forecast"
    )


def forecast_grades(table: pd.DataFrame, targets: Mapping[str, Column], standard: Standard) -> pd.DataFrame:
    """The worst class among the targets' forecasts, at each time for which all of them have one."""
    limits = graded(targets, standard)
    names = list(limits)
    wide = by_target(table).reindex(columns=names).dropna()
    if wide.empty:
        return pd.DataFrame()
    ranks = np.column_stack([limits[name].rank(wide[name].to_numpy()) for name in names])
    worst = ranks.max(axis=1, keepdims=True)
    limiting = [", ".join(np.array(names)[row]) for row in (ranks == worst) & (worst > 0)]
    return wide.index.to_frame(index=False).assign(grade=np.array(standard.labels)[worst[:, 0]], limiting=limiting)
