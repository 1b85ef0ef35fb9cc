import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicstream.errors import InputError
from topicstream.readers import entities
from topicstream.readers.entities import read_entities
from topicstream.text.entities import Entity, EntityMatcher

EXPECTED = [Entity("vw", "Volkswagen", None, ("VW", "Vee Dub")), Entity("up", "Üp", "vw")]


@pytest.mark.parametrize(
    "text",
    [
        "id,name,parent,aliases\nvw,Volkswagen,,VW; Vee Dub\nup,Üp,vw,\n",
        '\ufeffID;Name;Parent ID;Aliases\r\nvw;Volkswagen;;"VW;Vee Dub"\r\n;;;\r\nup;Üp;vw\r\n',
        "Our cars\n\nname\tid\tnote\talias\tparent\nVolkswagen\tvw\tx\tVW|Vee Dub|VW\nÜp\tup\t\t\tvolkswagen",
        'id, name, parent, aliases\rvw, Volkswagen, , "VW, Vee Dub"\rup, Üp , vw,,,\r',
        'id,label,name,parent,aliases\nvw,x,Volkswagen,,"[""VW"", ""Vee Dub""]"\nup,y,Üp,vw,[]\n',
    ],
)
def test_tables_as_people_save_them(text):
    assert read_entities(text.encode(), "cars.csv") == EXPECTED


def test_only_the_name_is_required():
    assert read_entities("Name\nAcme, Inc.\n\nÜp\n".encode("cp1252"), "t", "cp1252") == [
        Entity("Acme, Inc.", "Acme, Inc."),
        Entity("Üp", "Üp"),
    ]
    assert read_entities(b"id,name\n", "t") == []


def test_the_ambiguous_column():
    found = read_entities(b"name,ambiguous\na,Yes\nb,no\nc,\n", "t")
    assert [entity.ambiguous for entity in found] == [True, False, None]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1: No header"),
        (b"id,model\n1,Focus\n", "line 1: No header"),
        (b"id,name\n1,a\n2,\xfc\n", "line 3: This is not utf-8"),
        (b'id,name\n1,"a\nb"\n1,c\n', "line 4: Two entities have the id '1'"),
        (b"title\nid,name\n1,\n", "line 3: The entity '1' has an empty name"),
        (b"name,parent\na,\nb,c\n", "line 3: The parent of 'b' is 'c'"),
        (b"name,parent\nz,\na,a\n", "line 3: The entity 'a' is its own ancestor"),
        (b"id,name\n1,Acme, Inc.\n", "line 2: The row has 3 cells"),
        (b'id,name\n1,"a\n2,b\n', "line 2: The row cannot be read"),
        (b"name,ambiguous\na,maybe\n", "line 2: The column ambiguous holds 'maybe'"),
        (b"name,aliases\na,[1]\n", "line 2: The aliases are not a list"),
    ],
)
def test_an_error_names_the_line(data, message):
    with pytest.raises(InputError, match=f"cars.csv, {message}"):
        read_entities(data, "cars.csv")


def test_limits_and_an_unknown_encoding(monkeypatch):
    monkeypatch.setattr(entities, "MAX_ENTITIES", 2)
    monkeypatch.setattr(entities, "MAX_TABLE_BYTES", 20)
    with pytest.raises(InputError, match="line 4: A table holds at most 2"):
        read_entities(b"name\na\nb\nc\n", "t")
    with pytest.raises(InputError, match="the limit for a table"):
        read_entities(b"name\n" * 5, "t")
    with pytest.raises(InputError, match="Unknown encoding"):
        read_entities(b"name\n", "t", "klingon")


NAMES = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1).map(str.strip).filter(bool)


@given(st.lists(NAMES, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_spreadsheet_writes_comes_back(names, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "name"), *enumerate(names)])
    assert read_entities(file.getvalue().encode(), "t") == [Entity(str(n), name) for n, name in enumerate(names)]


FRAGMENTS = st.sampled_from([b",", b'"', b"\n", b"\r", b";", b"a", b"b", b"[", b"{}", b"\0", b"name"])


@given(st.sampled_from([b"", b"name\n", b"id,name,parent,aliases\n"]), st.lists(FRAGMENTS | st.binary(max_size=2)))
def test_any_bytes_give_a_usable_table_or_an_error_with_a_line(header, fragments):
    try:
        found = read_entities(header + b"".join(fragments), "t")
    except InputError as error:
        assert str(error).startswith("t, line ")
    else:
        assert list(EntityMatcher(found).entities.values()) == found
