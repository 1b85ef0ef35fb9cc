"""The `subset` command."""

import typer

commands = typer.Typer()
