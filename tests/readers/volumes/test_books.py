import pytest

from tests.readers.samples import (
    NOUNS,
    batch_of,
    features,
    outcome,
    packed,
    printed_pages,
    prose,
    put,
    volume_of,
    words_of,
)
from topicstream.errors import InputError
from topicstream.readers.volumes.page_types import keeping, page_types
from topicstream.readers.volumes.volume import catalogue_date
from topicstream.settings import ReadSettings

GUTENBERG = """\
The Project Gutenberg EBook of The Whale. Copyright laws are changing.

Title: The Whale
Author: Herman Melville
Language: English

*** START OF THIS PROJECT GUTENBERG EBOOK THE WHALE ***

Produced by Volunteers

{}
[Illustration: whale] [Footnote 12: ocean]

End of the Project Gutenberg EBook of The Whale

*** END OF THIS PROJECT GUTENBERG EBOOK ***
Donations are welcome.
"""


def test_gutenberg_describes_a_book_and_adds_no_word_to_it(tmp_path):
    path = put(tmp_path / "2701.txt", GUTENBERG.format(prose()).replace("\n", "\r\n"))
    (record,), _ = outcome(path)
    assert (record["title"], record["author"], record["language"]) == ("The Whale", "Herman Melville", "en")
    assert set(words_of(path)) == {"a", *NOUNS}


def test_a_metadata_table_describes_the_books_beside_it(tmp_path):
    put(tmp_path / "sea" / "whale.txt", prose(lines=600))
    put(tmp_path / "note.txt", "A short note")
    put(
        tmp_path / "Metadata.csv", "File;Title;Year;Genre\nwhale;Moby;1851-00-00;novel\nnote.txt;Note;;\nlost.txt;L;;\n"
    )
    (note, book), (reason,) = outcome(tmp_path)
    assert (book["id"], book["title"], book["time"][:10], book["Genre"]) == (
        "sea/whale.txt",
        "Moby",
        "1851-01-01",
        "novel",
    )
    assert (note["title"], note["text"]) == ("Note", "A short note") and "lost.txt" in reason


@pytest.mark.parametrize(("text", "year"), [("1872-00-00", 1872), ("c. 1850", 1850), ("19uu", None), ("9999", None)])
def test_catalogue_dates(text, year):
    assert getattr(catalogue_date(text), "year", None) == year


@pytest.mark.parametrize("line_end", ["\n", " "])
def test_a_long_book_travels_as_passages_that_add_up_to_it(tmp_path, line_end):
    text = prose(lines=3000).replace("\n", line_end)
    passages = batch_of(put(tmp_path / "book.txt", text)).documents.to_pylist()
    sizes = [len(passage["text"].split()) for passage in passages]
    assert sum(sizes) == len(text.split()) and min(sizes) > 800 and max(sizes) < 1200
    assert [passage["passage"] for passage in passages] == list(range(passages[0]["passages"]))
    assert sum(passage["share"] for passage in passages) == pytest.approx(1)


@pytest.mark.parametrize(
    ("language", "joins"),
    [("ger", ["der", "und die"]), ("und", ["le", "et les"]), ("heb", ["של", "את"]), ("enm", ["whan", "hir", "hem"])],
)
def test_a_volume_loses_the_function_words_of_its_own_language(tmp_path, language, joins):
    path = put(tmp_path / "a.json.bz2", packed(features([prose(joins=joins)], language=language)))
    assert set(words_of(path)) == {"a", *NOUNS}


def test_scraps_of_ocr_go_but_only_from_scans(tmp_path):
    pages = [f"{prose()} tlie li ooo 8vo xiv hem ship", "il tk iho 1c th llm ll ti oo treaty ir"]
    scanned = words_of(put(tmp_path / "a.json.bz2", packed(features(pages))))
    assert set(scanned) == {"a", *NOUNS, "hem", "ship", "treaty"}
    assert words_of(put(tmp_path / "typed.txt", prose(lines=600) + " ox"))["ox"] == 1


@pytest.mark.parametrize("form", ["text", "features"])
def test_page_types_are_the_same_from_text_and_from_counts(tmp_path, form):
    types, texts = zip(*printed_pages(), strict=True)
    if form == "features":
        put(tmp_path / "a.json.bz2", packed(features(texts, "2.0")))
    for number, text in enumerate(texts if form == "text" else ()):
        put(tmp_path / "test.v1" / f"{number:08}.txt", text)
    volume = volume_of(tmp_path)
    assert page_types(volume) == list(types)
    assert [page.number for page in keeping(["poetry", "table"])(volume)] == [11, 12]


def test_an_unknown_page_type_is_refused():
    with pytest.raises(InputError, match="verse is not a list of these: prose, poetry"):
        ReadSettings(page_types=("prose", "verse"))


def test_reading_keeps_only_the_page_types_asked_for(tmp_path):
    path = put(tmp_path / "a.json.bz2", packed(features([text for _, text in printed_pages()])))
    ((every,), _), ((verse,), _) = outcome(path), outcome(path, page_types=("poetry",))
    assert (every["pages"], verse["pages"], verse["tokens"]) == (17, 1, every["tokens"])
    put(path, packed(features([prose()])))
    assert "--page-types" in outcome(path, page_types=("poetry",))[1][0]
