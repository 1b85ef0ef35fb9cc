import gzip
import io
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.service import Server, run
from topicstream import TopicModel
from topicstream.errors import InputError
from topicstream.jobs.export import export
from topicstream.jobs.mallet.importing import import_mallet
from topicstream.jobs.mallet.state import read_state
from topicstream.readers import streams

HEADER = "#doc source pos typeindex type topic\n#alpha : 0.25 6.5E-4 12.5 \n#beta : 0.01\n"
STATE = HEADER + (
    "0 my books/vol 1 2 sea.txt 0 0 Whale 0\n"
    "0 my books/vol 1 2 sea.txt 1 1 whale 0\n"
    "0 my books/vol 1 2 sea.txt 2 2 new_york 0\n"
    "0 my books/vol 1 2 sea.txt 3 1 whale 2\n"
    "2 my books/chess.txt 0 3 rook 2\n"
    "2 my books/chess.txt 1 4 king's 2\n"
    "2 my books/chess.txt 2 5 the 2\n"
    "2 my books/chess.txt 3 3 rook 2\n"
)
UNNAMED = HEADER + "0 NA 0 0 whale 0\n1 NA 0 1 rook 2\n"


@pytest.fixture
def imported(tmp_path):
    def make(state=STATE, **tables):
        (tmp_path / "state.gz").write_bytes(gzip.compress(state.encode()) if isinstance(state, str) else state)
        for name, table in tables.items():
            (tmp_path / name).write_text(table)
        paths = {name: tmp_path / name for name in tables}
        made = import_mallet(tmp_path / "state.gz", out=tmp_path / "out", **paths)
        lines = (tmp_path / "out/documents.jsonl").read_text().splitlines()
        return made, TopicModel.load(made.model), list(map(json.loads, lines))

    return make


@pytest.mark.parametrize(("line_end", "chunk"), [("\n", 2**20), ("\r\n", 100)])
def test_the_model_has_mallets_own_counts_and_prior(imported, monkeypatch, line_end, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    made, model, documents = imported(STATE.replace("\n", line_end))
    assert model.words_ == ["whale", "new york", "rook", "king's", "the"]
    assert model.components_.tolist() == [[2, 1, 0, 0, 0], [0] * 5, [1, 0, 2, 1, 1]]
    assert model.topic_ids_.tolist() == [0, 1, 2]
    np.testing.assert_allclose(model.prior_, [0.25, 6.5e-4, 12.5], rtol=1e-5)
    assert documents == [
        {"id": "my books/vol 1 2 sea.txt", "word_counts": {"new york": 1, "whale": 3}},
        {"id": "my books/chess.txt", "word_counts": {"king's": 1, "rook": 2, "the": 1}},
    ]
    assert made.coverage == 7 / 8
    assert model.tag(["New York"])[0]["topics"][0]["id"] == 0


def test_it_exports_as_mallet_does_and_can_go_on_learning(imported, tmp_path):
    _, model, _ = imported()
    export(model, None, "mallet", tmp_path)
    keys = "0\t0.25\twhale new_york \n1\t0.00065\t\n2\t12.5\trook whale king's the \n"
    assert (tmp_path / "topic-keys.txt").read_text() == keys
    model.partial_fit([f"rook gambit {'pawn ' * number}" for number in range(9)])
    assert model.tag(["gambit"])[0]["topics"][0]["id"] == 2


def test_metadata_goes_by_file_name_or_by_the_names_in_doc_topics(imported):
    _, _, (sea, chess) = imported(metadata="\ufeffFile;Title;Year\r\nchess;On chess;c. 1850\r\n")
    assert (chess["title"], chess["time"][:4], "title" in sea) == ("On chess", "1850", False)
    names = "0\tfile:/a%20b.txt\t0.5\t0.5\n1\tp2\t0.5\t0.5\n"
    _, _, documents = imported(UNNAMED, doc_topics=names, metadata="id,title\np2,Rooks\n")
    assert [(each["id"], each.get("title")) for each in documents] == [("/a b.txt", None), ("p2", "Rooks")]
    assert [each["id"] for each in imported(UNNAMED.replace("NA", "same"))[2]] == ["same", "same~1"]


@pytest.mark.parametrize(
    ("state", "tables", "cause"),
    [
        ("0\t0.5\twhale\n", {}, "--output-state"),
        (HEADER, {}, "no tokens"),
        (STATE.replace("12.5", "NaN"), {}, "#alpha"),
        (STATE.replace("the 2", "the 3"), {}, "line 10"),
        (STATE + "1 NA 0 0 whale 0\n", {}, "line 12"),
        (gzip.compress(STATE.encode())[:-12], {}, "cut short"),
        (UNNAMED.replace("rook", "café").encode("cp1252"), {}, "--encoding"),
        (UNNAMED, {"metadata": "id,title\np2,Rooks\n"}, "--doc-topics"),
        (UNNAMED, {"doc_topics": "0\tp1\t1\n"}, "lacks document 1"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(imported, tmp_path, state, tables, cause):
    with pytest.raises(InputError, match=cause):
        imported(state, **tables)
    assert not list((tmp_path / "out").iterdir())


@given(st.lists(st.sampled_from(["0", "1", "7" * 12, " ", " ", " ", "a", "\n", "\r", "0 NA 1 2 ", " 1\n"])))
def test_any_line_is_refused_or_read_as_it_stands(pieces):
    body = "".join(pieces)
    with suppress(InputError):
        for tokens in read_state(io.BufferedReader(io.BytesIO((HEADER + body).encode())), "utf-8")[1]:
            for at, topic in enumerate(tokens.topics):
                assert f" {tokens.source(at)} " in body and f" {tokens.spelling(at)} " in body
                assert 0 <= topic < 3


@pytest.mark.slow
def test_the_printed_command_serves_it_and_its_data_folder_exports(tmp_path):
    (tmp_path / "state").write_text(STATE)
    command = run("import-mallet", tmp_path / "state", "--out", tmp_path).stdout.splitlines()[-1].split()
    with Server(tmp_path / "log", *command[1:]) as server:
        assert server.http.settle(240)["documents"] == 2
        assert [star["id"] for star in server.http.json("/v1/galaxy")["topics"]] == [2, 0, 1]
        assert server.http.json("/v1/ranking", topic=2)["documents"][0]["excerpt"] is None
        assert server.http.json("/v1/topics/1/words")["words"] == []
        run("export", "--model", tmp_path / "data", "--format", "mallet", "--out", tmp_path / "keys", check=True)
    assert (tmp_path / "keys/topic-keys.txt").read_text().startswith("0\t0.25\twhale")
    run("evaluate", tmp_path / "documents.jsonl", "--model", tmp_path / "data", check=True)
