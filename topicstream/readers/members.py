"""Narrows what a file holds to a workset's members, and reports those that are missing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import pyarrow as pa

from topicstream.document import REJECTED, Batch, volume_ids
from topicstream.errors import InputError
from topicstream.readers.streams import BATCH_RECORDS
from topicstream.readers.subsets import Members
from topicstream.readers.volumes.volume import Item, Unread, Volume


class Sieve:
    """`added` is the prefix that the decoder will put before each volume's id."""

    def __init__(self, members: Members, added: str) -> None:
        self._members = members
        self._prefix, self._added = members.place.settings.id_prefix, added
        self._found: dict[str, int] = {}
        self._faults: dict[str | None, str] = {}  # by id; None is any member's

    def sift(self, items: Iterable[tuple[Item, int]]) -> Iterator[tuple[Item, int]]:
        yield from ((self._narrowed(item), position) for item, position in items)
        # As a volume, so that it is answered only once those before it are decoded.
        yield Unread(lambda: None, str(self._members.workset), otherwise=self._report), 0

    def _narrowed(self, item: Item) -> Item:
        if isinstance(item, Unread):
            others = item.otherwise
            return replace(
                item,
                load=partial(self._load, item.load),
                otherwise=others and (lambda: map(self._narrowed, others())),
            )
        for row in item.rejected.to_pylist():  # a bad record that is no member is not this workset's concern
            if row["id"] is None or row["id"] in self._members.lines:
                self._faults[row["id"]] = row["reason"]
        ids = volume_ids(item.documents).to_pylist()
        listed = item.documents.filter(pa.array(map(self._members.lines.__contains__, ids), pa.bool_(), size=len(ids)))
        new = list(map(self._is_new, listed["id"].to_pylist(), listed["content_hash"].to_pylist()))
        return Batch(listed if all(new) else listed.filter(new))

    def _is_new(self, id: str, content_hash: int) -> bool:
        """A file may repeat a member, as mailboxes do."""
        last, self._found[id] = self._found.get(id), content_hash
        return last != content_hash

    def _load(self, load: Callable[[], Volume | None]) -> Volume | None:
        try:
            volume = load()
        except (InputError, OSError) as error:
            self._faults[None] = str(error)
            return None
        if volume is None or (id := self._prefix + volume.id) not in self._members.lines:
            return None
        self._found[id] = 0
        return replace(volume, id=id.removeprefix(self._added))

    def _report(self) -> Iterator[Batch]:
        path, origin = self._members.place.path, str(self._members.workset).encode(errors="replace").decode()
        moved = not path.exists()

        def cause(id: str) -> str:
            fault = self._faults.get(id) or self._faults.get(None)
            said = f"it is no longer in {path}" + (f", where there is a fault: {fault}" if fault else "")
            if moved:
                said = f"{path} does not exist; if the files have moved, name their folder with --volumes"
            return said.encode(errors="replace").decode()

        missing = ((id, line) for id, line in self._members.lines.items() if id not in self._found)
        while rows := list(islice(missing, BATCH_RECORDS)):
            made = [(origin, line, id, f"the member {id:.200} is missing: {cause(id)}", "") for id, line in rows]
            yield Batch(rejected=pa.Table.from_struct_array(pa.array(made, pa.struct(REJECTED))))
