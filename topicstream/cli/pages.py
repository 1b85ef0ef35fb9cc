"""The `pages` command."""

import typer

commands = typer.Typer()
