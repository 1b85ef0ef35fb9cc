import csv
import json
from pathlib import Path

import pytest

from tests.support import forum
from tests.support.shelf import write_book, write_features
from tests.support.streams import consuming, send
from topicstream import TopicModel, read
from topicstream.analysis.cluster import cluster
from topicstream.analysis.pages import pages
from topicstream.analysis.subset.comparison import compare
from topicstream.analysis.subset.live import load_filter
from topicstream.analysis.subset.selection import subset
from topicstream.errors import FormatError, InputError
from topicstream.readers.paths import read_batches
from topicstream.settings import ReadSettings
from topicstream.store.parcel import pack

POSTS = forum.posts(120)
CHESS = [post["id"] for post in POSTS if post["source"] == "chess"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forum.write_lines(tmp_path / "posts.jsonl", POSTS)


def file(name, content):
    Path(name).write_text(content, encoding="utf-8")
    return name


def rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as table:
        return {row["id"]: row for row in csv.DictReader(table)}


def test_the_table_has_each_sum_and_frequency_and_no_formula():
    write_book(Path("books/a.txt"), "The truth of free\nwill is the truth", title="=1+1", author="@Mill")
    write_book(Path("books/b.txt"), "The title of the ship")
    keywords = file("list.csv", "keyword,weight\ntruth,2\nfree will,1\ntitle,1\n+ship,0\n")
    assert subset("books", keywords=keywords, threshold=0.625, table="t.csv").ids == ["a.txt"]
    first, second = rows("t.csv").values()
    assert first == {
        "id": "a.txt",
        "title": "'=1+1",
        "author": "'@Mill",
        "time": "",
        "selected": "true",
        "words": "8",
        "sum": "0.625",
        "truth": "0.25",
        "free will": "0.125",
        "title (keyword)": "0",
        "'+ship": "0",
    }
    assert (second["selected"], second["sum"], second["'+ship"]) == ("false", "0.2", "0.2")


def test_a_list_of_keywords_does_what_its_file_does():
    listed = subset("posts.jsonl", keywords=["rook", "rye"], table="a.csv", out="a.workset")
    assert listed.ids == subset("posts.jsonl", keywords=file("list.txt", "rook\nrye"), table="b.csv").ids != []
    assert rows("a.csv") == rows("b.csv")
    assert json.loads(Path("a.workset.manifest.json").read_text())["settings"]["keywords"] == ["rook", "rye"]


def test_the_keywords_to_blame():
    texts = {"poem": "meter rhyme", "pipe": "meter meter meter rhyme", "bread": "rye"}
    forum.write_lines(Path("a.jsonl"), [{"id": id, "text": text} for id, text in texts.items()])
    wrong = file("wrong.txt", "pipe\ngone\n")
    chosen = subset("a.jsonl", keywords=file("list.txt", "rhyme\nmeter\nsonnet"), false_positives=wrong)
    assert [tuple(vars(each).values()) for each in chosen.blame] == [("meter", 0.75, 0.5), ("rhyme", 0.25, 0.5)]
    assert chosen.notes[0].endswith(": gone")


def test_extracted_features_show_compounds_but_no_phrase():
    write_features(Path("ef"), "abc.1", {"Self-knowledge": 1, "the": 5, "self": 1, ",": 9, "'s": 2})
    subset("ef", keywords=file("list.txt", "self-knowledge\nthe\n"), table="t.csv")
    assert [rows("t.csv")["abc.1"][name] for name in ("words", "self-knowledge", "the")] == ["16", "0.125", "0.625"]
    with pytest.raises(InputError, match=r"'free will' needs word order, but of abc\.1"):
        subset("ef", keywords=file("list.txt", "truth\nfree will\n"), out="w.workset")
    assert not Path("w.workset").exists()


@pytest.mark.parametrize("method", ["svm", "bayes"])
def test_a_classifier_finds_the_rest_and_does_the_same_once_saved(method):
    labels = "".join(f"{post['id']};{'Yes' if post['id'] in CHESS else 'no'};x\r\n" for post in POSTS[:40])
    examples = file("labels.csv", f"\ufeffMy labels\r\nID;Label;Comment\r\n{labels}post/60;;\r\ngone;no;\r\n")
    chosen = subset("posts.jsonl", examples=examples, method=method, save_classifier="chess.json", table="a.csv")
    assert chosen.ids == CHESS
    assert (chosen.training.examples, chosen.training.accuracy) == (40, 1)
    assert set(chosen.training.words_for) == set(forum.SUBJECTS["chess"].split())
    assert chosen.notes == ["Labelled, but not in the input: gone"]
    subset("posts.jsonl", classifier="chess.json", table="b.csv")
    assert rows("a.csv") == rows("b.csv")
    (batch,) = read_batches(["posts.jsonl"], ReadSettings())
    assert (
        batch.documents["id"].filter(load_filter(Path("chess.json"), None).keeps(batch.documents)).to_pylist() == CHESS
    )


def test_accuracy_is_of_unseen_examples():
    """Each text has a word of its own, from which its label could be learned by heart."""
    records = [{"text": f"word{n} common", "label": ("yes", "no")[n % 2]} for n in range(40)]
    assert subset("posts.jsonl", examples=forum.write_lines(Path("e.jsonl"), records)).training.accuracy < 0.7


def test_examples_in_folders_or_with_a_field():
    for post in POSTS[:24]:
        write_book(Path("books", post["source"], f"{post['id'][5:]}.txt"), post["text"])
    assert subset("posts.jsonl", examples="books", label="Chess").ids == CHESS
    assert subset("posts.jsonl", examples="posts.jsonl", label_field="source", label="chess").ids == CHESS
    names = "".join(f"{post['id'][5:]},{int(post['id'] in CHESS)}\n" for post in POSTS[:24])
    found = subset("books", examples=file("labels.csv", f"file,label\n{names}")).ids
    assert found == sorted(f"chess/{path.name}" for path in Path("books/chess").iterdir())
    with pytest.raises(InputError, match=r"with --label; the examples have .*'chess'"):
        subset("posts.jsonl", examples="books")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"topicstream_classifier_format": 2}, "format 2"), ({"weights": [1]}, "damaged"), ({"bias": None}, "damaged")],
)
def test_a_newer_or_damaged_classifier_is_refused(change, message):
    stored = {"topicstream_classifier_format": 1, "label": "x", "method": "svm", "bias": 0}
    stored |= {"words": ["rook", "rye"], "rarities": [1, 1], "weights": [1, -1]}
    assert subset("posts.jsonl", classifier=file("c.json", json.dumps(stored))).ids
    with pytest.raises(FormatError, match=message):
        subset("posts.jsonl", classifier=file("c.json", json.dumps(stored | change)))


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({"where": "Score>=10"}, "b"),
        ({"where": ["source=Cars", "source=bikes"]}, "ab"),
        ({"where": ["source=cars", "score>9"]}, ""),
        ({"where": "source!=cars"}, "bc"),
        ({"where": "source="}, "c"),
        ({"where": "user.name~ann"}, "a"),
        ({"where": "tags=red"}, "c"),
        ({"where": {"source": ("Cars", "bikes")}}, "ab"),
        ({"where": {"source": ["cars", "bikes"], "score": 10}}, "b"),
        ({"where": {"user": {"name": "joanna"}}}, "a"),
        ({"where": {"source": "=cars"}}, ""),
        ({"since": 2020}, "b"),
        ({"before": "2020-01-01"}, "a"),
        ({"entity": "FORD"}, "c"),
    ],
)
def test_conditions(options, ids):
    records = [
        {"id": "a", "time": "2019-12-31T23:59:59Z", "source": "cars", "score": 9, "user": {"name": "Joanna"}},
        {"id": "b", "time": "2020-01-01", "source": "bikes", "score": "10"},
        {"id": "c", "score": "n/a", "tags": ["Red", "old"], "entities": ["ford"]},
    ]
    forum.write_lines(Path("a.jsonl"), [record | {"text": "words"} for record in records])
    assert subset("a.jsonl", **options).ids == list(ids)


def test_entities_in_posts_and_books():
    table = file("cars.csv", "id,name,parent\nhonda,Honda,\nlr,Land Rover,\ncivic,Honda Civic,honda\n")
    forum.write_lines(Path("a.jsonl"), [{"id": "a", "text": "my Honda Civic"}, {"id": "b", "text": "a Land Rover"}])
    book = write_book(Path("c.txt"), "We drove the Land Rover home.")
    assert subset(["a.jsonl", book], entity="Honda", entities=table).ids == ["a"]
    assert subset(["a.jsonl", book], entity="Land Rover", entities=table).ids == ["b", "c.txt"]
    with pytest.raises(InputError, match="'Land Rover' needs word order"):
        subset(write_features(Path("ef"), "abc.1", {"land": 1, "rover": 1}), entity="lr", entities=table)


def test_topics_and_comparison():
    model = TopicModel(4).fit(forum.posts(400))
    model.save("model")
    topic = model.tag(["rook pawn gambit"])[0]["topics"][0]
    write_book(Path("z.txt"), "rook pawn gambit bishop\n" * 600)
    assert subset(["posts.jsonl", "z.txt"], topic=topic["label"], model="model").ids == [*CHESS, "z.txt"]
    assert subset("posts.jsonl", topic=topic["id"], model="model", min_weight=0.5, out="chess.workset").ids == CHESS
    result = compare("chess.workset", ["posts.jsonl", "posts.jsonl"], model="model", limit=12)
    assert (result.first.documents, result.second.documents, result.shared) == (len(CHESS), 120, len(CHESS))
    assert (result.first.words, result.jaccard) == (21 * len(CHESS), len(CHESS) / 120)
    assert {each.word for each in result.first.typical} == set(forum.SUBJECTS["chess"].split())
    assert (result.topics[0].id, result.topics[0].first) == (topic["id"], pytest.approx(1, abs=0.05))


def test_short_words_are_compared_only_where_there_is_no_volume():
    def typical(first, second):
        return {each.word for each in compare(first, second).first.typical}

    features = write_features(Path("ef"), "abc.1", {"ox": 5, "plough": 5})
    post = forum.write_lines(Path("a.jsonl"), [{"text": "ox cart 牛"}])
    assert typical(write_book(Path("a.txt"), "ox cart"), features) == {"cart"}
    assert typical(post, features) == {"cart", "牛"}
    assert typical(post, "posts.jsonl") == {"ox", "cart", "牛"}


def test_a_data_folder(stream):
    book = write_book(Path("z.txt"), "the rook and the self-knowledge\n" * 400)
    table = Path(file("names.csv", "id,name\nq1,Volvo\n"))
    with consuming(stream, entities_file=table) as settled:
        send(stream, [*forum.posts(400), {"id": "car", "text": "my Volvo"}])
        for batch in read_batches([book], ReadSettings()):
            stream.log.append(pack(batch), patience=10)
        settled()
    data, redis = stream.settings.data, stream.settings.redis
    assert subset(data, entity="Volvo", redis=redis).ids == ["car"]
    chosen = subset(data, keywords=file("list.txt", "rook\nthe\nself-knowledge"), out="w.workset", table="t.csv")
    assert chosen.notes[0].endswith(": the, self-knowledge")
    assert float(rows("t.csv")["z.txt"]["sum"]) == pytest.approx(1 / 6)
    assert [document["id"] for document in read("w.workset", id_prefix="x")] == chosen.ids
    topic = stream.models.load_for_learning().tag(["rook pawn gambit"])[0]["topics"][0]["id"]
    assert set(chosen.ids[:-1]) <= set(subset("w.workset", topic=topic, redis=redis).ids)
    assert set(cluster("w.workset", features="topics", bootstrap=0, redis=redis).ids) == set(chosen.ids)
    for source in (data, "w.workset"):
        with pytest.raises(InputError, match="a data folder keeps no pages"):
            pages(source)
    with pytest.raises(InputError, match=r"'rook pawn' needs word order, but of z\.txt"):
        subset(data, keywords=file("list.txt", "rook pawn"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what to choose by"),
        ({"since": 2020, "threshold": 0.1}, "--threshold goes with --keywords"),
        ({"keywords": "a", "classifier": "b"}, "give one of"),
        ({"keywords": "gone.txt"}, "gone.txt does not exist"),
        ({"since": 2020, "before": 2020}, "first date left out"),
        ({"where": "score"}, "is not a field, one of"),
        ({"where": {"source": []}}, "a field, to values"),
        ({"where": {"score>": 1}}, "a field, to values"),
        ({"keywords": [], "since": 2020}, "one or more strings"),
        ({"keywords": {"rook": 2}}, "weights go in a file"),
        ({"keywords": ["rook", ""]}, "the keywords"),
        ({"topic": 1}, "needs --model"),
        ({"since": 2020, "out": "a.csv"}, "goes to --table"),
        ({"since": 2020, "table": "posts.jsonl"}, "one of the inputs"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        subset("posts.jsonl", **options)
