"""Where HathiTrust's layouts put a volume, worked out from its id alone."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

HANDLE = "http://hdl.handle.net/2027/"
VOLUME_ID = re.compile(r"[a-z][a-z0-9]{1,7}\.[^\s]{2,200}")
PAGE_FILE = re.compile(r"(?:.*_)?\d{6,8}\.txt")

_ESCAPED = re.compile(rb'[^\x21-\x7e]|["*+,<=>?\\^|]')
_CLEAN, _UNCLEAN = str.maketrans("/:.", "=+,"), str.maketrans("=+,", "/:.")
_FEATURES = (".json.bz2", ".basic.json.bz2", ".json", ".json.gz")
_FILE_ENDING = re.compile(r"(\.basic|\.advanced)?\.json(\.bz2|\.gz)?$|\.zip$")
_LINK = re.compile(r"https?://(?:hdl\.handle\.net/2027/|babel\.hathitrust\.org/.*?[?;&]id=)([^;&#]+).*")


def clean(rest: str) -> str:
    """Pairtree's spelling of the part of an id after its namespace.

    >>> clean("ark:/13960/t5v69h717")
    'ark+=13960=t5v69h717'
    """
    return _ESCAPED.sub(lambda byte: b"^%02x" % byte[0][0], rest.encode(errors="replace")).decode().translate(_CLEAN)


def id_of_name(name: str) -> str:
    """The id that a file or a folder such as loc.ark+=13960=t5v69h717 is named for."""
    namespace, dot, rest = _FILE_ENDING.sub("", name).partition(".")
    return namespace + dot + unquote(rest.translate(_UNCLEAN).replace("%", "%25").replace("^", "%"))


def id_of_entry(entry: str) -> str:
    """The id in a workset's entry, which may also be a link or the path of an Extracted Features file."""
    if link := _LINK.fullmatch(entry):
        return unquote(link[1])
    return id_of_name(entry.rpartition("/")[2]) if entry.endswith(".json.bz2") else entry


def places(volume_id: str) -> Iterator[str]:
    """The paths below a collection's folder at which a volume may be: text first, since it says more."""
    if VOLUME_ID.fullmatch(volume_id):
        namespace, _, rest = volume_id.partition(".")
        name = clean(rest)
        pairtree = "/".join([namespace, "pairtree_root", *(name[at : at + 2] for at in range(0, len(name), 2)), name])
        yield from (f"{pairtree}/{name}.zip", f"{namespace}.{name}.zip", f"{namespace}.{name}")
        yield f"{namespace}.{name}.txt"
        for folder in (f"{pairtree}/", f"basic/{pairtree}/", f"{namespace}/{name[::3]}/", ""):
            yield from (f"{folder}{namespace}.{name}{ending}" for ending in _FEATURES)
    if not Path(volume_id).anchor and ".." not in Path(volume_id).parts:  # a plain book's id is its path
        yield from (volume_id, f"{volume_id}.txt")


def counterpart(path: Path, kind: str, other: str) -> Path | None:
    """The advanced file of a basic one, or the reverse: beside it, or in the tree named for its kind."""
    if f".{kind}.json" not in path.name:
        return None
    beside = path.with_name(path.name.replace(f".{kind}.json", f".{other}.json"))
    apart = Path(*(other if part == kind else part for part in beside.parts))
    return next(filter(Path.is_file, (beside, apart)), None)
