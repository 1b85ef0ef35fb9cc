"""Commands that judge a model or hand it to other tools."""

import typer

commands = typer.Typer()
