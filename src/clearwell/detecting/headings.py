"""The columns and codes of a detection, as people read them."""

from clearwell.listings import Heading, coded
from clearwell.messages import _
from clearwell.tables.wording import key_headings
from clearwell.water.headings import GRADE_COLOURS, indicator_name, indicator_names

STATE_COLOURS = {
    "event": GRADE_COLOURS["fail"],
    "fault": GRADE_COLOURS["IV"],
    "unknown": "#b8bec6",
    "normal": GRADE_COLOURS["pass"],
}


def state_names() -> dict[str, str]:
    return {"event": _("event"), "fault": _("fault"), "unknown": _("unknown"), "normal": _("normal")}


def kind_names() -> dict[str, str]:
    """Of episodes, and of how a sensor stands."""
    return {
        "event": _("event"),
        "unsettled": _("event or fault"),
        "routine": _("routine"),
        "jump": _("unconfirmed jump"),
        "spike": _("lone spike"),
        "silent": _("no readings"),
        "stuck": _("stuck"),
        "noise": _("sudden noise"),
        "calibration": _("calibration"),
        "unusable": _("unusable readings"),
        "zero": _("dead at zero"),
        "out_of_water": _("out of the water"),
        "maintenance": _("maintenance"),
        "watched": _("watched"),
        "learning": _("still learning"),
        "constant": _("unchanged for days"),
        "retired": _("no longer read"),
        "context": _("context"),
    }


def headings() -> dict[str, Heading]:
    kinds = coded(kind_names())
    kind_colours = {"event": STATE_COLOURS["event"], "unsettled": GRADE_COLOURS["V"]}
    return key_headings() | {
        "state": Heading(_("State"), words=coded(state_names()), colours=STATE_COLOURS),
        "score": Heading(_("Score")),
        "kind": Heading(_("Kind"), words=kinds, colours=kind_colours),
        "sensors": Heading(_("Sensors"), words=indicator_names),
        "sensor": Heading(_("Sensor"), words=indicator_name),
        "start": Heading(_("Began")),
        "announced": Heading(_("Announced")),
        "end": Heading(_("Ended")),
        "sentence": Heading(_("What happened")),
        "context": Heading(_("Context")),
        "upstream": Heading(_("Seen upstream at")),
        "downstream": Heading(_("Next station downstream")),
        "due_downstream": Heading(_("Due there")),
        "last_time": Heading(_("Last reading's time")),
        "events": Heading(_("Events")),
        "faults": Heading(_("Faults")),
        "condition": Heading(_("Condition"), words=kinds),
        "unit": Heading(_("Unit")),
        "level": Heading(_("Usual level")),
        "daily_range": Heading(_("Daily range")),
        "departure": Heading(_("Ordinary departure")),
        "resolution": Heading(_("Resolution")),
        "expected": Heading(_("Expected")),
        "reading": Heading(_("Furthest reading")),
        "change": Heading(_("Change")),
        "size": Heading(_("Size, in daily ranges")),
        "spill": Heading(_("Simulated change")),
        "tried": Heading(_("Spills added")),
        "noticed": Heading(_("Noticed"), format="share"),
        "delay_minutes": Heading(_("Median delay"), _("min")),
    }
