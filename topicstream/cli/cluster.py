"""The `cluster` command."""

import typer

commands = typer.Typer()
