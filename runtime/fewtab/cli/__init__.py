"""The `fewtab` command. A subcommand is imported only when it is called."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from fewtab import __version__
from fewtab.console import printable, tell
from fewtab.errors import FewtabError

# Each is the function of that name in the module of that name.
BUILT_IN = ("demo", "predict", "fit", "suggest", "inspect", "evaluate", "watch", "teach")
CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


class Refusal(click.ClickException):
    """One line on standard error, and exit status 2."""

    exit_code = 2

    def format_message(self) -> str:
        return printable(" ".join(map(str.strip, self.message.splitlines())))


class Commands(click.Group):
    """The built-in commands and those of the entry-point group "fewtab.commands"."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*BUILT_IN, *_plugins()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in BUILT_IN:
            command: click.Command = getattr(import_module(f"fewtab.cli.{cmd_name}"), cmd_name)
            return command
        plugin = _plugins().get(cmd_name)
        return plugin.load() if plugin else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _one_line_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _one_line_errors(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"Note: {message}")
            return super().invoke(ctx)


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points  # slow to import

    return {point.name: point for point in entry_points(group="fewtab.commands")}


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "fewtab"
        raise Refusal(f"{error.format_message()} See '{command} --help'.") from error
    except FewtabError as error:
        raise Refusal(str(error)) from error
    except MemoryError as error:
        raise Refusal("Out of memory. Try fewer rows, or fewer columns with --use.") from error
    except OSError as error:
        _drop_unwritable_output()
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        place = f"{error.filename}: " if error.filename else ""
        raise Refusal(f"{place}{error.strerror or error}.") from error


def _drop_unwritable_output() -> None:
    """Python flushes standard output again on exit, and would print a traceback there."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="fewtab")
def main() -> None:
    """Learn a new table from a handful of rows.

    Results go to standard output and everything else to standard error. A file named - is standard input.
    """
    atexit.register(gc.freeze)  # collecting the modules on exit would take a seventh of a short run
