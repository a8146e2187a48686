"""The console command."""

from typer import Typer

commands = Typer()
