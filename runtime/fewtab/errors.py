"""The errors that fewtab raises. A message says what is wrong, where, and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class FewtabError(Exception):
    """The base of every error that fewtab raises."""


class InputError(FewtabError, ValueError):
    """Data, a file or a setting that cannot be used as given."""


class NotFittedError(InputError, AttributeError):
    """An estimator was asked for an answer before `fit`."""


class MissingExtraError(FewtabError, ImportError):
    """A feature needs packages that the base install leaves out."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'In a clone of fewtab, run: pip install ".[{extra}]"'
        raise MissingExtraError(f"{feature} needs the package '{error.name}'. {advice}") from error
