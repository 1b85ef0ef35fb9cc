import pytest

from tests.support.forum import posts, write_lines
from tests.support.service import Server


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """`serve` on 1,000 posts, a week's worth."""
    folder = tmp_path_factory.mktemp("api")
    corpus = write_lines(folder / "posts.jsonl", posts(1000))
    with Server(folder / "log", "serve", corpus, "--data", folder / "data", "--topics", 4) as server:
        server.http.settle(240)
        yield server.http
