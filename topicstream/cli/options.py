"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from topicstream.errors import InputError
from topicstream.settings import ModelSettings, ReadSettings

Paths = Annotated[list[Path], Argument(help="Files or folders; - is standard input.", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
StoredRedis = Annotated[
    str | None, Option("--redis", metavar="URL", help="For a data folder's model: its Redis, if not the embedded one.")
]


def _reading(*names: str, help: str, **extras: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Reading", **extras)


def _model(*names: str, help: str, **extras: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Model", **extras)


def read_settings(
    field: Annotated[
        list[str] | None, _reading(metavar="NAME=PATH", help="Where a field is, as in text=post.body. Repeatable.")
    ] = None,
    id_prefix: Annotated[str, _reading(help="Put before each id and thread, to keep sites apart.")] = "",
    encoding: Annotated[str, _reading(help="The files' encoding.")] = ReadSettings.encoding,
    date_order: Annotated[Literal["dmy", "mdy"] | None, _reading(help="How to read 03/04/2020.")] = None,
    volumes: Annotated[str | None, _reading(metavar="DIR", help="The folder that holds a workset's volumes.")] = None,
    page_types: Annotated[
        str, _reading(metavar="TYPE,TYPE", help=f"Only these pages of a volume: {', '.join(ReadSettings.PAGE_TYPES)}.")
    ] = "",
) -> ReadSettings:
    fields = {}
    for mapping in field or []:
        name, _, path = mapping.partition("=")
        if not path:
            raise InputError(f"--field {mapping} is not NAME=PATH, as in --field text=post.body")
        fields[name] = path
    return ReadSettings(
        fields=fields,
        id_prefix=id_prefix,
        encoding=encoding,
        date_order=date_order,
        volumes=volumes,
        page_types=tuple(page_types.lower().replace(",", " ").split()),
    )


def model_settings(
    topics: Annotated[int, _model(min=2, max=10_000, help="The most topics that live at once.")] = ModelSettings.topics,
    language: Annotated[
        str, _model(help="The language's code, for function words and stems.")
    ] = ModelSettings.language,
    stem: Annotated[bool, _model("--stem", help="Count brake and brakes as one word.")] = False,
    max_words: Annotated[int, _model(min=100, help="The most words known at once.")] = ModelSettings.max_words,
    half_life: Annotated[
        int, _model(min=100, help="After this many more documents, a document counts half.")
    ] = ModelSettings.half_life,
    seed_words: Annotated[
        list[str] | None, _model(metavar="WORD,WORD", help="Keep a topic for these words. Repeatable.")
    ] = None,
    seed: Annotated[int, _model(min=0, help="The random seed.")] = ModelSettings.seed,
) -> ModelSettings:
    groups = tuple(tuple(word.strip() for word in group.split(",")) for group in seed_words or [])
    return ModelSettings(
        topics=topics,
        language=language,
        stem=stem,
        max_words=max_words,
        half_life=half_life,
        seed_words=groups,
        seed=seed,
    )


def with_options(**groups: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command each group's options, and passes it what the group makes of them.

    With `@with_options(reading=read_settings)`, the command takes `--field` and gets a `reading` argument.
    """
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**values: Any) -> None:
            made = {name: groups[name](**{key: values.pop(key) for key in keys}) for name, keys in members.items()}
            command(**values, **made)

        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name not in groups]
        shared = [parameter for parameters in members.values() for parameter in parameters.values()]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own + shared]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
