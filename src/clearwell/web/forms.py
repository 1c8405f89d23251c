"""From a browser's form to a job, and the choices that a form offers."""

import re
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from starlette.datastructures import FormData

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.reports.titles import column_title
from clearwell.tables import Samples
from clearwell.water.indicators import indicators
from clearwell.web.jobs import Job

_JOBS = {get_args(job.model_fields["job"].annotation)[0]: job for job in get_args(get_args(Job)[0])}
_LIKELY_TARGETS = ("codmn", "cod", "nh3n", "turbidity", "do")


def form_values(kind: str, form: FormData) -> dict[str, Any]:
    """What the user chose, leaving out what they left empty."""
    values: dict[str, Any] = {"job": kind}
    for name, field in _JOBS[kind].model_fields.items():
        texts = [text for value in form.getlist(name) if (text := str(value).strip())]
        if name == "years":
            texts = re.findall(r"[^\s,，、;]+", " ".join(texts))
        if texts:
            values[name] = texts if get_origin(field.annotation) is list else texts[0]
    settings = {
        name.removeprefix("settings."): value for name, value in form.items() if name.startswith("settings.") and value
    }
    return values | {"job": kind} | ({"settings": settings} if settings else {})


def job_from(values: dict[str, Any]) -> Any:
    try:
        return _JOBS[values["job"]](**values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = column_title(str(fault["loc"][0]))
        raise InputError(
            _("Please fill in: {name}.", name=name)
            if fault["type"] == "missing"
            else _("{name}: {text!r} is not valid here.", name=name, text=fault["input"])
        ) from None


def read_options(form: FormData) -> dict[str, Any]:
    options: dict[str, Any] = {
        name: text
        for name in ("date_order", "decimal", "timezone", "sheet", "encoding")
        if (text := str(form.get(name, "")).strip())
    }
    if year := str(form.get("year", "")).strip():
        options["year"] = int(year) if year.isdecimal() else 0
    corrections = zip(
        form.getlist("header"), form.getlist("meaning"), form.getlist("unit"), form.getlist("found"), strict=False
    )
    options["columns"] = {
        header: f"{meaning or found} ({unit})" if unit and (meaning or found) in indicators() else meaning
        for header, meaning, unit, found in corrections
        if header and (meaning or (unit and found in indicators()))
    }
    return options


def choices_in(samples: Samples) -> dict[str, Any]:
    table, readings = samples.table, samples.readings
    columns = [column for column in samples.columns if column.name not in ("time", "station", "sample_type")]

    def first(pattern: str) -> str:
        return next((name for name in readings if re.search(pattern, name, re.IGNORECASE)), "")

    return {
        "columns": [(column.name, column.label) for column in columns],
        "numbers": [(column.name, column.label) for column in columns if column.is_reading],
        "stations": [(name, name) for name in table["station"].unique()[:3000]] if "station" in table else [],
        "sample_types": [(name, name) for name in table["sample_type"].unique()[:50]] if "sample_type" in table else [],
        "target": next((name for name in (*_LIKELY_TARGETS, *readings) if name in readings), ""),
        "sewage": first("sewage|waste|污水|废水"),
        "dose": first(r"dos|alum\b|pac|coagulant|投加|加药|矾"),
    }
