"""The manual's examples run as written, in the demo's folder."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from clearwell.dosing.live.config import Config
from clearwell.examples.demo import run_demo

PROJECT = Path(__file__).parents[1]
PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    run_demo(folder := tmp_path_factory.mktemp("demo"))
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh|python")], ids=lambda page: page.name)
def test_the_examples_run(page, demo, run, tmp_path):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    for language, code in blocks(page, "sh|python"):
        if language == "python":
            exec(code, {})
            continue
        for _program, *arguments in map(shlex.split, code.splitlines()):
            status, out, err = run(*arguments)
            assert (status, bool(out or err)) == (0, True), err
            if "--out" in arguments:
                assert Path(arguments[arguments.index("--out") + 1]).stat().st_size > 100


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_plant_file_is_valid_with_either_link():
    whole, link = (tomllib.loads(code) for _, code in blocks(PROJECT / "docs/commissioning.md", "toml"))
    assert Config(**whole).tags["mode:ozone"].at == 36
    assert Config(**whole | link).link.security == "sign-and-encrypt"
