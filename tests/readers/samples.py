"""Small files in every format that is read."""

import bz2
import io
import json
import random
import zipfile
from collections import Counter
from html import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from topicstream import read
from topicstream.document import Batch
from topicstream.readers.paths import read_batches, read_volumes
from topicstream.readers.volumes.volume import Volume
from topicstream.settings import ReadSettings

TEXTS = ["The café's brakes squeal", 'Pads, "new" ones; rotors & <calipers>', "Bleed them twice"]
TIME, EPOCH = "2020-01-31T12:00:00Z", 1580472000
POSTS = [{"id": f"p{number}", "created_at": TIME, "body": text} for number, text in enumerate(TEXTS)]
NOUNS = ["whale", "harpoon", "captain", "voyage", "ocean", "sailor", "vessel", "anchor", "island", "storm", "compass"]


def outcome(*paths, **options):
    """The records, and the reasons of those that were rejected."""
    rejected = []
    return list(read(paths, on_rejected=rejected.append, **options)), [row["reason"] for row in rejected]


def batch_of(*paths, **options):
    return Batch.concat(list(read_batches(paths, ReadSettings(**options))))


def words_of(*paths, **options):
    return Counter(" ".join(batch_of(*paths, **options).documents["text"].to_pylist()).split())


def volume_of(path):
    (volume,) = read_volumes([path], ReadSettings())
    assert isinstance(volume, Volume), volume.rejected
    return volume


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def stack_exchange(texts=TEXTS, created=TIME[:-1]):
    rows = (
        f'<row Id="{n + 1}" CreationDate="{created}" Body="{escape(text)}" '
        + ('PostTypeId="2" ParentId="1" />' if n else 'PostTypeId="1" Title="Why?" Tags="&lt;cars&gt;&lt;diy&gt;" />')
        for n, text in enumerate(texts)
    )
    return ('\ufeff<?xml version="1.0" encoding="utf-8"?>\n<posts>\n' + "\n".join(rows) + "\n</posts>\n").encode()


def reddit(texts=TEXTS):
    common = {"link_id": "t3_x", "subreddit": "cars", "created_utc": str(EPOCH)}
    return json_lines({"id": f"c{n}", "body": text, **common} for n, text in enumerate(texts))


def discourse(texts=TEXTS):
    common = {"topic_id": 7, "created_at": TIME, "username": "ann"}
    posts = [{"id": n + 1, "post_number": n + 1, "cooked": text, **common} for n, text in enumerate(texts)]
    return json.dumps({"title": "Why?", "post_stream": {"posts": posts}}, indent=1).encode()


def message(number, body, headers=""):
    return (
        f"From ann at example.org  Fri Jan 31 12:00:00 2020\nFrom: Ann\nDate: Fri, 31 Jan 2020 13:00:00 +0100\n"
        f"Message-ID: <{number}@example.org>\n{headers}\n{body}\n\n"
    )


def mbox(texts=TEXTS):
    return "".join(message(number, text) for number, text in enumerate(texts)).encode()


def table(delimiter=","):
    rows = [POSTS[0], *(post.values() for post in POSTS)]
    return "".join(delimiter.join('"' + c.replace('"', '""') + '"' for c in row) + "\n" for row in rows).encode()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in (sheets or {"Posts": [POSTS[0], *(post.values() for post in POSTS)]}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(file)
    return file.getvalue()


def parquet(rows=None, **options):
    pq.write_table(pa.Table.from_pylist(POSTS) if rows is None else rows, file := io.BytesIO(), **options)
    return file.getvalue()


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


def prose(seed=0, lines=30, nouns=NOUNS, joins=("the", "of the", "and", "with his")):
    rng = random.Random(seed)
    return "\n".join(" ".join(f"{rng.choice(joins)} {rng.choice(nouns)}" for _ in range(4)) for _ in range(lines))


# generation -> the keys of its id, its words, and the starts and ends of its lines
GENERATIONS = {
    "2015": ("id", "tokens", "beginLineChars", "endLineChars"),
    "1.5": ("id", "tokenPosCount", "beginCharCounts", "endCharCount"),
    "2.0": ("htid", "tokenPosCount", "beginCharCount", "endCharCount"),
}


def features(pages, generation="1.5", id="test.v1", created="2016-08-08T03:22", without=(), **metadata):
    """Extracted Features of some pages of text. A word that is there twice has two parts of speech."""
    id_key, *keys = GENERATIONS[generation]

    def section(text):
        lines = text.splitlines()
        words = {word: {"NN": 1} | ({"VB": n - 1} if n > 1 else {}) for word, n in Counter(text.split()).items()}
        counts = zip(keys, (words, *(Counter(line[at] for line in lines) for at in (0, -1))), strict=True)
        found = {"lineCount": len(lines) + 1, "emptyLineCount": 1} | {k: v for k, v in counts if k not in without}
        return None if generation == "2.0" and not text else found

    listed = [
        {"seq": f"{n:08}", "header": section("RUNNING HEAD"), "body": section(text), "languages": [{"en": "1.00"}]}
        for n, text in enumerate(pages, 1)
    ]
    return {
        "id": "https://example.org/features/1",
        id_key: id,
        "metadata": {"title": "The Whale", "pubDate": 1851, "language": "eng", **metadata},
        "features": {"dateCreated": created, "pageCount": len(pages), "pages": listed},
    }


def packed(record):
    return bz2.compress(json.dumps(record).encode(), 1)


def mets(id, names):
    def group(use, suffix):
        files = (f'<M:file ID="{use}{n}"><M:FLocat xlink:href="{n}{suffix}"/></M:file>' for n in sorted(names))
        return f'<M:fileGrp USE="{use}">{"".join(files)}</M:fileGrp>'

    pages = [
        f'<M:div ORDER="{order}"><M:fptr FILEID="image{n}"/><M:fptr FILEID="ocr{n}"/></M:div>'
        for order, n in enumerate(names, 1)
    ]
    return (
        f'<M:mets xmlns:M="m" xmlns:xlink="x" OBJID="{id}">{group("image", ".jp2")}{group("ocr", ".txt")}'
        f'<M:structMap TYPE="physical"><M:div>{"".join(reversed(pages))}</M:div></M:structMap></M:mets>'
    )


def printed_pages():
    """A page of each type, in the order of a book."""
    names = [noun.title() for noun in NOUNS]
    verse = "\n".join(f"And {line[:30].strip()}," for line in prose(1, 20).splitlines())
    return [
        ("other", "THE WHALE\nLONDON\n1851"),
        ("contents", "\n".join(f"The {name} at {names[n - 1]} . . . {9 * n + 1}" for n, name in enumerate(names))),
        *(("prose", prose(seed)) for seed in range(8)),
        ("poetry", verse),
        ("table", "\n".join(f"{name} {n}.50 {n + 1},200 0.{n}" for n, name in enumerate(names))),
        *(("prose", prose(seed)) for seed in range(8, 12)),
        ("index", "\n".join(f"{name}, {n + 3}, {7 * n + 20}" for n, name in enumerate(sorted(names)))),
    ]
