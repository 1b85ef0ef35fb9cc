"""Which jobs are too large for their method."""

from collections.abc import Sequence
from pathlib import Path

from topicstream.analysis.cluster.settings import KMEANS_METRICS, MOST_CHOSEN, ClusterSettings
from topicstream.errors import InputError
from topicstream.readers.paths import list_files
from topicstream.readers.volumes.locations import PAGE_FILE

MAX_PAIRED_TEXTS = 20_000  # their distances take 1.6 GB, and as much again while a tree is built
MAX_TEXTS = 5_000_000
MAX_BOOTSTRAP_PAIRS = 100 * 5000**2  # rounds times texts squared
MAX_COUNTS = 500_000_000  # the distinct terms of each text, summed
MAX_DENSE_CELLS = 50_000_000
MAX_CORRELATED_TERMS = 2000


def check_texts(texts: int, settings: ClusterSettings) -> None:
    """Refuses a job that has at least this many texts, if they are too many."""
    noun = "segments" if settings.segmenting else "texts"
    fewer = "cut longer segments" if settings.segmenting else "cluster a part of them"
    if settings.method != "kmeans" and texts > MAX_PAIRED_TEXTS:
        metric = "" if settings.metric in KMEANS_METRICS else f" without --metric {settings.metric}"
        raise InputError(
            f"there are more than {MAX_PAIRED_TEXTS:,} {noun}, and --method {settings.method} compares every pair; "
            f"take --method kmeans{metric}, or {fewer}"
        )
    if texts > MAX_TEXTS:
        raise InputError(f"there are more than {MAX_TEXTS:,} {noun}; {fewer}, or find topics with `topicstream fit`")
    if settings.bootstrap and settings.bootstrap * texts**2 > MAX_BOOTSTRAP_PAIRS:
        most = int((MAX_BOOTSTRAP_PAIRS / settings.bootstrap) ** 0.5)
        raise InputError(
            f"--bootstrap {settings.bootstrap} builds that many trees, which suits up to {most:,} {noun}, and there "
            f"are more; take fewer rounds, --bootstrap 0 for one tree, or --method kmeans"
        )


def check_books(paths: Sequence[Path], settings: ClusterSettings) -> None:
    """Books are slow to read, but a file holds one, so they can be counted unread."""
    if settings.min_words == 1:
        names = [file.name.lower() for file in list_files(paths)]
        books = [name for name in names if name.endswith((".txt", ".json.bz2")) and ".advanced." not in name]
        check_texts(sum(not PAGE_FILE.fullmatch(name) for name in books), settings)


def check_counts(counts: int) -> None:
    if counts > MAX_COUNTS:
        raise InputError(
            f"the texts have more than {MAX_COUNTS:,} counts of terms between them; "
            "take a shorter --ngram, --features words or topics, or cluster a part of them"
        )


def check_matrix(texts: int, terms: int, settings: ClusterSettings) -> None:
    if texts < 2:
        raise InputError(
            f"clustering needs two texts with terms to compare, and there {'is one' if texts else 'are none'}; "
            "give more, cut them with --segment-size, or loosen --min-words and the word lists"
        )
    if settings.clusters and settings.clusters > texts:
        raise InputError(f"--clusters {settings.clusters} is more than the {texts} texts; ask for fewer")
    if settings.neighbours and settings.neighbours > texts:
        raise InputError(f"--neighbours {settings.neighbours} is more than the {texts} texts; ask for fewer")
    most = terms
    if settings.metric in ("chebyshev", "cosine-delta", "mahalanobis"):  # these fill in the zeros
        most = MAX_DENSE_CELLS // texts
    if settings.metric == "mahalanobis":
        most = min(most, texts - 1, MAX_CORRELATED_TERMS)
    if terms > most:
        raise InputError(
            f"--metric {settings.metric} can compare {texts:,} texts by up to {most:,} features, not {terms:,}; "
            f"give --top {most}, or take --metric cosine"
        )
    clusters = settings.clusters or MOST_CHOSEN
    if settings.method == "kmeans" and terms * clusters > MAX_DENSE_CELLS:
        raise InputError(
            f"{clusters} centres of {terms:,} terms are too large; "
            f"give --top {MAX_DENSE_CELLS // clusters} or fewer --clusters"
        )
