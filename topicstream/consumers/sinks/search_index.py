"""Tags as one field of the posts in an Elasticsearch or OpenSearch index, written by partial updates in `_bulk`."""

import ssl
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any
from urllib.parse import quote

import httpx
import orjson

from topicstream.consumers.sinks.addressing import Address, Addressing
from topicstream.consumers.sinks.sink import Outcome, Row, Tagged
from topicstream.errors import InputError, UnavailableError
from topicstream.settings import IndexSettings

_LONGEST_ID_BYTES = 512  # one longer id would make the server refuse the whole request
_NOT_THERE_YET = (404, 409)  # no such post, or its own indexer kept changing it
_ABOUT_THE_CLUSTER = ("cluster_block_exception", "index_closed_exception", "security_exception")

Update = tuple[Row, Address, Mapping[str, Any] | None]


class IndexSink:
    def __init__(self, settings: IndexSettings, addressing: Addressing) -> None:
        self._settings = settings
        self._addressing = addressing
        self._indices: set[str] = set()  # known to exist
        try:
            url = httpx.URL(settings.url)
            trusted = ssl.create_default_context(cafile=settings.ca_file)
        except (httpx.InvalidURL, ssl.SSLError) as error:
            raise InputError(f"--sink-url takes an address, and --sink-ca a PEM file: {error}") from None
        if url.scheme not in ("http", "https") or not url.host:
            raise InputError("--sink-url takes an address such as https://user:password@localhost:9200.")
        self._url = url.copy_with(userinfo=b"")
        self._client = httpx.Client(
            base_url=self._url,
            auth=(url.username, url.password) if url.username else None,
            headers={"authorization": f"ApiKey {settings.api_key}"} if settings.api_key else None,
            verify=trusted,
            timeout=httpx.Timeout(90, connect=5),  # the server waits a minute for a shard
            trust_env=False,
        )

    @property
    def name(self) -> str:
        return f"{str(self._url).rstrip('/')}/{'/'.join(self._addressing.templates.values())}#{self._settings.target}"

    @property
    def columns(self) -> list[str]:
        return self._addressing.columns

    def write(self, documents: Sequence[Tagged]) -> Outcome:
        outcome, updates = Outcome(), list[Update]()
        for each in documents:
            try:
                updates.append((each.row, self._addressing.of(each.row), each.tags))
            except InputError as error:
                outcome.failed.append((each.row["id"], str(error)))
        self._update(updates, outcome)
        return outcome

    def withdraw(self, deletions: Sequence[Row]) -> Outcome:
        """Empties the field. The post itself is its owner's to delete, and may well be gone."""
        outcome = Outcome()
        self._update([(row, orjson.loads(row["address"]), None) for row in deletions if row["address"]], outcome)
        return Outcome(failed=outcome.failed)

    def close(self) -> None:
        self._client.close()

    def _update(self, updates: Sequence[Update], outcome: Outcome) -> None:
        present = set(filter(self._exists, {address["_index"] for _, address, _ in updates}))
        lines, rows = list[bytes](), []
        for row, address, tags in updates:
            if address["_index"] not in present:
                outcome.missing.append(row)
            elif len(address["_id"].encode()) > _LONGEST_ID_BYTES:
                outcome.failed.append((row["id"], f"an id in the index has at most {_LONGEST_ID_BYTES} bytes"))
            else:
                nested = reduce(lambda inner, key: {key: inner}, reversed(self._settings.target.split(".")), tags)
                lines += [orjson.dumps({"update": {**address, "retry_on_conflict": 5}}), orjson.dumps({"doc": nested})]
                rows.append(row)
        for row, item in zip(rows, self._bulk(lines) if lines else [], strict=True):
            if not (error := item["update"].get("error")):
                continue
            status, reason = item["update"]["status"], f"{error['type']}: {error['reason']}"
            if status == 429 or status >= 500 or error["type"] in _ABOUT_THE_CLUSTER:
                raise UnavailableError(f"{self._url} takes no updates: {reason}")
            if status in _NOT_THERE_YET:
                outcome.missing.append(row)
            else:
                outcome.failed.append((row["id"], reason))

    def _exists(self, index: str) -> bool:
        """An update would create a missing index, empty and without its owner's mapping."""
        if index in self._indices:
            return True
        # 403: this user may write to it, but not look at it.
        if self._request("HEAD", quote(index, safe=""), allowed=(200, 403, 404)).status_code != 404:
            self._indices.add(index)
        elif index == self._settings.index:
            raise UnavailableError(f"{self._url} has no index {index}. Create it, or check --sink-index.")
        return index in self._indices

    def _bulk(self, lines: list[bytes]) -> list[dict[str, Any]]:
        """The answer is 200 even if every item failed."""
        reply = self._request(
            "POST",
            "_bulk",
            params={"filter_path": "items.*.status,items.*.error"},
            headers={"content-type": "application/x-ndjson"},
            content=b"\n".join([*lines, b""]),
        )
        try:
            return list(orjson.loads(reply.content)["items"])
        except (ValueError, LookupError, TypeError):
            raise UnavailableError(f"{self._url} does not answer as Elasticsearch or OpenSearch does.") from None

    def _request(self, method: str, path: str, *, allowed: Sequence[int] = (200,), **options: Any) -> httpx.Response:
        try:
            reply = self._client.request(method, path, **options)
        except httpx.HTTPError as error:
            raise UnavailableError(f"Cannot reach {self._url}: {type(error).__name__}: {error}") from None
        if reply.status_code not in allowed:
            remedy = "Check the user and password in --sink-url, or --sink-api-key." * (reply.status_code in (401, 403))
            raise UnavailableError(f"{self._url} answered {reply.status_code}. {remedy or reply.text[:300]}")
        return reply
