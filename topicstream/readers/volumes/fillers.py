"""The words of a volume that say nothing of its subject, and would make topics of their own."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.readers.volumes.volume import Volume
from topicstream.text.languages import function_words, language_codes

SHORT = 4  # letters
ILLEGIBLE = 0.3  # the share of scraps among a page's words, function words apart
COMMONEST = 60  # short words, which stand in for the function words of a language that has no list
LEAST_OLD_SHARE = 0.005  # of a volume's words; in a modern one, "hem" and "Ben" mean something

# Function words as they were spelled before 1800.
_OLD_SPELLINGS = {
    "en": """
        al alle als anon aboute agayn ayein ben bene beene bee bifore certes coude doe doon eek eke elles everich ferre
        fro ful hadde han haue hee hem hir hire hit hym hys ich ilke litel mee moche myn nat nolde noght noon nought ne
        oother ofte onely owene quod quoth selfe shal shee sholde shul shulde sith som swich ther therfore thilke thise
        thogh thurgh thyn til tho togidre tyl vnder vnto vp vpon vs wee wel weren whan wher wil withouten wol wolde
        yf yif yit yow anoon bothe gan heer mighte thanne whanne whiche
    """,
    "de": "sey seyn seyd seye bey beym dabey beyde beyden zwey drey ohngefähr itzt jetzo vnd vnnd auff",
    "fr": "estoit estoient étoit étoient avoit avoient auoit auroit seroit pouvoit estre esté mesme ceste luy moy icy",
}
# What OCR makes of function words, and the endings that are left where a line's end split a word.
_MISREADINGS = {
    "en": """
        tho tlie tbe tiie thc ihe lhe tne aud arid aiid anil tliat tbat tliis tbis wliich wbich whieh witli wiih tliey
        bave liave liis liim avas avith wus aro ing ings tion tions sion ment ments ness ture ous ble ance ence ity
    """,
}
# One or two letters, a number that a letter spoils, a letter three times running, and a Roman numeral.
_SCRAP = (
    r"^[\p{Latin}\p{Cyrillic}\p{Greek}\d]{1,2}$|^\d|^[oil\d.]+\d[oil\d.]*$|^[oil]*(ooo|iii|lll)"
    r"|^(x{1,3}|xl|lx{0,3}|xc)(ix|iv|v?i{0,3})$|^[〇一二三四五六七八九十]+$"
)


def fillers(volume: Volume, words: pa.StringArray, by_page: sp.csr_matrix) -> NDArray[np.bool_]:
    """Which of a volume's distinct words, the columns of `by_page`, are function words or scraps of OCR."""
    language, counts = volume.language or "", np.asarray(by_page.sum(axis=0)).ravel()
    short = pc.utf8_length(words).to_numpy() <= SHORT
    found = np.zeros(len(words), np.bool_)
    if language in language_codes():
        found |= _among(words, function_words(language))
    elif language:
        ranked = np.sort(counts[short])[::-1]
        found |= short & (counts > max(ranked[COMMONEST : COMMONEST + 1].sum(), counts.sum() // 1000, 20))
    old = _among(words, _OLD_SPELLINGS.get(language, "").split())
    if counts[old].sum() - counts[old].max(initial=0) > LEAST_OLD_SHARE * counts.sum():
        found |= old
    if volume.scanned:
        scraps = ~found & np.asarray(pc.match_substring_regex(words, _SCRAP))
        found |= scraps | _among(words, _MISREADINGS.get(language, "").split())
        # On a page that OCR could not read, chance makes the same short words again and again, but no long ones.
        illegible = by_page @ scraps.astype(np.int32) > ILLEGIBLE * (by_page @ (~found | scraps).astype(np.int32))
        found |= short & (2 * (illegible.astype(np.int32) @ by_page) > counts)
    return found


def _among(words: pa.StringArray, listed: Iterable[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(words, pa.array(list(listed), pa.string())))
