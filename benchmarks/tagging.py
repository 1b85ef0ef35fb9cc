"""`/v1/tag` against a FastAPI handler around gensim, under the same load from `wrk`.

    python -m benchmarks.tagging posts.jsonl.gz --topics 100

Last, one client's latency while the same `serve` takes in posts as fast as it can.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress

import httpx

from benchmarks import common
from tests.support.servers import Process, free_port, wait_until
from tests.support.service import COMMAND

BATCH = 1000
_SCRIPT = """
local bodies, at = {}, 0
for line in io.lines(os.getenv('BODIES')) do bodies[#bodies + 1] = line end
function request()
  at = at % #bodies + 1
  return wrk.format('POST', '/v1/tag', {['Content-Type'] = 'application/json'}, bodies[at])
end
function done(summary, latency)
  print('figures', summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, summary.errors.status)
end
"""


def gensim_app():
    from fastapi import FastAPI
    from gensim.models import LdaModel
    from gensim.utils import simple_preprocess
    from pydantic import BaseModel

    class Texts(BaseModel):
        texts: list[str]

    app, model = FastAPI(), LdaModel.load(os.environ["MODEL"])

    @app.post("/v1/tag")
    async def tag(asked: Texts):
        mixes = (model.get_document_topics(model.id2word.doc2bow(simple_preprocess(text))) for text in asked.texts)
        return {"results": [{"topics": [{"id": int(id), "weight": float(x)} for id, x in mix]} for mix in mixes]}

    return app


class GensimServer(Process):
    def __init__(self, folder, texts, topics):
        from gensim.corpora import Dictionary
        from gensim.models import LdaModel

        words = [common.gensim_words(text) for text in texts[:20_000]]
        dictionary = Dictionary(words)
        dictionary.filter_extremes(no_below=5, no_above=0.2)
        LdaModel(list(map(dictionary.doc2bow, words)), topics, dictionary, eval_every=None).save(f"{folder}/lda")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.tagging:gensim_app", "--no-access-log"]
        super().__init__([*command, "--port", port], folder / "log", env=os.environ | {"MODEL": f"{folder}/lda"})

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/docs")


def load(folder, url, texts, *, size, connections, seconds):
    """Texts a second, and the 99th percentile of a request in milliseconds."""
    bodies = (json.dumps({"texts": texts[at : at + size]}) for at in range(0, len(texts) - size + 1, size))
    (folder / "bodies").write_text("\n".join(bodies))
    (folder / "load.lua").write_text(_SCRIPT)
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout", "30", "-s", folder / "load.lua", str(url)]
    output = subprocess.check_output(command, env=os.environ | {"BODIES": f"{folder}/bodies"}, text=True)
    rate, p99, errors = map(float, re.search(r"figures(.*)", output)[1].split())
    assert not errors, output
    return rate * size, p99


def main():
    parser = common.arguments(__doc__)
    parser.add_argument("--seconds", type=int, default=5)
    asked = parser.parse_args()
    lines = common.read_lines(asked.corpus)
    texts = [common.full_text(json.loads(line)) for line in lines[:: max(1, len(lines) // 20_000)]]
    with (
        common.scratch() as folder,
        GensimServer(folder, texts, asked.topics) as peer,
        common.service(asked.corpus, "--topics", asked.topics) as server,
    ):
        server.http.settle(600)
        for what, size, connections in (("single texts", 1, 8), ("batches", min(BATCH, len(texts)), 2)):
            options = {"size": size, "connections": connections, "seconds": asked.seconds}
            (ours, _), (theirs, _) = (load(folder, url, texts, **options) for url in (server.http.base_url, peer.url))
            common.report(
                what=f"/v1/tag, {what}", peer="FastAPI and gensim", per_second=round(ours), ratio=ours / theirs
            )

        common.repeat(lines, folder / "more.jsonl", 100_000 * (asked.seconds + 10))
        with Process([*COMMAND, "produce", folder / "more.jsonl", *server.where], folder / "produce.log"):
            wait_until(lambda: server.http.json("/v1/status")["documents"] > len(lines) + 20_000)
            before = server.http.json("/v1/status")["documents"]
            _, p99 = load(folder, server.http.base_url, texts, size=1, connections=1, seconds=asked.seconds)
            ingested = server.http.json("/v1/status")["documents"] - before
        common.report(what="/v1/tag during ingest", p99_ms=p99, ingest_per_second=round(ingested / asked.seconds))


if __name__ == "__main__":
    main()
