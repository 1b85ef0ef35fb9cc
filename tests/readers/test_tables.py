import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicstream import read

CLEAN = [
    {"id": "1", "time": "2020-04-03T00:00:00Z", "text": "Café, noir"},
    {"id": "2", "time": "2020-04-25T00:00:00Z", "text": "two\nlines"},
]


@pytest.fixture
def table(tmp_path):
    def read_table(content, **options):
        path, rejected = tmp_path / "t.csv", []
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        documents = list(read(path, on_rejected=rejected.append, **options))
        return documents, [(row["line"], row["reason"]) for row in rejected]

    return read_table


@pytest.mark.parametrize(
    "content",
    [
        'id,time,text\n1,2020-04-03,"Café, noir"\n2,2020-04-25,"two\nlines"',
        '\ufeffID;Date;Body\r\n1;03.04.2020;Café, noir\r\n2;25.04.2020;"two\r\nlines"\r\n',
        'Text\n\nid\tCreated At\ttext\t\n1\t03/04/2020\tCafé, noir\t\n\t\t\t\n2\t25/04/2020\t"two\nlines"\t\n',
        'sep=,\rid, time, text\r1, 4/3/20, "Café, noir"\r2, 4/25/20, "two\rlines"\r',
        'id,date,time,text\n 1 ,2020-04-03,0:00,"Café, noir"\nid,date,time,text\n2,2020-04-25,00:00,"two\nlines"',
        'id|timestamp|content\n1|1585872000|Café, noir\n2|1587772800000|"two\nlines"',
    ],
)
def test_tables_as_people_save_them(table, content):
    assert table(content) == (CLEAN, [])


def test_a_date_far_down_the_file_decides_the_order(table):
    documents, rejected = table("date,text\n" + "2020-01-01,a\n" * 8000 + "03/04/2020,a\n" * 8000 + "04/25/2020,b\n")
    assert (len(documents), documents[8000]["time"], rejected) == (16_001, "2020-03-04T00:00:00Z", [])


def test_an_undecided_date_names_the_option(table):
    documents, [(line, reason)] = table("date,text\n03/04/2020,a\n")
    assert (documents, line, "--date-order" in reason) == ([], 2, True)
    assert table("date,text\n03/04/2020,a\n", date_order="dmy")[0][0]["time"] == "2020-04-03T00:00:00Z"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(table, encoding):
    content = "id,text\n1,Café\n".encode(encoding)
    assert "--encoding" in table(content)[1][0][1]
    assert table(content, encoding=encoding) == ([{"id": "1", "text": "Café"}], [])


def test_an_unusual_column_is_named_by_field(table):
    assert "--field text=COLUMN" in table("id,Words\n1,a\n")[1][0][1]
    assert table("id,Words\n1,a\n", fields={"text": "words"}) == ([{"id": "1", "text": "a"}], [])
    assert "column wrds" in table("title,Words\n1,a\n", fields={"text": "wrds"})[1][0][1]


def test_a_broken_row_costs_only_itself(table):
    documents, rejected = table('id,text\n1,"open\n2,b\n3,c,d\n4,"e"\n5,"cut')
    assert [document["id"] for document in documents] == ["2", "4"]
    assert [line for line, _ in rejected] == [2, 4, 6]


def test_tab_separated_text_may_have_bare_quotes(table):
    assert [row["text"] for row in table('id\ttext\n1\t"Hi," she said\n2\t"5 inch\n3\tc\n')[0]] == [
        '"Hi," she said',
        '"5 inch',
        "c",
    ]


def test_lists_and_repeated_columns(table):
    assert table("id,text,entities,n,n\n1,a,Ford; Fiat,2,3\n")[0] == [
        {"id": "1", "text": "a", "entities": ["Ford", "Fiat"], "n": "2", "n 5": "3"}
    ]


@given(st.lists(st.text('a",;\t\n é'), max_size=5), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, texts, delimiter):
    out, path = io.StringIO(), tmp_path_factory.getbasetemp() / "written.csv"
    csv.writer(out, delimiter=delimiter).writerows([("id", "text"), *enumerate(f"{text}." for text in texts)])
    path.write_bytes(out.getvalue().encode())
    assert [document["text"] for document in read(path)] == [f"{text}." for text in texts]


def test_a_data_row_is_not_taken_for_the_header(table):
    assert "--field text=COLUMN" in table("key,kind,words\n1,comment,a\n2,comment,b\n")[1][0][1]
    assert [row["text"] for row in table("kind,site,text\ncomment,forum,a\n")[0]] == ["a"]


def test_the_unfinished_row_of_a_damaged_file_is_no_document(table):
    documents, [(line, reason)] = table(gzip.compress(b"id,text\n1,whole\n2,cut in the middle\n", 0)[:-15])
    assert (documents, line, "cut short" in reason) == ([{"id": "1", "text": "whole"}], 3, True)
