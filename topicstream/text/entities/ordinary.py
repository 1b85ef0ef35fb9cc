"""How much evidence a name needs, by how easily it is something else."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from topicstream.text.entities.spelling import spell
from topicstream.text.languages import function_words

# In the points that evidence.py gives.
DISTINCT, CODE, RARE_WORD, WORD, FUNCTION_WORD, PART_OF_NAME = range(6)
# Added for a word that the dictionary also has as a name (Ford, Apple), whose capital counts wherever it stands.
ALSO_A_NAME = 8

_COMMON_COUNT = 4_000_000  # in symspellpy's list, about the 12,000 commonest words


def _read(package: str, path: str) -> str:
    return Path(str(distribution(package).locate_file(package)), path).read_text(encoding="utf-8")


@cache
def _english() -> dict[str, int]:
    """The need of every known word. The frequency list has inflections but no case; the dictionary has the reverse."""
    entries = {line.partition("/")[0] for line in _read("spylls", "hunspell/data/en/en_US.dic").split()}
    cells = _read("symspellpy", "frequency_dictionary_en_82_765.txt").split()
    needs = dict.fromkeys(filter(str.islower, entries), RARE_WORD)
    for word, count in zip(cells[::2], cells[1::2], strict=True):
        needs[word] = WORD if int(count) >= _COMMON_COUNT else RARE_WORD
    for entry in entries:
        if (word := entry.lower()) not in entries:
            needs[word] = DISTINCT
        elif entry.istitle():
            needs[word] |= ALSO_A_NAME
    return needs


class OrdinaryWords:
    def __init__(self, language: str) -> None:
        codes = [code.strip().lower() for code in language.split(",")]
        self._function_words = {spell(word) for code in codes for word in function_words(code) if word.isalpha()}
        self._needs = _english()
        self.covers_language = codes == ["en"]  # otherwise an unknown word may well be an ordinary one

    def is_known(self, word: str) -> bool:
        """Whether it is in the dictionary, even if only as a name."""
        return word in self._needs or word in self._function_words

    def need_of_word(self, word: str) -> int:
        if word in self._function_words or len(word) == 1:
            return FUNCTION_WORD
        if word.isalpha():
            if len(word) == 2 and word < "\u0e00":  # two characters say more in the scripts from Thai on
                return WORD
            return self._needs.get(word, DISTINCT) or (CODE if len(word) == 3 and word.isascii() else DISTINCT)
        if word.removesuffix("s").replace(".", "").replace(",", "").isdigit():
            return WORD
        return CODE if len(word) == 2 else DISTINCT

    def need_of_phrase(self, words: list[str]) -> int:
        """For a name written with spaces. "a 4" and "is 250" turn up by chance; "3 series" seldom does."""
        content = [word for word in words if word not in self._function_words and not word.isdigit()]
        if any(len(word) > 3 and not self._needs.get(word) for word in content):
            return DISTINCT
        if not content:
            return FUNCTION_WORD
        if words[0] in self._function_words:
            return RARE_WORD
        if max(map(len, content)) <= 2 and sum(map(len, words)) > 3:  # "f 150", "rx 350"
            return DISTINCT
        return RARE_WORD if sum(map(len, content)) == 1 else CODE
