"""Streams unlike the shared one: one that starts empty, and one from MALLET with no dates, sources or text."""

import gzip
import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.forum import SUBJECTS, posts
from tests.support.service import Server
from topicstream.jobs.mallet.importing import import_mallet

pytestmark = pytest.mark.slow  # each starts a service of its own

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def volume():
    """As Extracted Features, of 60 pages on sailing and then 60 on chess."""
    bodies = [{word: {"NN": 20} for word in SUBJECTS[subject].split()} for subject in ("sailing", "chess")]
    pages = [{"seq": f"{at + 1:08}", "body": {"tokenPosCount": bodies[at // 60]}} for at in range(120)]
    features = {"schemaVersion": "3.0", "pageCount": len(pages), "pages": pages}
    return {"id": "test.1", "metadata": {"title": "Chess at sea", "pubDate": "1850"}, "features": features}


def test_an_empty_stream_says_what_to_do_fills_from_dropped_files_and_reconnects(new_tab, tmp_path):
    with Server(tmp_path / "log", "serve", "--data", tmp_path, "--topics", 4) as server:
        waiting, tab = new_tab(server.http).open(), new_tab(server.http)
        expect(tab.open("alerts").locator("main")).to_contain_text("No alerts yet")
        expect(tab.open("corpus").locator("main")).to_contain_text("The stream is empty")
        tab.press("Add a file", "link")
        tab.evaluate(DROP, ["posts.jsonl", "\n".join([*map(json.dumps, posts(300)), "{<b>broken"])])
        expect(tab.locator(".receipts")).to_contain_text("300 documents accepted, 1 rejected")
        expect(tab.panel("Rejected records")).to_contain_text("{<b>broken")
        expect(waiting.locator(".bubble").first).to_be_visible()

        (tmp_path / "test.1.json").write_text(json.dumps(volume()))
        tab.locator("[type=file]").set_input_files(tmp_path / "test.1.json")
        expect(tab.locator(".state")).to_have_text("301 documents")
        assert max(float(row["documents_per_second"]) for row in tab.csv("Documents a second")) > 0
        rows = tab.open("document/test.1").csv("Passages")
        assert rows[0]["topic"] != rows[-1]["topic"]
        assert "Text" not in tab.titles()
        assert tab.locator(".heading .facts span").first.inner_text() == "1850"

        tab.context.set_offline(True)
        expect(tab.locator("#banner")).to_contain_text("Disconnected")
        expect(tab.press("Ingest", "link").panel("Rejected records")).to_contain_text("does not answer")
        tab.context.set_offline(False)
        expect(tab.panel("Rejected records")).to_contain_text("broken")
        expect(tab.locator("#banner")).to_be_empty()
        assert all("ERR_" in error for error in tab.take_errors())
        for each in (tab, waiting):
            each.close()


def test_a_model_from_mallet_is_shared_read_only(new_tab, tmp_path):
    lines, words = ["#doc source pos typeindex type topic", "#alpha : 0.1 0.1 0.1 0.1", "#beta : 0.01"], {}
    for number, post in enumerate(posts(60)):
        for place, word in enumerate(post["text"].split(", ")):
            topic = list(SUBJECTS).index(post["source"])
            lines.append(f"{number} {post['id']} {place} {words.setdefault(word, len(words))} {word} {topic}")
    (tmp_path / "state.gz").write_bytes(gzip.compress("\n".join([*lines, ""]).encode()))
    model = import_mallet(tmp_path / "state.gz", out=tmp_path / "out").model
    options = ["--model", model, "--frozen", "--read-only", "--data", tmp_path / "data"]
    with Server(tmp_path / "log", "serve", tmp_path / "out/documents.jsonl", *options) as server:
        server.http.settle()
        tab = new_tab(server.http).open("?topic=3")
        assert tab.locator(".bubble").count() == 4
        assert tab.titles()[1:] == ["Words", "Nearest topics"]
        assert tab.press("Open topic", "link").titles() == ["Words", "Nearest topics", "Lineage", "Top documents"]
        assert set(tab.names("Words")[:12]) == set(SUBJECTS["chess"].split())
        assert tab.locator(".heading button, .period:visible").all_inner_texts() == ["Pin to compare"]
        document = quote(tab.names("Top documents")[0], safe="")
        assert tab.open(f"document/{document}").titles() == ["Tags", "Similar documents"]
        assert tab.open("corpus").titles()[:2] == ["Size", "Largest topics"]
        assert tab.open("compare?topic=0&topic=1").titles() == ["Words", "Documents ranked by these topics"]
        tab.close()
