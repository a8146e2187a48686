"""Commands for rule sets."""

from typer import Typer

commands = Typer()
