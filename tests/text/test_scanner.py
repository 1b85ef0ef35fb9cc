import re
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topicstream.text.scanner import scan
from topicstream.text.strings import from_buffers


def words(text):
    tokens = scan(pa.array([text]))
    return tokens.words.take(tokens.ids).to_pylist()


LETTER, ANY = "[a-zA-Zéßж]", "[a-zA-Zéßж0-9]"
REFERENCE = re.compile(
    rf"""(?P<han>[東京都]+) | (?P<kana>[ひら]+|[カタ]+) | [cfCF]\#(?!{ANY}) | {LETTER}\+\+ |
    (?: {ANY}?{LETTER}&(?={LETTER}) | {ANY}-(?={LETTER}) | {ANY} )
    (?: {ANY} | ['’](?={LETTER}) | -(?=\d) | (?<=\d)\.(?=\d) | (?<={LETTER})(?<!{ANY}.)\.(?={LETTER}(?!{ANY})) )*""",
    re.VERBOSE,
)


def reference(text):
    for found in REFERENCE.finditer(text):
        word = found[0]
        if found["han"]:
            yield from (word[at : at + 2] for at in range(max(len(word) - 1, 1)))
        elif found["kana"]:
            yield word
        elif re.search(LETTER, word) and len(word) <= 40:
            word = re.sub(r"'(s|d)$", "", word.casefold().replace("’", "'"))
            yield re.sub(r"(\.[^\d])$", r"\1.", re.sub(r"^([cds]')+", "", word))


@settings(max_examples=1500)
@given(st.text("aacsdBFéßж019   ,-'’.&#+!東京都ひらカタ€", max_size=38))
def test_agrees_with_a_regular_expression(text):
    assert words(f"x {text}") == list(reference(f"x {text}"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Straße STRASSE ΟΔΟΣ οδος", "strasse strasse οδοσ οδοσ"),
        ("caf\u00e9 cafe\u0301 CAF\u00c9", "café café café"),
        ("ﬁre ＦＩＲＥ Congreſs İstanbul", "fire fire congress istanbul"),
        ("hy\u00adphen", "hyphen"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("น้ำดี", "น้ํา ําดี"),
        ("the dog’s dogs' we'll don’t O'Brien 'quoted'", "the dog dogs we don't o'brien quoted"),
        ("l’homme qu'il jusqu'à dell'arte aujourd'hui", "homme il à arte aujourd'hui"),
        ("F-150 P0420 3.5L 2-door covid-19", "f-150 p0420 3.5l 2-door covid-19"),
        ("in 1993, 3.14 and 1,000 on 1993-04-23 or ４２", "in and on or"),
        (
            "well-known e-mail AT&T C++ C# U.S. snake_case end.Start",
            "well known e-mail at&t c++ c# u.s. snake case end start",
        ),
        ("我的汽车发动机", "我 的 汽车 车发 发动 动机"),
        ("東京でｶﾞｿﾘﾝとガソリンをiPhone用に", "東京 で ガソリン と ガソリン を iphone 用 に"),
        ("한국어 단어", "한국어 단어"),
        ("good😀day\0now", "good day now"),
        ("a" * 41 + " ok " + "é" * 41, "ok"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


@given(st.text("aeiouncAEÅçéñüøåﬁДйёάώがガ 漢", max_size=30))
def test_equivalent_spellings_give_the_same_words(text):
    forms = [words(unicodedata.normalize(form, text)) for form in ("NFC", "NFD", "NFKC", "NFKD")]
    assert forms == [words(text)] * 4


@pytest.mark.parametrize(
    ("between", "follows"),
    [
        (" ", True),
        ("-", True),
        ("\n", True),
        (" \r\n", True),
        ("\n  ", False),
        ("\n\n", False),
        (", ", False),
        (" - ", False),
        (" 4 ", False),
    ],
)
def test_which_words_follow_one_another(between, follows):
    assert scan(pa.array([f"spark{between}plug", "next"])).follows.tolist() == [False, follows, False]


def test_more_distinct_words_than_the_first_table_holds():
    expected = [f"w{number}" for number in range(50_000)]
    assert words(" ".join(expected)) == expected


@given(st.binary(max_size=60))
def test_bytes_that_are_not_utf8_give_valid_words(data):
    data += b" ok"
    tokens = scan(from_buffers(np.frombuffer(data, np.uint8), np.array([0, len(data)], np.int32)))
    tokens.words.validate(full=True)
    assert tokens.ids.max(initial=-1) < len(tokens.words)
