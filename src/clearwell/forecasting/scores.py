"""How a backtest's chances at each step fared."""

import numpy as np
import pandas as pd

from clearwell.forecasting.limits import WarningLimit


def warning_scores(
    limit: WarningLimit, table: pd.DataFrame, last: np.ndarray, past_share: np.ndarray
) -> dict[str, float]:
    """Score a backtest's rows. `last` and `past_share` are each row's reading and crossing rate as of its origin."""
    scored = table["observed"].notna().to_numpy()
    rows, was_out, past_share = table[scored], limit.crossed(last[scored]), past_share[scored]
    out, warned = limit.crossed(rows["observed"]), rows["p_exceed"] >= limit.threshold
    # A new crossing is one whose latest earlier reading was inside. Its lead is the earliest warning from inside.
    nearest = rows.assign(was_out=was_out).sort_values("step").groupby("time").first()
    onsets = nearest.index[limit.crossed(nearest["observed"]) & ~nearest["was_out"]]
    leads = rows[warned & ~was_out & rows["time"].isin(onsets)].groupby("time")["step"].max()
    return {
        "brier": float(np.square(rows["p_exceed"] - out).mean()),
        "brier_past_frequency": float(np.square(past_share - out).mean()),
        "brier_no_change": float((was_out != out).mean()),
        "hits": int((warned & out).sum()),
        "misses": int((~warned & out).sum()),
        "false_alarms": int((warned & ~out).sum()),
        "new_crossings": len(onsets),
        "new_crossings_warned": len(leads),
        "mean_lead_steps": float(leads.mean()),
    }


def reliability(limit: WarningLimit, table: pd.DataFrame) -> pd.DataFrame:
    """For each tenth of forecast chance, how often the limit was then crossed."""
    rows = table[table["observed"].notna()]
    tenths = rows.assign(crossed=limit.crossed(rows["observed"])).groupby((rows["p_exceed"] * 10).astype(int))
    summary = tenths.agg(p_exceed=("p_exceed", "mean"), crossed=("crossed", "mean"), forecasts=("step", "size"))
    return summary.reset_index(drop=True)
