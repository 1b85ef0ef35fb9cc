import doctest
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from topicstream.errors import InputError
from topicstream.text.entities import Entity, EntityMatcher, matcher, spelling

FAMILIES = {
    "Ford": ["Focus", "Edge", "F-150", "Ranger", "F-250 Super Duty"],
    "Honda": ["Fit", "CR-V", "Honda Civic"],
    "Jeep": ["Cherokee", "Grand Cherokee"],
    "Lexus": ["IS", "ES", "IS 250"],
    "Chrysler": ["300", "Town and Country"],
    "Audi": ["A4"],
    "BMW": ["3 Series"],
    "Mazda": ["Mazda3", "MX-5 Miata"],
    "Chevrolet": ["Silverado 1500", "Silverado 2500"],
    "Volkswagen": ["GTI", "GT Coupe"],
    "Polaris": ["Ranger"],
    "Mexico": ["Mexico City"],
    "Siemens": ["Healthineers GmbH"],
    "Bosch": ["Rexroth GmbH"],
}
ALONE = ["Apple", "AT&T", "C++", "C#", "St. Louis", "McDonald's", "Citroën", "Straße 9", "Яндекс", "丰田", "Don"]
TABLE = [
    *(Entity(name, name, None, ("Chevy",) * (name == "Chevrolet")) for name in [*FAMILIES, *ALONE]),
    *(Entity(f"{parent}/{name}", name, parent) for parent, names in FAMILIES.items() for name in names),
]


@pytest.fixture(scope="module")
def table():
    return EntityMatcher(TABLE)


def link(table, text):
    return table.link(pa.array([text], pa.string()))[0].as_py()


def with_parents(ids):
    return sorted({*ids, *(entity_id.split("/")[0] for entity_id in ids)})


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("Ford/F-150", ["F150", "f-150", "f 150", "F\u2011150", "two F-150s", "the F150's bed", "Ｆ１５０"]),
        ("Honda/CR-V", ["CRV", "cr-v", "CR V", "my crv", "CR-V’s"]),
        ("Honda", ["honda", "HONDAS", "Honda-made", "(Honda)", "<b>Honda</b>", "l'Honda", "Hon-da"]),
        ("Chevrolet", ["chevy", "a Silverado"]),
        ("Jeep/Grand Cherokee", ["grand cherokee", "Grand\nCherokee", "Grand-Cherokees"]),
        ("Jeep/Cherokee", ["grand. Cherokee", "grand\n\nCherokee"]),
        ("Chrysler/Town and Country", ["a Town & Country", "Town &amp; Country"]),
        ("AT&T", ["AT&T", "at&t is down"]),
        ("C++", ["written in C++, mostly"]),
        ("C#", ["written in C#"]),
        ("St. Louis", ["St. Louis", "st louis"]),
        ("McDonald's", ["McDonald’s", "mcdonalds"]),
        ("Citroën", ["CITROËN", "citroen", "Citroe\u0308n"]),
        ("Straße 9", ["STRASSE 9"]),
        ("Яндекс", ["это ЯНДЕКС"]),
        ("丰田", ["我的丰田车"]),
        ("Ford/Focus", ["ford focus", "I like the Focus a lot", "a 2008 focus", "an '99 focus", "Ford made my focus"]),
        ("Ford/Edge", ["we love my Blue Edge more than ever"]),
        ("Lexus/IS", ["Lexus is", "we drove the IS today"]),
        ("Lexus/ES", ["we chose an ES instead"]),
        ("Lexus/IS 250", ["is250", "we drove the IS 250 today"]),
        ("Chrysler/300", ["Chrysler 300", "a 2006 300", "Chrysler sold me the 300"]),
        ("Audi/A4", ["A4", "audi a 4"]),
        ("BMW/3 Series", ["a 3 series", "the 3-series"]),
        ("Apple", ["Apple sells phones", "Why Apple Sells Phones"]),
        ("Mazda/Mazda3", ["Mazda 3", "mazda3"]),
        ("Mazda/MX-5 Miata", ["my Miata"]),
        ("Ford/F-250 Super Duty", ["an F250 tows it"]),
        ("Honda/Honda Civic", ["honda civic", "we love our Civic dearly"]),
        ("Ford/Ranger", ["ford ranger", "Ford built the Ranger well"]),
        ("Polaris/Ranger", ["Polaris Ranger"]),
    ],
)
def test_mentions(table, expected, texts):
    assert {text: link(table, text) for text in texts} == dict.fromkeys(texts, with_parents([expected]))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hondaish Rhonda F1500 F-150.5",
        "see https://example.org/honda/cr-v or honda@example.org",
        '<a href="/cars/honda" title="Honda">here</a>',
        "I cannot focus on the edge, and my focus is poor",
        "Fit and finish are good. Focus on that. “Edge cases” too.",
        "How To Keep Your Focus When Working Late",
        "I CANNOT FOCUS AND IT IS BAD",
        "it is 250 miles, or 300, with a 4 cylinder",
        "in 2006 $300 was much, and in 2007 300% more",
        "he ate an apple",
        "a film with Harrison Ford in it",
        "I don't know",
        "the GT is fast",
        "it says ES;DR there",
        "we went to the City today",
        "we founded a GmbH today",
        "we bought the Ranger today",
        "C is not Cs",
    ],
)
def test_no_mention(table, text):
    assert link(table, text) == []


def test_a_parent_elsewhere_is_not_enough_for_a_common_word(table):
    assert link(table, "Honda has good fit and finish") == ["Honda"]


def test_a_shared_name_goes_to_the_parent_beside_it(table):
    assert link(table, "Ford never made the Polaris Ranger") == ["Ford", "Polaris", "Polaris/Ranger"]


def test_an_unsettled_name_goes_to_the_entity_without_a_parent():
    places = EntityMatcher([Entity("usa", "USA"), Entity("state", "Georgia", "usa"), Entity("country", "Georgia")])
    assert link(places, "wine of Georgia") == ["country"]
    assert link(places, "peaches of Georgia, USA") == ["state", "usa"]


def test_the_table_overrides_the_word_lists():
    told = EntityMatcher([Entity("edge", "Edge", ambiguous=False), Entity("reno", "Reno", ambiguous=True)])
    assert link(told, "edge of a kitchen reno") == ["edge"]
    assert link(told, "we drove to Reno today") == []
    assert link(told, "we drove our Reno today") == ["reno"]


def test_function_words_follow_the_language():
    entities = [Entity("avec", "Avec")]
    assert link(EntityMatcher(entities), "avec moi") == ["avec"]
    assert link(EntityMatcher(entities, "fr"), "avec moi") == []


def test_given_entities_are_linked_or_kept(table):
    texts = pa.array(["unused", "Audi", None, "Honda", ""]).slice(1)
    own = pa.array([["unused"], ["focus", "Tesla", "Tesla"], ["Honda/Fit", None, ""], None, ["chevy", "Ranger"]])
    assert table.link(texts, own.slice(1)).to_pylist() == [
        ["Audi", "Ford", "Ford/Focus", "Tesla"],
        ["Honda", "Honda/Fit"],
        ["Honda"],
        ["Chevrolet", "Ranger"],
    ]


def test_no_table_and_no_texts(table):
    empty = EntityMatcher([])
    assert empty.link(pa.array(["Honda", "x"]), pa.array([["b", "a"], []])).to_pylist() == [["a", "b"], []]
    assert empty.resolve("Honda") == "Honda"
    for each in (empty, table):
        assert each.link(pa.array([], pa.string())) == pa.array([], pa.list_(pa.string()))


def test_resolve(table):
    asked = ["Ford/Focus", "focus", "CHEVY", "f 150", "Ranger", "Hondas", "Tesla", ""]
    expected = ["Ford/Focus", "Ford/Focus", "Chevrolet", "Ford/F-150", "Ranger", "Hondas", "Tesla", ""]
    assert list(map(table.resolve, asked)) == expected


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ([Entity("a", "A"), Entity("a", "B")], "Two entities have the id 'a'"),
        ([Entity("a", "A", "b")], "parent of 'a' is 'b'"),
        ([Entity("a", "A", "b"), Entity("b", "B", "c"), Entity("c", "C", "b")], "'b' is its own ancestor"),
        ([Entity("a", " ")], "'a' has an empty name"),
        ([Entity("a", "word " * 65)], "'a' has over 64 words"),
        ([Entity(str(n), "A", str(n - 1) if n else None) for n in range(66)], "'65' has over 64 ancestors"),
    ],
)
def test_a_bad_table_is_refused(entities, message):
    with pytest.raises(InputError, match=message):
        EntityMatcher(entities)


def test_dense_mentions_and_deep_families_outgrow_the_first_buffers():
    chain = EntityMatcher([Entity(f"{n:02}", f"Zq{n}", f"{n - 1:02}" if n else None) for n in range(65)])
    assert link(chain, "zq64") == link(chain, "zq64 " * 5000) == [f"{n:02}" for n in range(65)]


def test_threads_share_a_matcher(table):
    texts = pa.array(["my Honda Fit", "nothing", "Ford made my focus"] * 300)
    with ThreadPoolExecutor(4) as pool:
        assert all(result == table.link(texts) for result in pool.map(table.link, [texts] * 16))


@pytest.mark.parametrize("module", [matcher, spelling])
def test_examples(module):
    assert doctest.testmod(module) == (0, 2 if module is matcher else 1)


WORDS = st.sampled_from(["zorb", "quix", "vlém", "жмых"])
PHRASES = st.lists(WORDS, min_size=1, max_size=3).map(tuple)
WRITTEN = st.tuples(WORDS, st.sampled_from([str.lower, str.upper, str.title]), st.sampled_from([" ", "-", ", ", ". "]))


@given(st.lists(PHRASES, min_size=1, max_size=6, unique=True), st.lists(st.lists(WRITTEN, max_size=12), max_size=4))
def test_agrees_with_a_regular_expression(names, texts):
    texts = ["".join(case(word) + gap for word, case, gap in text) for text in texts]
    longest_first = "|".join("[ -]".join(name) for name in sorted(names, key=len, reverse=True))
    expected = [sorted({name.replace("-", " ") for name in re.findall(longest_first, text.lower())}) for text in texts]
    found = EntityMatcher([Entity(" ".join(name), " ".join(name)) for name in names]).link(pa.array(texts, pa.string()))
    assert found.to_pylist() == expected


@given(st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=8))
@example("カー")
def test_a_name_in_any_script_finds_itself(name):
    name = unicodedata.normalize("NFC", f"zq{name}")
    assert link(EntityMatcher([Entity("id", name, ambiguous=False)]), f"see {name} here") == ["id"]


@given(st.lists(st.lists(st.text(max_size=4) | st.sampled_from(["Ford", "focus", " ", "my ", "-"])).map("".join)))
def test_a_text_is_linked_alike_alone_and_in_a_batch(table, texts):
    assert table.link(pa.array(texts, pa.string())).to_pylist() == [link(table, text) for text in texts]
