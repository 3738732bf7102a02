"""`fewtab watch --config`: a TOML file of the command's own options, with a table for any machine."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from fewtab.errors import InputError

MACHINES = "machines"
LARGEST_FILE = 10_000_000
# The options that may differ between machines, by their names in the code.
MONITORING = (
    *("learn", "context", "only_when", "limits", "time", "tolerance", "drift_limit"),
    *("use", "ignore", "categorical", "missing", "real", "sample_rate"),
)
RUNNING = ("model", "each", "silence", "every", "max_age", "predictors", "predict_only", "coverage")

Overrides = dict[str, dict[str, Any]]


def read_config(context: click.Context, _option: click.Parameter, path: Path | None) -> Overrides:
    """Makes the file's settings the options' defaults, and returns each machine's own."""
    if path is None:
        return {}
    settings = _load(path)
    machines = settings.pop(MACHINES, {})
    if not (isinstance(machines, dict) and all(isinstance(table, dict) for table in machines.values())):
        raise InputError(f"{path}: write each machine as a table, like [{MACHINES}.pump-3].")
    context.default_map = {name: given for name, (given, _) in _options(context, path, "", settings).items()}
    overrides = {}
    for machine, table in machines.items():
        options = _options(context, path, f", [{MACHINES}.{machine}]", table)
        if shared := options.keys() - {*MONITORING, *RUNNING}:
            name = min(shared).replace("_", "-")
            raise InputError(f"{path}: '{name}' holds for all machines. Move it above the first table.")
        overrides[machine] = {name: value for name, (_, value) in options.items()}
    return overrides


def _load(path: Path) -> dict[str, Any]:
    import tomllib

    from fewtab.reading.decoding import find_encoding

    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE // 10**6} MB, which is too large for settings.")
    data = path.read_bytes()
    try:
        return tomllib.loads(data.decode(find_encoding(data)).removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}.") from error


def _options(
    context: click.Context, path: Path, table: str, settings: Mapping[str, Any]
) -> dict[str, tuple[Any, Any]]:
    """Each setting as it would be typed, and as its option reads that."""
    from difflib import get_close_matches

    known = {each.opts[0].lstrip("-"): each for each in context.command.params if not each.is_eager}
    options = {}
    for key, value in settings.items():
        if (option := known.get(key.replace("_", "-"))) is None:
            (closest,) = get_close_matches(key, known, n=1, cutoff=0)
            raise InputError(f"{path}{table}: there is no setting '{key}'. Closest: '{closest}'.")
        try:
            typed = _as_typed(option, value, path.parent)
            options[str(option.name)] = typed, option.process_value(context, typed)
        except (click.BadParameter, InputError) as error:
            why = error.message if isinstance(error, click.BadParameter) else error
            raise InputError(f"{path}{table}, '{key}': {why}") from error
    return options


def _as_typed(option: click.Parameter, value: Any, folder: Path) -> Any:
    """A path is taken from the file's own folder."""
    values = value if isinstance(value, list) and option.multiple else [value]
    if any(isinstance(each, list | dict) for each in values):
        several = ", or as a list of such texts" * option.multiple
        raise InputError(f"Write it as on the command line ({option.metavar or option.type.name}){several}.")
    texts = list(map(str, values))
    is_local = option.name == "source" and "://" not in texts[0] and texts[0] != "-"
    if (
        isinstance(option.type, click.Path)
        or is_local
        or (option.name == "model" and (folder / texts[0]).is_dir())
    ):
        texts = [str(folder / Path(text).expanduser()) for text in texts]
    return texts if option.multiple else texts[0]
