"""Commands that take files and need no server."""

import typer

commands = typer.Typer()
