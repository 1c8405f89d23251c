"""A request to run a job, made from the job's description. It checks a form, checks an API call, and documents it.

Files and models are named by id, never by path, so a request can reach nothing outside the data folder.
"""

import re
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, create_model, model_validator
from pydantic.json_schema import SkipJsonSchema

import clearwell
from clearwell.descriptions import Job, Parameter, Reader
from clearwell.errors import InputError
from clearwell.jobs import jobs
from clearwell.messages import _
from clearwell.parameters import parameter
from clearwell.tables import NamedFile, ReadOptions, Samples
from clearwell.web.store import MissingError, Store

_ID = re.compile("[0-9a-f]{16}")
_FILE_FIELDS: dict[str, dict[str, Any]] = {
    "needed": {"file": (str, Field(description="The id of an uploaded file."))},
    "optional": {"file": (str | None, Field(None, description="The id of an uploaded file."))},
    "none": {},
}


def open_parameters(job: type[Job]) -> list[Parameter]:
    return [item for item in job.parameters() if not item.option.is_local]


def job_named(key: str) -> type[Job]:
    if key not in jobs():
        raise MissingError(_("There is no such page."))
    return jobs()[key]


@cache
def request_model(job: type[Job]) -> type[Job]:
    def document(schema: dict[str, Any]) -> None:
        schema["description"] = job.question
        for item in open_parameters(job):
            schema["properties"][item.name] |= _documented(item)

    class Documented(job):  # type: ignore[misc, valid-type]
        model_config = ConfigDict(json_schema_extra=document)
        _only_ids = model_validator(mode="after")(_require_ids)

    fields: dict[str, Any] = {item.name: _fixed(item) for item in job.parameters() if item.option.is_local}
    fields |= {"job": (Literal[job.key()], ...), **_FILE_FIELDS[job.table]}
    return create_model(job.__name__, __base__=Documented, **fields)


def _documented(item: Parameter) -> dict[str, Any]:
    option = item.option
    texts = [option.help]
    if option.choices and bool not in item.types:
        texts.append(f"Choices: {', '.join(option.choices)}.")
    if option.files:
        texts.append(f"A file ({' or '.join(option.files)}) goes by its id, and a model also by that of its job.")
    return {"title": option.title, "description": " ".join(filter(None, texts))}


def _fixed(item: Parameter) -> tuple[Any, Any]:
    value = item.option.on_server
    return Annotated[Literal[value], SkipJsonSchema(), item.option], Field(value, exclude=True)


def _require_ids(request: Job) -> Job:
    for item, name in request.files_named():
        if item.option.choices and not _ID.fullmatch(name):
            raise InputError(_("{option}: {text!r} is not valid here.", option=parameter(item.keyword), text=name))
    return request


AnyRequest: Any = Annotated[reduce(or_, map(request_model, jobs().values())), Field(discriminator="job")]
REQUEST: TypeAdapter[Any] = TypeAdapter(AnyRequest)


@dataclass(frozen=True)
class StoredInputs:
    store: Store
    file: str | None

    def data(self, reader: Reader | None = None) -> Samples | None:
        if not self.file:
            return None
        if reader:
            return reader(self.store.upload(self.file), ReadOptions(**self.store.file(self.file)["options"]))
        return self.store.samples(self.file)

    def table(self, name: str) -> Samples:
        return self.store.samples(name)

    def path(self, name: str) -> NamedFile:
        return self.store.upload_or_model(name)

    def model(self, name: str) -> Any:
        return clearwell.load(self.path(name))


def require_files(store: Store, request: Job) -> None:
    for item, name in request.files_named():
        try:
            store.upload_or_model(name)
        except MissingError:
            raise MissingError(
                _(
                    "{option}: the one that was chosen has been deleted, or is not made yet. Choose another.",
                    option=parameter(item.keyword),
                )
            ) from None
