"""Runs one job in a process of its own, so that it can be cancelled and cannot slow the pages."""

import multiprocessing
import os
import threading
from multiprocessing.process import BaseProcess
from pathlib import Path

import pandas as pd

from clearwell import output, progress, reports
from clearwell.errors import InputError
from clearwell.messages import _, speaking
from clearwell.reports.files import workbook_sheets
from clearwell.reports.page import body
from clearwell.results import Result
from clearwell.web.jobs import JOB
from clearwell.web.store import Store

_MOST_WORKBOOK_CELLS = 1_500_000  # a larger table takes minutes to write and to open; the CSV file has it


def run(store: Store, key: str) -> None:
    job = store.job(key)

    def tell(text: str, share: float | None) -> None:
        store.run("UPDATE jobs SET message = ?, progress = ? WHERE id = ? AND state = 'running'", text, share, key)

    with speaking(job["language"]), progress.listening(tell):
        try:
            result = JOB.validate_python(job["request"]).run(store)
            tell(_("Writing the results"), 0.95)
            _save(result, store.job_folder(job))
            store.end_job(key, "done", result.headline)
        except InputError as error:
            store.end_job(key, "failed", str(error))


def _save(result: Result, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    output.write_text(body(result, reports.figures(result)), folder / "body.html")
    for name in ("result.csv", "result.json"):
        reports.write(result, folder / name)
    too_large = pd.DataFrame({"table": [_("This table is too large for Excel. Download the CSV file.")]})
    sheets = {
        name: table if table.size <= _MOST_WORKBOOK_CELLS else too_large
        for name, table in workbook_sheets(result).items()
    }
    output.write_workbook(sheets, folder / "result.xlsx")
    model = getattr(result, "model", result)
    if hasattr(model, "save"):
        model.save(folder / "model.json")


def _run_until_orphaned(folder: Path, key: str) -> None:
    """A job must not outlive a server that was killed, since the next server will run it again."""

    def watch() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    run(Store(folder), key)


def start(store: Store, key: str) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=_run_until_orphaned, args=(store.folder, key))
    process.start()
    return process
