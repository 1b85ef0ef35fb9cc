"""A volume's language, from its catalogue record or else from its words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from topicstream.readers.volumes.volume import Page

SAMPLE_PAGES = 30
LEAST_SHARE = 0.15  # of all tokens; in prose, a language's own function words are about half

# ISO 639-1, then MARC's and ISO 639-2's codes, then the name in English.
_LANGUAGES = """
    af afr afrikaans, ar ara arabic, be bel belarusian, bg bul bulgarian, bn ben bengali, bo tib bod tibetan,
    ca cat catalan, cs cze ces czech, cy wel cym welsh, da dan danish, de ger deu german, el gre ell grc greek,
    en eng enm english, eo epo esperanto, es spa spanish, et est estonian, eu baq eus basque, fa per fas persian,
    fi fin finnish, fr fre fra frm french, ga gle irish, gu guj gujarati, he heb hebrew, hi hin hindi,
    hr hrv scr croatian, hu hun hungarian, hy arm hye armenian, id ind indonesian, is ice isl icelandic,
    it ita italian, ja jpn japanese, ka geo kat georgian, kn kan kannada, ko kor korean, la lat latin,
    lt lit lithuanian, lv lav latvian, mk mac mkd macedonian, ml mal malayalam, mr mar marathi, ms may msa malay,
    my bur mya burmese, ne nep nepali, nl dut nld dutch, no nor nob nno norwegian, pa pan punjabi, pl pol polish,
    pt por portuguese, ro rum ron romanian, ru rus russian, sa san sanskrit, sk slo slk slovak, sl slv slovenian,
    sq alb sqi albanian, sr srp scc serbian, sv swe swedish, sw swa swahili, ta tam tamil, te tel telugu,
    th tha thai, tl tgl tagalog, tr tur turkish, uk ukr ukrainian, ur urd urdu, vi vie vietnamese, yi yid yiddish,
    zh chi zho chinese
"""
_CODES = {name: names[0] for names in map(str.split, _LANGUAGES.split(",")) for name in names}


def language_code(stated: Any) -> str | None:
    """Of a code, a name or a list of them, the first that is known."""
    names = stated if isinstance(stated, list) else str(stated).replace("-", " ").replace(",", " ").split()
    return next(filter(None, (_CODES.get(str(name).lower()) for name in names)), None)


def guess_language(pages: Sequence[Page]) -> str | None:
    """The language whose function words make up most of some pages."""
    from topicstream.text.languages import function_words, language_codes

    seen: Counter[str] = Counter()
    for page in pages[:: max(1, len(pages) // SAMPLE_PAGES)]:
        seen.update(page.words or (page.text or "")[:10_000].lower().split())
    found = {code: sum(seen[word] for word in function_words(code) if len(word) > 1) for code in language_codes()}
    best = max(found, key=found.__getitem__)
    return best if found[best] > LEAST_SHARE * seen.total() else None
