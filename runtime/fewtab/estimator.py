"""What the estimators share: scikit-learn's conventions, support rows, saving and pickling."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from fewtab.arrays import Array, Bools
from fewtab.cells import Codes
from fewtab.errors import InputError, NotFittedError
from fewtab.identity import model_record, reopen_model
from fewtab.model.bundle import Bundle, Model, open_bundle
from fewtab.recordings import SampleRate
from fewtab.recordings.support import extend_support, learn_support, restore_schema
from fewtab.schema import Choices, Chosen, Frame, Schema, Support, as_response_frame
from fewtab.schema.responses import Responses, restore_columns, store_columns

if TYPE_CHECKING:
    from fewtab.storage import Location

_NOT_IN_FORMAT_1 = {"recordings", "sample_rate", "bounds", "class_weight", "delay"}


class Parameters:
    """The constructor only stores its arguments, each under its own name."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        from inspect import signature

        return {name: parameter.default for name, parameter in signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        known = self._defaults()
        if unknown := params.keys() - known:
            raise InputError(
                f"{type(self).__name__} has no setting '{min(unknown)}'. It has: {', '.join(known)}."
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = [
            f"{name}={shown[name]}" for name, usual in self._defaults().items() if shown[name] != repr(usual)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _not_fitted(self) -> NotFittedError:
        """Where scikit-learn is in use, the error is of its class too."""
        message = f"This {type(self).__name__} is not fitted yet. Call fit first."
        if (theirs := sys.modules.get("sklearn.exceptions")) is None:
            return NotFittedError(message)
        error: NotFittedError = type("NotFittedError", (NotFittedError, theirs.NotFittedError), {})(message)
        return error

    def __sklearn_tags__(self) -> Any:
        utils = sys.modules["sklearn.utils"]  # only scikit-learn calls this
        return utils.Tags(
            estimator_type=None,
            target_tags=utils.TargetTags(required=False),
            input_tags=utils.InputTags(allow_nan=True, categorical=True, string=True),
        )


class Estimator(Parameters, ABC):
    """A subclass reads one column of y in `_read_response`, and makes its task in `_learn`.

    `_learn` runs after `fit`, `partial_fit`, loading and unpickling, so nothing that it makes is stored.
    """

    kind: ClassVar[str]  # the name under which it is saved
    capability: ClassVar[str]  # what it needs of a bundle

    bundle_: Bundle
    schema_: Schema
    support_: Support
    responses_: Responses

    def __init__(
        self,
        model: Model = None,
        *,
        use: Chosen = None,
        ignore: Chosen = (),
        categorical: Chosen = (),
        missing: Codes = (),
        real: Codes = (),
        sample_rate: SampleRate = None,
    ) -> None:
        self.model, self.use, self.ignore, self.categorical = model, use, ignore, categorical
        self.missing, self.real, self.sample_rate = missing, real, sample_rate

    @abstractmethod
    def _read_response(self, frame: Frame, column: int, schema: Schema) -> Array:
        """One column of y, as a new array of floats, or of objects with None for gaps."""

    @abstractmethod
    def _learn(self) -> None:
        """Make the task from `bundle_`, `support_.x` and `responses_`, in new attributes."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from these rows alone. After an error, the estimator is as it was."""
        bundle = open_bundle(self.model)
        support = learn_support(X, self._choices(), self.sample_rate)
        return self._adopt(bundle, support, self._read_responses(y, len(support.x), support.schema))

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows. The result is that of `fit` on all the rows so far."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        support = extend_support(self.support_, X, self._choices())
        before, added = len(self.support_.x), len(support.x) - len(self.support_.x)
        responses = self._read_responses(y, added, support.schema)
        return self._adopt(self.bundle_, support, self.responses_.extended(responses, before, added))

    def _choices(self) -> Choices:
        return Choices(self.use, self.ignore, self.categorical, self.missing, self.real)

    def _read_responses(self, y: Any, rows: int, schema: Schema) -> Responses:
        if y is None:
            return Responses([], [], bare=True, named=False)
        frame, bare = as_response_frame(y)
        Responses.check_size(frame, rows)
        cells = [self._read_response(frame, column, schema) for column in range(len(frame.names))]
        return Responses(frame.names, cells, bare, frame.named and not bare)

    def _adopt(self, bundle: Bundle, support: Support, responses: Responses, **more: Any) -> Self:
        bundle.require(self.capability)
        draft = object.__new__(type(self))
        vars(draft).update(vars(self), bundle_=bundle, support_=support, responses_=responses, **more)
        draft.schema_ = support.schema
        draft._learn()
        vars(self).update(vars(draft))
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "schema_" in vars(self)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.endswith("_") and not name.startswith("_") and not self.__sklearn_is_fitted__():
                raise self._not_fitted()
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.inputs)

    @property
    def feature_names_in_(self) -> Array:
        if not self.schema_.named:
            raise AttributeError("The support's columns have no names.")
        return np.array([column.name for column in self.schema_.inputs], object)

    def far_outside(self, X: Any) -> Bools:
        """Which queries lie far outside the support's range in some column, or have an unseen category."""
        return np.asarray(self.far_columns(X).any(1))

    def far_columns(self, X: Any) -> Bools:
        """The same, cell by cell: (M, one for each of `schema_.names`)."""
        from fewtab.schema.support import far_cells

        return far_cells(self.schema_, self.support_.x, self.schema_.matrix(X))

    def save(self, path: "Location") -> None:
        """Write the task to one file, atomically. `fewtab.load` opens it."""
        from fewtab import storage

        header, arrays = self.to_saved()
        is_later = _NOT_IN_FORMAT_1 & {*header, *header["schema"], *header["settings"]}
        storage.save(path, self.kind, header, arrays, version=2 if is_later else 1)

    def to_saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays: dict[str, Array] = {}
        settings = {
            name: _storable(value)
            for name, value in self.get_params().items()
            if name != "model" and (value is not None or name not in _NOT_IN_FORMAT_1)
        }
        header = {
            "model": model_record(self.bundle_),
            "settings": settings,
            "schema": self.schema_.to_json(),
            "x": store_columns(self.support_.cells, "x", arrays),
            "y": self.responses_._asdict() | {"cells": store_columns(self.responses_.cells, "y", arrays)},
        }
        return header, arrays

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: Mapping[str, Array], model: Model = None) -> Self:
        bundle = reopen_model(header["model"], model)
        support = Support(restore_schema(header["schema"]), restore_columns(header["x"], arrays))
        responses = Responses(**header["y"] | {"cells": restore_columns(header["y"]["cells"], arrays)})
        settings: dict[str, Any] = {
            name: tuple(v) if isinstance(v, list) else v for name, v in header["settings"].items()
        }
        return cls(model=bundle.source, **settings)._adopt(bundle, support, responses)

    def __getstate__(self) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            return {"settings": self.get_params()}
        fitted = model_record(self.bundle_), self.schema_, self.support_.cells, self.responses_
        return {"settings": self.get_params(), "fitted": fitted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["settings"])
        if "fitted" in state:
            record, schema, cells, responses = state["fitted"]
            self._adopt(reopen_model(record), Support(schema, cells), responses)


def _storable(setting: object) -> object:
    if isinstance(setting, Mapping):
        return {str(key): value for key, value in setting.items()}
    return list(setting) if isinstance(setting, Iterable) and not isinstance(setting, str) else setting
