"""A clustering as files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from topicstream.analysis.cluster.distances import square_part
from topicstream.analysis.cluster.result import Clustering
from topicstream.analysis.cluster.settings import ClusterSettings
from topicstream.errors import InputError
from topicstream.files.outputs import manifest_path, writing
from topicstream.files.tables import SUFFIXES, as_plain_text, write_tables
from topicstream.settings import ReadSettings

REPORT = "report.html"
CSV_TEXTS = 2000
CSV_FEATURES = 16_383  # with the ids, the columns of a spreadsheet
_UNWRITTEN = (".htm", ".json", ".newick", ".nwk", ".pdf", ".png", ".svg", ".tsv", ".txt", ".xlsx")  # meant as no folder


@contextmanager
def saving(
    out: Path, paths: Sequence[Path], reading: ReadSettings, settings: ClusterSettings
) -> Iterator[Callable[[Clustering], None]]:
    """Checks `out`, and yields the function that writes a result there."""
    suffix = out.suffix.lower()
    if suffix in _UNWRITTEN and not out.is_dir():
        raise InputError(
            f"--out {out} is no format of `cluster`; name a folder, or end in .html, {', '.join(SUFFIXES)}"
        )
    is_folder = out.is_dir() or suffix not in (".html", *SUFFIXES)
    target, inputs = out / REPORT if is_folder else out, [*paths, *map(Path, settings.files().values())]
    recorded = {"reading": reading, "cluster": _recorded(settings)}
    earlier = _listed(target) if is_folder else set()
    with writing(target, "cluster", inputs, recorded, seed=settings.seed) as draft:
        yield lambda result: (_write_folder if is_folder else _write_file)(result, draft)
    for name in earlier - _listed(target):  # an earlier run's tree must not pass for this one's
        target.with_name(name).unlink(missing_ok=True)


def _write_file(result: Clustering, path: Path) -> None:
    if path.suffix.lower() == ".html":
        from topicstream.analysis.cluster.report import report

        path.write_bytes(report(result).encode(errors="replace"))
    else:
        _write_table(result.table(), path)


def _write_folder(result: Clustering, report: Path) -> None:
    folder, ids = report.parent, result.ids
    _write_file(result, report)
    _write_file(result, folder / "clusters.csv")
    (folder / "summary.json").write_bytes(orjson.dumps(result.summary(), option=orjson.OPT_INDENT_2))
    for name, tree in (("tree.nwk", result.grouping.tree), ("consensus.nwk", result.grouping.consensus)):
        if tree:
            (folder / name).write_bytes(tree.newick(result.names).encode())
    if measures := result.vectors.measures:
        _write_numbers(np.column_stack(list(measures.values())), ids, list(measures), folder / "measures.csv")

    if len(ids) <= CSV_TEXTS and len(result.features) <= CSV_FEATURES:
        _write_numbers(result.matrix.toarray(), ids, result.features, folder / "matrix.csv")
    else:
        from scipy.io import mmwrite

        with (folder / "matrix.mtx").open("wb") as file:
            mmwrite(file, result.matrix, symmetry="general")
        _write_table(pa.table({"id": ids}), folder / "rows.csv")
        _write_table(pa.table({"feature": result.features}), folder / "columns.csv")
    if result.distances is not None and len(ids) <= CSV_TEXTS:
        _write_numbers(square_part(result.distances, len(ids), np.arange(len(ids))), ids, ids, folder / "distances.csv")
    elif result.distances is not None:
        np.save(folder / "distances.npy", result.distances)


def _write_table(table: pa.Table, path: Path) -> None:
    with path.open("wb") as file:
        write_tables([table], path.suffix.lower(), file)


def _write_numbers(values: np.ndarray, rows: Sequence[str], columns: Sequence[str], path: Path) -> None:
    """A row at a time, through orjson: Arrow's writer is slow on thousands of columns."""
    with path.open("wb") as file:
        file.write(b",".join(_cells(["", *columns])) + b"\n")
        for name, row in zip(_cells(rows), values, strict=True):
            numbers = orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
            file.write(b"%s,%s\n" % (name, numbers.replace(b"null", b"")))


def _cells(texts: Sequence[str]) -> list[bytes]:
    plain = as_plain_text(pa.array(texts, pa.string())).to_pylist()
    return [b'"%s"' % text.replace('"', '""').encode() for text in plain]


def _recorded(settings: ClusterSettings) -> dict[str, Any]:
    recorded = {name: value for name, value in vars(settings).items() if value is not None and name != "redis"}
    for name in recorded.keys() & {"stop", "keep", "lemmas", "model"}:
        given = recorded[name]
        if name in settings.files():
            recorded[name] = str(given).encode(errors="replace").decode()
        elif name == "model":
            recorded[name] = given.settings
        else:
            recorded[name] = dict(given) if isinstance(given, Mapping) else sorted(given)
    return recorded


def _listed(report: Path) -> set[str]:
    """The files that the report's manifest names, of those that one run may write and the next not."""
    optional = {"tree.nwk", "consensus.nwk", "matrix.mtx", "distances.npy"}
    optional |= {f"{name}.csv" for name in ("measures", "matrix", "rows", "columns", "distances")}
    with suppress(OSError, ValueError, LookupError, TypeError):
        return optional & {entry["path"] for entry in orjson.loads(manifest_path(report).read_bytes())["outputs"]}
    return set()
