"""The one model-file format: JSON with a format version, a kind, the model, and a checksum."""

import base64
import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, ValidationError

from clearwell.errors import InputError
from clearwell.messages import _, listed
from clearwell.output import PathLike, write_text

FORMAT = 1
_MAX_BYTES = 200_000_000


def _packed(array: np.ndarray) -> dict[str, Any]:
    return {"shape": array.shape, "float32": base64.b64encode(zlib.compress(array.astype("<f4").tobytes())).decode()}


def _unpacked(value: Any) -> np.ndarray:
    if isinstance(value, np.ndarray):
        return value.astype(np.float32)
    content = zlib.decompressobj().decompress(base64.b64decode(value["float32"]), _MAX_BYTES)
    return np.frombuffer(content, "<f4").reshape(value["shape"])


# Nested lists of numbers, with null for a value that is not finite.
Array = Annotated[
    np.ndarray,
    PlainValidator(lambda value: np.array(value, dtype=float, order="C")),
    PlainSerializer(lambda array: np.where(np.isfinite(array), array, None).tolist()),
]
# For bulk that nobody reads by eye. It is rounded on construction, so a model is the same before and after saving.
PackedArray = Annotated[np.ndarray, PlainValidator(_unpacked), PlainSerializer(_packed)]


class Stored(BaseModel):
    """A part of a model file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def with_settings(cls, settings: Mapping[str, Any] | None) -> Self:
        """Build one from what a user typed, naming the first setting that is wrong."""
        try:
            return cls(**settings or {})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                _(
                    "The setting {name}: {fault}. The settings are: {names}.",
                    name=fault["loc"][0],
                    fault=fault["msg"],
                    names=listed([field for field in cls.model_fields if field != "name"], 40),
                )
            ) from None


class StoredModel(Stored):
    """A whole model file."""

    kind: ClassVar[str]

    def save(self, path: PathLike) -> None:
        model = self.model_dump(mode="json")
        file = {"format": FORMAT, "kind": self.kind, "sha256": checksum(model), "model": model}
        write_text(json.dumps(file, ensure_ascii=False, allow_nan=False), path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        kind, model = open_model(path)
        if kind != cls.kind:
            raise InputError(
                _(
                    "{file} holds a {kind} model; this job needs a {wanted} model.",
                    file=Path(path).name,
                    kind=kind,
                    wanted=cls.kind,
                )
            )
        return cls.from_content(model, path)

    @classmethod
    def from_content(cls, model: Any, path: PathLike) -> Self:
        try:
            return cls.model_validate(model)
        except (ValidationError, KeyError, TypeError, zlib.error):
            raise damaged(path) from None


def checksum(model: Any) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode("ascii")).hexdigest()


def open_model(path: PathLike) -> tuple[str, Any]:
    """Return a model file's kind and content, once it is known to be whole and of a format that is understood."""
    path = Path(path)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise damaged(path)
        file = json.loads(path.read_text(encoding="utf-8-sig"))
        version = file["format"]
        if version <= FORMAT and file["sha256"] == checksum(file["model"]):
            return str(file["kind"]), file["model"]
    except OSError as error:
        raise InputError(_("{path} cannot be opened: {reason}.", path=path, reason=error.strerror)) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path) from None
    if version <= FORMAT:
        raise damaged(path)
    raise InputError(
        _(
            "{file} has model format {version}, newer than the {ours} that this Clearwell reads. Upgrade Clearwell.",
            file=path.name,
            version=version,
            ours=FORMAT,
        )
    )


def damaged(path: PathLike) -> InputError:
    return InputError(_("{file} is damaged, or is not a Clearwell model. Fit and save it again.", file=Path(path).name))
