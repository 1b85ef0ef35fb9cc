import pytest

from topicstream.errors import InputError
from topicstream.text.counting import count_words
from topicstream.text.languages import Language, function_words, language_codes
from topicstream.text.strings import word_keys


def content(language, text):
    words = count_words([text]).words
    return " ".join(words.filter(Language(language).content_words(words, word_keys(words))).to_pylist())


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "It's the state’s computer bill, e.g. a fire: I don’t have interest",
            "state computer bill fire interest",
        ),
        ("fr", "C'est l'état qu’il a toujours défendu", "état défendu"),
        ("de", "Daß außer dem Motor nichts läuft", "motor läuft"),
        ("el", "Ο σκύλος της είναι εδώ", "σκύλοσ"),
        ("ru", "Он не был в городе", "городе"),
        ("zh", "我的车是一个问题", "车 个问 问题"),
        ("ja", "私はエンジンを修理しました", "エンジン 修理"),
        ("none", "the a dog", "the dog"),
        ("EN, fr", "the chien et le dog", "chien dog"),
    ],
)
def test_content_words(language, text, expected):
    assert content(language, text) == expected


@pytest.mark.parametrize("code", language_codes())
def test_every_listed_word_is_spelled_as_the_scanner_spells_it(code):
    assert content(code, " ".join(function_words(code))) == ""


def test_unknown_language():
    with pytest.raises(InputError, match=r"'english'.* en, .*'none'"):
        Language("english")
    with pytest.raises(InputError, match="no stemmer"):
        Language("zh", stem=True)
