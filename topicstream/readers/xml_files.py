"""XML as a stream of elements, with no entities and within limits."""

from collections.abc import Iterable, Iterator
from xml.parsers import expat

from topicstream.document import MAX_RECORD_BYTES
from topicstream.errors import InputError

MAX_DEPTH = 100
MAX_NAMES = 10_000  # of elements and attributes: the parser keeps each one that it has met

Element = tuple[int, str, dict[str, str]]  # line, tag and attributes


class XmlError(InputError):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


def elements(chunks: Iterable[bytes]) -> Iterator[list[Element]]:
    """The elements that begin in each chunk. It raises XmlError after the last good one."""
    names: dict[str, str] = {}
    parser = expat.ParserCreate("utf-8", intern=names)
    found: list[Element] = []
    depth = unparsed = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH or len(names) > MAX_NAMES:
            raise InputError(f"the XML has more than {MAX_DEPTH} levels or {MAX_NAMES:,} different names")
        found.append((parser.CurrentLineNumber, tag, attributes))

    def end(_tag: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_doctype(*_: object) -> None:
        raise InputError("the XML has a DOCTYPE, whose entities are never expanded; remove it")

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse_doctype
    try:
        for chunk in chunks:
            parser.Parse(chunk)
            unparsed = 0 if found else unparsed + len(chunk)
            if unparsed > 2 * MAX_RECORD_BYTES:
                raise InputError(f"an XML element is larger than {2 * MAX_RECORD_BYTES >> 20} MiB; remove it")
            yield found
            found = []
        parser.Parse(b"", True)
    except (expat.ExpatError, InputError) as error:
        yield found
        cause = f"the XML is cut short or broken ({error})" if isinstance(error, expat.ExpatError) else error
        raise XmlError(f"the rest is unread: {cause}", parser.CurrentLineNumber) from None
    yield found
