"""The report command."""

from typer import Typer

commands = Typer()
