"""The forms of a `where` argument: conditions as the command takes them, or each field's values."""

from collections.abc import Iterable, Iterator, Mapping

AnyWhere = str | Iterable[str] | Mapping[str, object]


def as_choices(where: Mapping[str, object]) -> dict[str, list[object]]:
    return {name: list(value) if isinstance(value, list | tuple | set) else [value] for name, value in where.items()}


def statements(name: str, value: object) -> Iterator[str]:
    """Each NAME=VALUE. A list states each of its values, and an object each of its fields under a dotted name."""
    pending = [(name, value)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{name}.{key}" if name else key, inner) for key, inner in value.items()]
        elif isinstance(value, list):
            pending += [(name, inner) for inner in value]
        elif value is not None:
            yield f"{name}={str(value).strip()}"
