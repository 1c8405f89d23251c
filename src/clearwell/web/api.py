"""The JSON API. Upload a file, start a job on it, poll the job, and fetch its result."""

from typing import Any, Literal

from fastapi import APIRouter, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import BaseModel

from clearwell.messages import _, speaking
from clearwell.reports.files import summary
from clearwell.reports.page import page
from clearwell.tables import ReadOptions
from clearwell.web.jobs import Job
from clearwell.web.site import TheSite
from clearwell.web.store import MissingError

routes = APIRouter(prefix="/api")


class StoredFile(BaseModel):
    id: str
    name: str
    options: ReadOptions


class JobState(BaseModel):
    """`message` is the present stage, the reason for a failure, or the answer in one sentence."""

    id: str
    state: Literal["waiting", "running", "done", "failed", "cancelled"]
    progress: float | None
    message: str
    request: Job


@routes.post("/files", status_code=201, response_model=StoredFile)
def upload_file(site: TheSite, file: UploadFile) -> Any:
    return site.store.file(site.store.add_file(file.filename or "", file.file))


@routes.get("/files", response_model=list[StoredFile])
def list_files(site: TheSite) -> Any:
    return site.store.files()


@routes.get("/files/{key}")
def check_file(site: TheSite, key: str) -> dict[str, Any]:
    """How the file is read."""
    samples = site.store.samples(key)
    return summary(samples) | {"columns": [column._asdict() for column in samples.columns]}


@routes.put("/files/{key}/options", response_model=StoredFile)
def correct_reading(site: TheSite, key: str, options: ReadOptions) -> Any:
    site.store.set_options(key, vars(options))
    return site.store.file(key)


@routes.delete("/files/{key}", status_code=204)
def delete_file(site: TheSite, key: str) -> None:
    site.store.delete_file(key)


@routes.post("/jobs", status_code=202, response_model=JobState)
def start_job(site: TheSite, job: Job) -> Any:
    return site.store.job(site.runner.submit(job))


@routes.get("/jobs", response_model=list[JobState])
def list_jobs(site: TheSite) -> Any:
    return site.store.jobs()


@routes.get("/jobs/{key}", response_model=JobState)
def job_state(site: TheSite, key: str) -> Any:
    return site.store.job(key)


@routes.post("/jobs/{key}/cancel", response_model=JobState)
def cancel_job(site: TheSite, key: str) -> Any:
    site.runner.cancel(key)
    return site.store.job(key)


@routes.delete("/jobs/{key}", status_code=204)
def delete_job(site: TheSite, key: str) -> None:
    site.runner.delete(key)


@routes.get("/jobs/{key}/{name}")
def download(
    site: TheSite, key: str, name: Literal["result.json", "result.csv", "result.xlsx", "report.html", "model.json"]
) -> Response:
    job = site.store.job(key)
    stored = "body.html" if name == "report.html" else name
    if stored not in site.store.outputs(job):
        raise MissingError(_("That file or result does not exist. It may have been deleted."))
    path, saved_as = site.store.job_folder(job) / stored, f"{job['request']['job']}-{job['id'][:6]}-{name}"
    if name != "report.html":
        return FileResponse(path, filename=saved_as)
    with speaking(job["language"]):
        headers = {"Content-Disposition": f'attachment; filename="{saved_as}"'}
        return Response(page(path.read_text(encoding="utf-8")), headers=headers, media_type="text/html")
