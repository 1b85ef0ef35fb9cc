"""The `similar` command."""

import typer

commands = typer.Typer()
