"""The exports of Stack Exchange, Reddit and Discourse.

Ids and threads begin with the site. What changes while a post does not, such as its views or its topic's title, is
left out, so that a post in two exports is a duplicate or a newer version.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

import orjson
from xxhash import xxh3_64_hexdigest

from topicstream.document import Batch
from topicstream.readers.json_files import Parse
from topicstream.readers.records import from_objects, parse_records, refusal, refusals
from topicstream.readers.streams import BATCH_RECORDS
from topicstream.readers.xml_files import XmlError, elements
from topicstream.settings import ReadSettings

Record = dict[str, Any]

STACK_EXCHANGE = re.compile(rb"\s*(<\?xml[^>]*>\s*)?(<!--.{0,4000}?-->\s*)?(<posts[\s>]|<!DOCTYPE posts)", re.DOTALL)
_HOST = re.compile(r"(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|edu|info)(?![a-z0-9])")
_TAG = re.compile(r"[^<>|]+")
_KINDS = {"1": "question", "2": "answer"}
_GONE = ("[deleted]", "[removed]")
_DELETED = "the comment was deleted or removed on Reddit, so it has no text"


def read_stack_exchange(chunks: Iterable[bytes], origin: str, settings: ReadSettings) -> Iterator[Batch]:
    site = _site_in(origin)
    try:
        for found in elements(chunks):
            rows = [(line, row) for line, tag, row in found if tag == "row"]
            if rows and not site:  # the file does not name its site, but every dump of a site opens with the same post
                site = "stackexchange-" + xxh3_64_hexdigest(rows[0][1].get("CreationDate", "").encode())[:8]
            for start in range(0, len(rows), BATCH_RECORDS):
                lines, part = zip(*rows[start : start + BATCH_RECORDS], strict=True)
                posts = [_stack_exchange_post(row, site) for row in part]
                yield from_objects(posts, origin=origin, lines=lines, settings=settings)
    except XmlError as error:
        yield refusal(origin, error.line, str(error))


def _stack_exchange_post(row: dict[str, str], site: str | None) -> Record:
    post: Record = {
        "time": row.get("CreationDate"),
        "updated": row.get("LastEditDate") or row.get("CreationDate"),
        "title": row.get("Title"),
        "text": row.get("Body"),
        "source": site,
        "kind": _KINDS.get(row.get("PostTypeId", ""), "wiki"),
    }
    if "Id" in row:
        post |= {"id": f"{site}:{row['Id']}", "thread": f"{site}:{row.get('ParentId') or row['Id']}"}
    if tags := _TAG.findall(row.get("Tags", "")):
        post["tags"] = tags
    return post


def site_parser(head: bytes, origin: str) -> Parse | None:
    """What stands in for `parse_records` in a JSON file that begins with `head`, if a known site wrote it."""
    if b'"created_utc"' in head and any(key in head for key in (b'"link_id"', b'"subreddit_id"', b'"selftext"')):
        return partial(_parse, _reddit_posts)
    if b'"post_number"' in head and b'"topic_id"' in head:
        return partial(_parse, partial(_discourse_posts, _site_in(origin) or "discourse"))
    return None


def _site_in(origin: str) -> str | None:
    """The host that the file or its folder is named for, as in beer.stackexchange.com/Posts.xml."""
    hosts = (_HOST.match(name.lower()) for name in PurePath(origin).parts[:-3:-1])
    return next((host[0] for host in hosts if host), None)


def _parse(
    adapt: Callable[[Record], list[Record] | str | None],
    records: Sequence[bytes],
    *,
    origin: str,
    lines: Sequence[int],
    settings: ReadSettings,
) -> Batch:
    """`adapt` gives a record's posts, or why it has none. What it does not know is read as any other record."""
    posts: list[tuple[int, Record]] = []
    others: list[tuple[int, bytes]] = []
    refused: list[tuple[int, str, bytes]] = []
    for line, record in zip(lines, records, strict=True):
        try:
            adapted = adapt(orjson.loads(record))
        except (ValueError, LookupError, TypeError, AttributeError):
            adapted = None
        if adapted is None:
            others.append((line, record))
        elif isinstance(adapted, str):
            refused.append((line, adapted, record))
        else:
            posts += ((line, post) for post in adapted)
    parts = [from_objects([post for _, post in posts], origin=origin, lines=[at for at, _ in posts], settings=settings)]
    if others:
        places, unknown = zip(*others, strict=True)
        parts.append(parse_records(unknown, origin=origin, lines=places, settings=settings))
    batch = Batch.concat([*parts, refusals(origin, refused)])
    return Batch(batch.documents.sort_by("line") if others else batch.documents, batch.rejected.sort_by("line"))


def _reddit_posts(record: Record) -> list[Record] | str:
    is_comment = "link_id" in record
    text = record["body"] if is_comment else record.get("selftext")
    if text in _GONE and is_comment:
        return _DELETED
    name, created = f"reddit:{'t1' if is_comment else 't3'}_{record['id']}", record["created_utc"]
    retrieved = record.get("retrieved_on") or record.get("retrieved_utc")
    post = {
        "id": name,
        "time": created,
        "updated": int(max(float(created), float(record.get("edited") or 0), float(retrieved or 0))),
        "title": None if is_comment else record["title"],
        "text": None if text in _GONE else text,
        "source": record.get("subreddit"),
        "thread": f"reddit:{record['link_id']}" if is_comment else name,
    }
    if permalink := record.get("permalink"):
        post["url"] = f"https://www.reddit.com{permalink}" if permalink.startswith("/") else permalink
    if retrieved:  # these change, so they need a date that tells which copy is the newer
        post |= {key: record[key] for key in ("author", "score") if record.get(key) not in (None, *_GONE)}
    return [post]


def _discourse_posts(site: str, record: Record) -> list[Record] | None:
    """Of one post, a topic with its posts, or a page of /posts.json."""
    holder = record.get("post_stream", record)
    posts = holder.get("posts") or holder.get("latest_posts") or [record]
    title = record.get("title")
    return [
        {
            "id": f"{site}:{post['id']}",
            "time": post.get("created_at"),
            "updated": post.get("updated_at"),
            "title": post.get("topic_title", title) if post["post_number"] == 1 else None,
            "text": post.get("cooked") or post.get("raw"),
            "source": site,
            "thread": f"{site}:{post['topic_id']}",
        }
        | ({"author": post["username"]} if post.get("username") else {})
        for post in posts
    ]
