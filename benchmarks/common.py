"""What the benchmarks share: a corpus, real servers, and `topicstream serve` on them."""

import argparse
import gzip
import json
import secrets
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import orjson

from tests.support.servers import KafkaBroker, RedisServer
from tests.support.service import Server


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="JSON Lines, plain or gzipped")
    parser.add_argument("--topics", type=int, default=50)
    return parser


def read_lines(path):
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).splitlines()


def full_text(post):
    return f"{post.get('title') or ''}\n\n{post.get('text') or ''}"


def gensim_words(text):
    from gensim.parsing.preprocessing import STOPWORDS
    from gensim.utils import simple_preprocess

    return [word for word in simple_preprocess(text) if word not in STOPWORDS]


def repeat(lines, path, posts, *, first=0, more_text=None):
    """Writes the corpus over and over as a stream of 100 posts a second, each with an id of its own."""
    records = list(map(orjson.loads, lines))
    with path.open("wb") as file:
        for number in range(first, first + posts):
            lap, at = divmod(number, len(records))
            post = records[at] | {"id": f"repeat/{number}", "time": 1_600_000_000 + number // 100}
            if "thread" in post:
                post["thread"] = f"{lap}/{post['thread']}"
            if more_text:
                post["text"] = f"{post.get('text') or ''} {more_text()}"
            file.write(orjson.dumps(post, option=orjson.OPT_APPEND_NEWLINE))


def report(**figures):
    print(json.dumps({name: round(x, 3) if isinstance(x, float) else x for name, x in figures.items()}), flush=True)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # a Redis may still be ending
        yield Path(folder)


@contextmanager
def broker():
    with scratch() as folder, KafkaBroker(folder, long_lived=True) as server:
        yield server


@contextmanager
def service(*options, kafka=None):
    """On Kafka it gets a Redis of its own, as durable as the embedded one."""
    with ExitStack() as stack:
        folder = stack.enter_context(scratch())
        where = ["--data", folder, "--stream", f"bench-{secrets.token_hex(4)}"]
        if kafka:
            durable = ["--appendfsync", "always", "--auto-aof-rewrite-min-size", "512mb"]
            where += [
                "--kafka",
                kafka.address,
                "--redis",
                stack.enter_context(RedisServer(folder / "redis", *durable)).url,
            ]
        server = stack.enter_context(Server(folder / "log", "serve", *where, *options))
        server.where = where
        yield server


def seconds_until_idle(server, documents, since):
    while not ((status := server.http.idle_status()) and status["documents"] + status["rejected"] >= documents):
        time.sleep(0.02)
    return time.perf_counter() - since
