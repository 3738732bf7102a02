"""scikit-learn's conventions for settings, without scikit-learn."""

import sys
from typing import Any, Self

from fewtab.errors import InputError, NotFittedError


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
