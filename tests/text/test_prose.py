import base64
import binascii
import random

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topicstream.text.scanner import scan

NOISE = random.Random(0).randbytes(1000)
UUENCODED = "".join(binascii.b2a_uu(NOISE[at : at + 45]).decode() for at in range(0, 990, 45))
BASE64 = base64.encodebytes(NOISE).decode()


def read(*texts):
    tokens = scan(pa.array(texts, pa.string()))
    words = tokens.words.take(tokens.ids).to_pylist()
    return [" ".join(words[start:stop]) for start, stop in zip(tokens.offsets, tokens.offsets[1:], strict=False)]


@pytest.mark.parametrize(
    "text",
    [
        '<p class="x">one</p><BR/><a href="http://a.b/c?d=e">two</a>',
        '<!DOCTYPE html><widget data-id="3">one</widget><!-- a <b>note</b> -->two',
        "<style>p { color: red }</style>one<script>if (a < b) run()</script>two",
        "one<blockquote>said<blockquote>twice</blockquote>before</blockquote>two",
        "[b]one[/b] [QUOTE=Ann]no [quote]never[/quote] no[/QUOTE] [url=http://a.b]two[/url]",
        "# **one**\n\n* [two](/wiki/page) ![](cat.png)",
        "&#111;n&#x65;&nbsp;&amp;&amp;nbsp;two&hellip;",
        "In article <1a@b.edu> c@d.edu (Ann Lee) writes:\n> no\n|> no\n: no\n  >> no\nAL> no\none\n&gt; no\ntwo",
        "On Monday, Ann wrote:\n\n> no\none two",
        "Le lundi, Anne a écrit :\n> non\none two",
        "Am Montag schrieb Anna Berg:\r\n> nein\r\none two",
        "# no\n# never\n\none two",
        "one two\n\n-----Original Message-----\nFrom: Ann\n\nno",
        "one two\n-- \nAnn Lee\nDepartment of Things\n",
        f"one{' ' * 40}two\n{'=' * 30}\nAnn Lee | a motto",
        "one https://example.org/a_(b)?c=d#e www.example.de/x ftp.cs.uni.edu example.com/page two",
        "one ann.lee+tag@mail.example.org two",
        f"one\nbegin 644 cat.gif\n{UUENCODED}\ntwo",
        f"one\nContent-Type: image/png\n\n{BASE64}\ntwo",
        f"one {base64.b64encode(NOISE).decode()} {NOISE[:32].hex()} two",
        f"one\n-----BEGIN PGP SIGNATURE-----\n{BASE64}=AbCd\n-----END PGP SIGNATURE-----\ntwo",
    ],
)
def test_left_out(text):
    assert read(text) == ["one two"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if x <y and z> w or a<b then c", "if x y and z w or a b then c"),
        ("for i<n j=k\n\nand later m > n", "for i n j k and later m n"),
        ("ACME <ACM> buys <Ecusta Paper\nCorp> for cash", "acme acm buys ecusta paper corp for cash"),
        ("<!-- never closed <script> nor this", "never closed nor this"),
        ("[solved] the [code](http://a.b) works", "solved the code works"),
        ("Ann wrote:\n> only a\n> quotation", "only a quotation"),
        ("[quote]only this[/quote]", "only this"),
        ("42\n--\nall there is", "all there is"),
        ("In the Ethics Spinoza writes:\nall things", "in the ethics spinoza writes all things"),
        ("My brakes squeal, and the manual has this:\n> no", "my brakes squeal and the manual has this"),
        ("parts\n| pad | rotor |\n|---|---|", "parts pad rotor"),
        ("above\n\n---\n\nbelow", "above below"),
        ("top\n--\n" + "line\n" * 20, "top" + " line" * 20),
        ("Amazon.com and @ann, awww.so cute", "amazon and ann awww so cute"),
        ("caf&eacute; don&#39;t R&D &bogus;", "café don't r&d bogus"),
        ("brakes/rotors/calipers/bearings/bushings/struts", "brakes rotors calipers bearings bushings struts"),
        ("见http://a.cn/b汽车", "见 汽车"),
    ],
)
def test_kept(text, expected):
    assert read(text) == [expected]


PIECES = [
    *"<>[]()&;:@./-=#|\"' \n\r", "a", "é", "東", "M", "<a ", "<b>", "</", "<!--", "-->", "<script>",
    "</script>", "[quote]", "[/quote]", "](", "&amp;", "&#", "&#x41;", "&eacute;", "http://", "www.", ".com", "\n> ",
    "\n--\n", "\n# ", ") writes:", "In article <", "-" * 20, BASE64[:25], "x=",
]  # fmt: skip


@settings(max_examples=400)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), max_size=6))
def test_no_text_reaches_into_its_neighbours(texts):
    assert read(*texts) == [read(text)[0] for text in texts]


def test_a_repeated_piece_does_not_stall_the_scan():
    # Work that grew with the square of the length would take hours here.
    for piece in [*PIECES, "<a b=", "a.", "a@", "a.com", "a:\n", "a'", "\u0301", "[url=", "](a"]:
        assert read("first\n\n" + piece * (400_000 // len(piece)), "last")[1] == "last"
