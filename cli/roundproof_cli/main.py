"""The `roundproof` command. Only the command that is run is imported, so each starts quickly."""

import ast
import logging
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NoReturn, cast

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

from roundproof_cli.render.terminal import warn
from roundproof_ledger.garbage_collection import collect_garbage_rarely
from roundproof_schemas.errors import RoundproofError

COMMANDS = (
    "demo", "settle", "reindex", "publish", "simulate", "worker", "status", "kafka", "topics",
    "jackpot", "export", "find", "replay", "audit", "archive", "restore", "keygen", "checkpoint",
    "policy", "evidence", "verify", "void", "correct", "adjust", "jackpot-adjust", "holds",
    "approve", "deliver", "redeliver", "write-offs", "wallet-check", "reconcile", "console",
    "report", "watch", "rules", "controls", "trim",
)  # fmt: skip
"""In the order of the help. Each is in the module of its name, unless it shares one."""
SHARED_MODULES = {"void": "amend", "correct": "amend", "adjust": "amend", "redeliver": "deliver"}


class _Commands(Mapping[str, Any]):
    """Imports a command when it is looked up."""

    def __getitem__(self, name: str) -> Any:
        if name not in COMMANDS:
            raise KeyError(name)
        parent = typer.Typer(add_completion=False, rich_markup_mode=None)
        parent.add_typer(import_module(f"roundproof_cli.commands.{_module_of(name)}").commands)
        return cast(TyperGroup, get_command(parent)).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = cast(Any, _Commands())

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        listed = [TyperCommand(name, help=_help_of(name)) for name in COMMANDS]
        TyperGroup(commands=listed).format_commands(ctx, formatter)


def _module_of(name: str) -> str:
    return SHARED_MODULES.get(name, name.replace("-", "_"))


def _help_of(name: str) -> str | None:
    """Its function's docstring, or a group's module's. Importing them all would take seconds."""
    source = ast.parse((Path(__file__).parent / "commands" / f"{_module_of(name)}.py").read_bytes())
    functions = {each.name: each for each in source.body if isinstance(each, ast.FunctionDef)}
    return ast.get_docstring(functions.get(name.replace("-", "_"), source))


app = typer.Typer(
    cls=_LazyGroup,
    help="Settlement and audit for live Progressive Texas Hold'em Bonus.\n\n"
    "Exit status: 0 done or verified, 1 a check found a difference, 2 bad input or usage, "
    "3 could not finish.",
    epilog="Example: roundproof demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version  # Slow to load, and needed only here.

        print(f"roundproof {version('roundproof')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> NoReturn:
    collect_garbage_rarely()
    logging.getLogger().addHandler(logging.NullHandler())  # Libraries' errors reach us as raised.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="roundproof")
    except RoundproofError as error:
        warn(str(error))
        sys.exit(error.exit_status)
    except UnicodeEncodeError:
        warn("An argument is not UTF-8 text.")
        sys.exit(2)
    except OSError as error:
        warn(f"{error.filename or 'Output'} could not be used: {error.strerror or error}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # No second failure at exit.
        sys.exit(2 if error.filename else 3)
    sys.exit(0)
