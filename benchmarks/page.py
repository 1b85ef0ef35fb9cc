"""The web page in Chromium: its first view and each click, on a large stream that is still ingesting.

    python -m benchmarks.page posts.jsonl.gz --entities entities.csv

The corpus is repeated to a million posts, in order over its own span of time. A time runs from the navigation or
the click until every panel is loaded and painted. Each round has a new browser profile, and another topic.
"""

import itertools
import statistics
import time
from collections import defaultdict
from pathlib import Path
from threading import Event, Thread

import orjson

from benchmarks import common
from tests.support.browser import SETTLED, Tab, chromium

CLICK = f"""async (element) => {{
    const start = performance.now();
    if (element.matches("input")) {{
        element.value = element.type === "range" ? 0.9 : document.querySelector(".bubble tspan").textContent;
        element.dispatchEvent(new Event("input"));
    }} else element.dispatchEvent(new MouseEvent("click", {{ bubbles: true, cancelable: true }}));
    return (await ({SETTLED})()) - start;
}}"""
CLICKS = [
    ("choose a topic", ".bubble:nth-child({number})"),
    ("pin", "button:text('Pin to compare')"),
    ("choose another", ".bubble:nth-last-child({number})"),
    ("pin", "button:text('Pin to compare')"),
    ("topic", "a:text('Open topic')"),
    ("slider", "[type=range]"),
    ("counts", "button:text-is('Documents')"),
    ("document", "[aria-label='Top documents'] a"),
    ("similar document", "[aria-label='Similar documents'] a"),
    ("thread", "a:has-text('The whole thread')"),
    ("compare", "nav a:has-text('Compare')"),
    ("corpus", "nav a:has-text('Corpus')"),
    ("entity", "[aria-label='Entities'] a"),
    ("alerts", "nav a:has-text('Alerts')"),
    ("alert", "[data-alert] >> nth={number}"),
    ("subscriptions", "a:text('Subscriptions')"),
    ("ingest", "nav a:has-text('Ingest')"),
    ("galaxy", "nav a:has-text('Galaxy')"),
    ("search", "#search"),
]
READING_SECONDS = 0.5  # between clicks


def copies(records, numbers, total):
    """Those past the total are dated like the corpus's last post."""
    for number in numbers:
        lap, at = divmod(number, len(records))
        dated = records[min(number * len(records) // total, len(records) - 1)]
        thread = {"thread": f"{lap}/{records[at]['thread']}"} if records[at].get("thread") else {}
        post = records[at] | thread | {"id": f"copy/{number}", "time": dated.get("time")}
        yield orjson.dumps(post, option=orjson.OPT_APPEND_NEWLINE)


def keep_ingesting(http, lines, per_second, stop):
    due = time.perf_counter()
    while not stop.wait(max(0, (due := due + 0.1) - time.perf_counter())):
        http.post("/v1/documents", content=b"".join(itertools.islice(lines, per_second // 10))).raise_for_status()


def visit(browser, address, number):
    """Each step's name and milliseconds, or None where the stream has nothing of the kind to click."""
    tab = Tab(browser.new_page(viewport={"width": 1440, "height": 900}), address)
    tab.goto(f"{tab.address}/#/", wait_until="commit")
    yield "first view", tab.evaluate(SETTLED)
    for name, selector in CLICKS:
        tab.wait_for_timeout(1000 * READING_SECONDS)
        target = tab.locator(selector.format(number=number)).first
        milliseconds = target.evaluate(CLICK) if target.count() else None
        unfinished = milliseconds and tab.get_by_text("The search is still catching up").count()
        yield f"{name}, before the index of similar documents is whole" if unfinished else name, milliseconds
        assert not tab.errors, tab.errors
    tab.close()


def main():
    parser = common.arguments(__doc__)
    parser.set_defaults(topics=200)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--entities", type=Path)
    parser.add_argument("--per-second", type=int, default=1000, help="posts ingested meanwhile")
    parser.add_argument("--rounds", type=int, default=10)
    asked = parser.parse_args()
    records, times, stop = list(map(orjson.loads, common.read_lines(asked.corpus))), defaultdict(list), Event()
    options = ["--topics", asked.topics, *(["--entities", asked.entities] if asked.entities else [])]
    with common.scratch() as folder:
        with (folder / "posts.jsonl").open("wb") as file:
            file.writelines(copies(records, range(asked.posts), asked.posts))
        with common.service(folder / "posts.jsonl", *options) as server, chromium() as browser:
            before = server.http.settle(3600)["documents"]
            more = copies(records, itertools.count(asked.posts), asked.posts)
            ingesting = Thread(target=keep_ingesting, args=(server.http, more, asked.per_second, stop), daemon=True)
            ingesting.start()
            start = time.perf_counter()
            for number in range(1, asked.rounds + 1):
                for name, milliseconds in visit(browser, server.http.base_url, number):
                    times[name] += [] if milliseconds is None else [milliseconds]
            assert ingesting.is_alive(), "The service refused posts."
            stop.set()
            ingesting.join()
            rate = (server.http.json("/v1/status")["documents"] - before) / (time.perf_counter() - start)
    common.report(documents=before, topics=asked.topics, ingested_per_second=rate)
    for name, each in times.items():
        figures = {"first_ms": each[0], "median_ms": statistics.median(each), "worst_ms": max(each)} if each else {}
        common.report(what=name, times=len(each), **figures)


if __name__ == "__main__":
    main()
