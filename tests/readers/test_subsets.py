import io
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import forum
from tests.support.shelf import write_book, write_features
from topicstream import read
from topicstream.analysis.subset.selection import subset
from topicstream.errors import FormatError, InputError
from topicstream.readers.subsets import Place, read_subset, write_subset
from topicstream.settings import ReadSettings

WORKSET = Path("out/old.workset")


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    write_book(Path("corpus/books/old.txt"), "whale")
    write_book(Path("corpus/books/new.txt"), "whale")
    Path("corpus/metadata.csv").write_text("file,year,id\nold.txt,1851,moby\nnew.txt,1990,dick\n")
    write_features(Path("corpus/ef"), "abc.01", {"whale": 3})
    write_features(Path("corpus/ef"), "abc.02", {"whale": 3}, year=1990)
    posts = [{"id": "p1", "time": "1899", "text": "a"}, {"id": "p2", "time": "2020", "text": "b"}]
    forum.write_lines(Path("corpus/posts.jsonl"), [*posts, posts[0], {"id": "bad"}, {"time": "1800", "text": "no id"}])
    return tmp_path / "project"


def members(path, **options):
    rejected = []
    return list(read(path, on_rejected=rejected.append, **options)), rejected


@pytest.mark.parametrize("prefix", ["", "site/"])
def test_members_read_as_they_did_from_any_directory(project, monkeypatch, prefix):
    whole = {document["id"]: document for document in members("corpus", id_prefix=prefix)[0]}
    ids = subset("corpus", before=1900, out=WORKSET, id_prefix=prefix).ids
    assert ids[:3] == [f"{prefix}moby", f"{prefix}abc.01", f"{prefix}p1"] and len(ids) == 4
    monkeypatch.chdir("/")
    assert members(project / WORKSET) == ([whole[id] for id in ids], [])
    renamed = [document["id"] for document in read(project / WORKSET, id_prefix="x/")]
    assert renamed == ["x/" + id.removeprefix(prefix) for id in ids]


def test_a_workset_keeps_how_its_files_were_read(project):
    Path("a.csv").write_bytes("id;Post;date\n1;café;03/04/2020\n2;thé;03/04/1999\n".encode("cp1252"))
    subset("a.csv", since=2000, fields={"text": "Post"}, encoding="cp1252", date_order="dmy", out="a.workset")
    subset(["a.workset", "corpus/posts.jsonl"], since=2000, out="b.workset")
    Path("a.workset").unlink()
    assert [(each["text"], each["time"][:10]) for each in read("b.workset")] == [
        ("café", "2020-04-03"),
        ("b", "2020-01-01"),
    ]


def test_a_subset_of_a_list_of_volumes_loads_only_its_members(project):
    Path("list.txt").write_text("abc.01\nabc.02\nabc.03\n")
    subset("list.txt", volumes="corpus/ef", before=1900, out=WORKSET)
    documents, rejected = members(WORKSET)
    assert ([each["id"] for each in documents], rejected) == (["abc.01"], [])


def test_the_workset_or_the_files_or_both_may_move(project, tmp_path):
    ids = subset("corpus", before=1900, out=WORKSET).ids
    assert [each["id"] for each in read(shutil.copy(WORKSET, tmp_path))] == ids
    moved = project.rename(tmp_path / "moved")
    assert [each["id"] for each in read(moved / WORKSET)] == ids
    elsewhere = (moved / "corpus").rename(tmp_path / "elsewhere")
    assert "name their folder with --volumes" in members(moved / WORKSET)[1][0]["reason"]
    assert [each["id"] for each in read(moved / WORKSET, volumes=str(elsewhere))] == ids


def test_each_missing_member_is_reported_at_its_line_and_the_rest_go_on(project):
    ids = subset("corpus", before=1900, out=WORKSET).ids
    Path("corpus/books/old.txt").unlink()
    volume = Path("corpus/ef/abc.01.json.bz2")
    volume.write_bytes(volume.read_bytes()[:40])
    forum.write_lines(Path("corpus/posts.jsonl"), [{"time": "1800", "text": "no id"}])
    documents, rejected = members(WORKSET)
    assert [each["id"] for each in documents] == ids[3:]
    assert [WORKSET.read_text().splitlines()[row["line"] - 1] for row in rejected] == ids[:3]
    assert all(f"the member {id} is missing" in row["reason"] for id, row in zip(ids, rejected, strict=False))
    assert "cut short" in rejected[1]["reason"]


def test_an_edited_workset_and_a_newer_one(project):
    subset("corpus", before=1900, out=WORKSET)
    text = WORKSET.read_text()
    WORKSET.write_text("\ufeff" + text.replace("\nmoby", "\n# moby\n"), "utf-8", newline="\r\n")
    assert [each["id"] for each in read(WORKSET)][:2] == ["abc.01", "p1"]
    WORKSET.write_text(text.replace('"format":1', '"format":2'))
    with pytest.raises(FormatError, match="format 2"):
        read(WORKSET)


def test_no_result_replaces_a_members_file(project):
    subset("corpus", before=1900, out=WORKSET)
    with pytest.raises(InputError, match="one of the inputs"):
        subset(WORKSET, before=1900, out="corpus/books/old.txt")


def test_the_order_of_the_files_does_not_matter(project):
    for name, paths in (("a", ["corpus/ef", "corpus/posts.jsonl"]), ("b", ["corpus/posts.jsonl", "corpus/ef"])):
        subset(paths, before=1900, out=name)
    assert Path("a").read_bytes() == Path("b").read_bytes()


@given(st.lists(st.text(min_size=1) | st.text('=+-@,;"#\\ \t\na', min_size=1), min_size=1, unique=True))
def test_any_id_comes_back_and_none_is_a_formula(tmp_path_factory, ids):
    path, content = tmp_path_factory.getbasetemp() / "any.workset", io.BytesIO()
    write_subset([(Place(path.with_name("a.csv"), "a.csv", ReadSettings()), ids)], path, content)
    path.write_bytes(content.getvalue())
    assert list(read_subset(path, ReadSettings())[0].lines) == ids
    assert not any(line.lstrip(b'" ').startswith((b"=", b"+", b"-", b"@")) for line in path.read_bytes().splitlines())


@given(st.integers(22, 150), st.integers(0, 12), st.sampled_from([b"", b"\n", b'"', b"1", b"null", b"\xff", b"[]"]))
def test_a_damaged_workset_is_read_or_refused(tmp_path_factory, at, length, instead):
    whole = b'# topicstream workset {"format":1,"folder":".","was":"/x"}\n'
    whole += b'# file {"path":"a.csv","reading":{"fields":{"text":"Post"},"encoding":"cp1252"}}\none\n"two"\n'
    (path := tmp_path_factory.getbasetemp() / "bad.workset").write_bytes(whole[:at] + instead + whole[at + length :])
    try:
        documents, rejected = members(path)
    except FormatError:
        return
    assert not documents and all("is missing" in row["reason"] for row in rejected)
