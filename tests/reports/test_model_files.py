import json
import re
import shutil
from pathlib import Path

import pytest
from pydantic import model_validator

from clearwell import InputError
from clearwell.dosing import DoseModel
from clearwell.learning.recipes import Recipe
from clearwell.learning.stored import Array, PackedArray, StoredModel
from clearwell.messages import speaking
from clearwell.tables import NamedFile

STORED = Path(__file__).parents[1] / "data/stored/1"


class Arrays(StoredModel):
    plain: Array | None = None
    packed: PackedArray | None = None


@pytest.mark.parametrize(
    "content",
    [
        None,
        {"plain": {"a": 1}},
        {"plain": [[1], 2]},
        {"plain": [10**400]},
        {"packed": 1},
        {"packed": {"shape": [1]}},
        {"packed": {"shape": [1], "float32": "AAAA"}},
        {"packed": {"shape": ["a"], "float32": "eJwDAAAAAAE="}},
        {"packed": {"shape": [3], "float32": "eJwDAAAAAAE="}},
    ],
)
def test_bad_content_is_damage(content):
    with pytest.raises(InputError, match=r"m\.json is damaged"):
        Arrays.from_content(content, "m.json")


def test_a_programming_error_is_not_damage():
    class Faulty(StoredModel):
        @model_validator(mode="after")
        def check(self):
            raise KeyError("ours")

    with pytest.raises(KeyError):
        Faulty.from_content({}, "m.json")


def test_an_upload_goes_by_its_own_name(tmp_path):
    upload = NamedFile("矾.json", tmp_path / "0d00c642")
    with pytest.raises(InputError, match=r"^矾\.json cannot be opened"):
        DoseModel.load(upload)
    for content in (b"\xff", b"[" * 100_000, b'{"format": "1"}'):
        upload.path.write_bytes(content)
        with pytest.raises(InputError, match=r"^矾\.json is damaged"):
            DoseModel.load(upload)
    upload.path.write_text(json.dumps({"format": 99}), encoding="utf-8")
    with pytest.raises(InputError, match=r"^矾\.json has model format 99"):
        DoseModel.load(upload)
    shutil.copyfile(STORED / "forecast.json", upload.path)
    with speaking("zh"), pytest.raises(InputError, match=r"^矾\.json [^a-z]+$"):
        DoseModel.load(upload)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("size", 1, '{"size": "1"}` cannot be used. Give 3 or more.'),
        ("size", 9999, "Give 2000 or less."),
        ("size", 3.5, "Give a whole number."),
        ("rate", 0, "Give a number above 0."),
        ("rate", "快", "Give a number."),
        ("momentum", 1, "Give a number below 1."),
        ("recency", 7, "Give 1 for yes or 0 for no."),
        ("output", "线性", "Give one of: linear, logistic."),
        ("大小", 1, "There is no '大小'"),
    ],
)
def test_a_wrong_setting_is_explained_in_the_users_language(name, value, message):
    settings = {"name": "bp", "hidden": 3, name: value}
    with pytest.raises(InputError, match=re.escape(message)):
        Recipe.with_settings(settings)
    with speaking("zh"), pytest.raises(InputError, match="`settings") as refused:
        Recipe.with_settings(settings)
    typed = {"settings", "linear", "logistic", *Recipe.model_fields}
    assert set(re.findall("[A-Za-z_]+", str(refused.value))) <= typed
