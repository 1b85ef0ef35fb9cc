"""A stream's Redis keys as plain values, read at one moment. DUMP's own format does not carry between servers."""

from collections.abc import Iterator
from itertools import chain

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.store.state import State, script

KEYSPACE = pa.schema({"key": pa.string(), "type": pa.string(), "parts": pa.list_(pa.large_binary())})

# Ids follow from the archive, the script finds the journal itself, and the rest mean nothing to a later process.
_LEFT_OUT = ("ids:", "journal:", "owner:", "sender:", "draft", "changes")
_WRITERS = {"string": "SET", "hash": "HSET", "set": "SADD", "list": "RPUSH", "zset": "ZADD", "stream": "XADD"}

_READ = script(
    """
    local names, found = cjson.decode(ARGV[2]), {}
    for batch = number('trimmed') + 1, number('batches') do names[#names + 1] = 'journal:' .. batch end
    for _, name in ipairs(names) do
      local key = prefix .. name
      local kind, parts = redis.call('TYPE', key).ok
      if kind == 'string' then parts = {redis.call('GET', key)}
      elseif kind == 'hash' then parts = redis.call('HGETALL', key)
      elseif kind == 'set' then parts = redis.call('SMEMBERS', key)
      elseif kind == 'list' then parts = redis.call('LRANGE', key, 0, -1)
      elseif kind == 'zset' then parts = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
      elseif kind == 'stream' then parts = redis.call('XRANGE', key, '-', '+') end
      if parts and redis.call('TTL', key) < 0 then found[#found + 1] = {name, kind, parts} end
    end
    return found
    """,
    flags="no-writes",
)


def key_names(state: State) -> Iterator[str]:
    cursor = None
    while cursor != 0:
        cursor, keys = state.call("SCAN", cursor or 0, "MATCH", state.prefix + "*", "COUNT", 5000)
        yield from (key.decode().removeprefix(state.prefix) for key in keys)


def lasting_names(state: State) -> set[str]:
    return {name for name in key_names(state) if not name.startswith(_LEFT_OUT)}


def read_keys(state: State, names: set[str]) -> pa.Table:
    """Each row is the arguments of one command that writes the key."""
    rows = []
    for name, kind, parts in state.run(_READ, orjson.dumps(sorted(names))):
        if kind == b"stream":
            commands = [[entry, *fields] for entry, fields in parts]
        else:
            commands = [parts[::-1] if kind == b"zset" else parts]  # ZADD takes the score first
        rows += [{"key": name.decode(), "type": kind.decode(), "parts": command} for command in commands]
    return pa.Table.from_pylist(rows, KEYSPACE)


def write_keys(state: State, keys: pa.Table) -> None:
    for row in chain.from_iterable(batch.to_pylist() for batch in keys.to_batches(1)):
        state.call(_WRITERS[row["type"]], state.prefix + row["key"], *row["parts"])


def value_of(keys: pa.Table, name: str) -> list[bytes]:
    return list(chain.from_iterable(keys.filter(pc.field("key") == name)["parts"].to_pylist()))
