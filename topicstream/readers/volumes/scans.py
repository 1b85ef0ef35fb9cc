"""Scanned volumes, with a text file for each page: pairtree zips, Data API downloads and their folders."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from topicstream.errors import InputError
from topicstream.readers.streams import CHUNK_BYTES
from topicstream.readers.volumes.locations import HANDLE, PAGE_FILE, VOLUME_ID, id_of_name
from topicstream.readers.volumes.pages import text_pages
from topicstream.readers.volumes.volume import MAX_VOLUME_BYTES, TOO_LARGE, Volume
from topicstream.readers.xml_files import elements

_BARE_ID = re.compile(r"ark\+=.+|\d{13,14}|\$?b\d{5,}")  # an ARK, a barcode or a catalogue number


def mets_path(archive: Path) -> Path:
    return archive.with_suffix(".mets.xml")


def page_folder_id(member: str, archive: Path | None = None) -> str | None:
    """The id of the volume that a file is a page of, if it is one. `archive` is the zip that holds it."""
    path = PurePosixPath(member)
    if not PAGE_FILE.fullmatch(path.name):
        return None
    if archive and "pairtree_root" in (parts := archive.absolute().parts)[2:]:
        return id_of_name(f"{parts[parts.index('pairtree_root') - 1]}.{archive.name}")
    for name in (path.parent.name, archive.stem if archive else ""):
        if VOLUME_ID.fullmatch(name):
            return id_of_name(name)
    if archive and mets_path(archive).is_file():
        return id_of_name(f".{archive.stem}")[1:]
    # A pairtree's zip holds, and so unpacks to, a folder that is named without the namespace.
    if _BARE_ID.fullmatch(path.parent.name) or (path.is_absolute() and _mets_beside(Path(path.parent))):
        return id_of_name(f".{path.parent.name}")[1:]
    return None


def _mets_beside(folder: Path) -> Path | None:
    mets = folder.parent / f"{folder.name}.mets.xml"
    return mets if mets.is_file() else None


def load_folder(folder: Path) -> Volume:
    files = [file for file in folder.iterdir() if PAGE_FILE.fullmatch(file.name) and file.is_file()]
    if sum(file.stat().st_size for file in files) > MAX_VOLUME_BYTES:
        raise InputError(TOO_LARGE)
    folder = folder.absolute()
    volume_id = page_folder_id(f"{folder.as_posix()}/00000001.txt") or id_of_name(folder.name)
    return scanned_volume(volume_id, {file.name: file.read_bytes() for file in files}, _mets_beside(folder))


def scanned_volume(volume_id: str, files: Mapping[str, bytes], mets: Path | None = None) -> Volume:
    """Pages are in the order that the METS file gives, or else in that of their names."""
    order = sorted(files)
    if mets and mets.is_file():
        stated_id, order = _read_mets(mets)
        volume_id = stated_id or volume_id
        if missing := [name for name in order if name not in files]:
            raise InputError(f"the zip lacks the page {missing[0]}, which {mets.name} lists; copy the volume again")
    pages = text_pages([files[name].decode("utf-8-sig", "replace") for name in order])
    tokens = sum(page.tokens for page in pages)
    return Volume(id=volume_id, pages=pages, tokens=tokens, source="hathitrust", url=HANDLE + volume_id, scanned=True)


def _read_mets(path: Path) -> tuple[str | None, list[str]]:
    volume_id = use = file_id = structure = order = None
    names: dict[str | None, str] = {}
    pointers: list[tuple[int, str | None]] = []
    with path.open("rb") as file:
        for found in elements(iter(lambda: file.read(CHUNK_BYTES), b"")):
            for _, tag, attributes in found:
                match tag.rpartition(":")[2]:
                    case "mets":
                        volume_id = attributes.get("OBJID")
                    case "fileGrp":
                        use = attributes.get("USE")
                    case "file":
                        file_id = attributes.get("ID")
                    case "FLocat" if use == "ocr":
                        names[file_id] = next((value for key, value in attributes.items() if key.endswith("href")), "")
                    case "structMap":
                        structure = attributes.get("TYPE", "physical").lower()
                    case "div":
                        order = attributes.get("ORDER")
                    case "fptr" if structure == "physical" and order and order.isdecimal():
                        pointers.append((int(order[:18]), attributes.get("FILEID")))
    ordered = [names[pointer] for _, pointer in sorted(pointers, key=lambda at: at[0]) if pointer in names]
    if not ordered:
        raise InputError(f"{path.name} lists no page of text; remove it to read the pages in the order of their names")
    return volume_id, list(dict.fromkeys(ordered))
