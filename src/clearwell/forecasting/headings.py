"""The columns of forecasts and backtests, and a series' name, as people read them."""

from clearwell.forecasting import simple
from clearwell.forecasting.alerts import reason_names, state_names
from clearwell.listings import Heading, coded
from clearwell.messages import _
from clearwell.tables.wording import key_headings
from clearwell.water.headings import GRADE_COLOURS, grade_heading, indicator_name, indicator_names

STATE_COLOURS = {
    "warning": GRADE_COLOURS["fail"],
    "watch": GRADE_COLOURS["IV"],
    "unknown": "#b8bec6",
    "clear": GRADE_COLOURS["pass"],
}


def headings(unit: str) -> dict[str, Heading]:
    """`unit` is the target's; it is empty where the targets are several, and a column gives each row's."""
    methods = {"blend": _("blend"), "pooled": _("across the network")} | {
        name: simple.described(name) for name in simple.NAMES
    }
    return key_headings() | {
        "target": Heading(_("Target"), words=indicator_name),
        "unit": Heading(_("Unit")),
        "origin": Heading(_("Forecast made")),
        "step": Heading(_("Step"), format="plain"),
        "observed": Heading(_("Observed"), unit),
        "forecast": Heading(_("Forecast"), unit),
        "lower": Heading(_("Lower end of the 90% range"), unit),
        "upper": Heading(_("Upper end of the 90% range"), unit),
        "p_exceed": Heading(_("Chance at this step"), format="share"),
        "p_any": Heading(_("Chance by this step"), format="share"),
        "state": Heading(_("State"), words=coded(state_names()), colours=STATE_COLOURS),
        "why": Heading(_("Why"), words=coded(reason_names())),
        "uses": Heading(_("Other stations used")),
        "crossings": Heading(_("Past crossings")),
        "told": Heading(_("Told in advance")),
        "quiet_origins": Heading(_("Quiet times")),
        "false_watches": Heading(_("False alarms")),
        "grade": grade_heading(_("Forecast grade")),
        "limiting": Heading(_("Limiting items"), words=indicator_names),
        "limit": Heading(_("Crosses the limit when")),
        "first_crossing": Heading(_("First crossing")),
        "last_time": Heading(_("Last reading's time")),
        "last_reading": Heading(_("Last reading"), unit),
        "worst_forecast": Heading(_("Worst forecast"), unit),
        "share_better_before": Heading(_("Past readings that were better"), format="share"),
        "method": Heading(_("Method"), words=coded(methods)),
        "cautions": Heading(_("Cautions")),
        "reason": Heading(_("Reason")),
        "forecasts": Heading(_("Forecasts")),
        "mae": Heading(_("Mean absolute error"), unit),
        "mae_last_reading": Heading(_("Error of the last reading"), unit),
        "ratio": Heading(_("Ratio to the last reading's error")),
        "coverage": Heading(_("Share inside the range"), format="share"),
        "crossed": Heading(_("Share that crossed"), format="share"),
        "brier": Heading(_("Brier score")),
        "brier_past_frequency": Heading(_("Brier score of the past frequency")),
        "brier_no_change": Heading(_("Brier score of no change")),
        "hits": Heading(_("Hits at single steps")),
        "misses": Heading(_("Misses at single steps")),
        "false_alarms": Heading(_("False alarms at single steps")),
        "new_crossings": Heading(_("New crossings")),
        "new_crossings_warned": Heading(_("New crossings warned of")),
        "mean_lead_steps": Heading(_("Mean lead in steps")),
    }


def subject_text(label: str, station: str | None, sample_type: str | None) -> str:
    """What was forecast, and where.

    >>> subject_text("Turbidity (NTU)", "East works", "raw")
    'Turbidity (NTU) at East works (Raw water)'
    """
    if sample_type is None:
        return _("{label} at {station}", label=label, station=station) if station else label
    words = key_headings()["sample_type"].words or str
    if station:
        return _("{label} at {station} ({sample_type})", label=label, station=station, sample_type=words(sample_type))
    return _("{label} in {sample_type}", label=label, sample_type=words(sample_type))
