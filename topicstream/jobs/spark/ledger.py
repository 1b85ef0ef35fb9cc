"""The account of every record that the executors read."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from topicstream.document import REJECTED, Batch
from topicstream.errors import InputError
from topicstream.files.reading import Reading
from topicstream.settings import ReadSettings

EXAMPLES = 100
"""The driver learns the place and reason of this many rejected records, and the number of the rest."""

Split = tuple[str, int]  # a file, and the byte at which a task began to read it


@dataclass
class Ledger:
    """Entries are by split, so a task that Spark runs twice counts once."""

    splits: dict[Split, Counter[str]] = field(default_factory=dict)
    examples: dict[tuple[Split, int], dict[str, Any]] = field(default_factory=dict)  # by the line within the split

    def enter(self, split: Split, lines: int, batch: Batch) -> None:
        counts = self.splits.setdefault(split, Counter())
        counts.update(lines=lines, documents=len(batch.documents), rejected=len(batch.rejected))
        self._keep({(split, row["line"]): row for row in batch.rejected[:EXAMPLES].to_pylist()})

    def __iadd__(self, other: "Ledger") -> "Ledger":
        self.splits |= other.splits
        self._keep(other.examples)
        return self

    def _keep(self, examples: dict[tuple[Split, int], dict[str, Any]]) -> None:
        if examples:
            self.examples = dict(sorted((self.examples | examples).items())[:EXAMPLES])

    @property
    def documents(self) -> int:
        return sum(counts["documents"] for counts in self.splits.values())

    @property
    def rejected(self) -> int:
        return sum(counts["rejected"] for counts in self.splits.values())

    def __str__(self) -> str:
        return str(Reading([], ReadSettings(), documents=self.documents, rejected=self.rejected))

    def first_rejected(self) -> pa.Table:
        """The examples, with their lines counted from the start of the file."""
        before: dict[Split, int] = {}
        lines: Counter[str] = Counter()
        for split in sorted(self.splits):
            before[split] = lines[split[0]]
            lines[split[0]] += self.splits[split]["lines"]
        rows = [row | {"line": before[split] + line} for (split, line), row in self.examples.items()]
        return pa.Table.from_pylist(rows, REJECTED)

    def require_documents(self) -> None:
        if not self.documents:
            cause = f"every record was rejected ({self.rejected:,})" if self.rejected else "the input is empty"
            raise InputError(f"no document could be read: {cause}")
