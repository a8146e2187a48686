"""The watch command."""

from typer import Typer

commands = Typer()
