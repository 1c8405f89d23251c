"""What scikit-learn needs of an estimator's parts, without the half second that importing it takes."""

from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(repr=False)
class Settings:
    """A search or a descent, whose fields `clone` can copy and `GridSearchCV` can vary."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        values = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if getattr(self, field.name) != field.default
        }
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in values.items())})"
