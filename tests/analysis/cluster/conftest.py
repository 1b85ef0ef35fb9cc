import random

import numpy as np
import pytest
import scipy.sparse as sp

from tests.support.forum import SUBJECTS, posts, write_lines

# Two writers, who differ in their function words and sentences whatever their subject.
WRITERS = {"ames": (["the", "the", "of", "upon", "which"], 24), "bell": (["a", "a", "and", "on", "that"], 7)}


def book_text(writer, subject, *, chapters=3, words=1800):
    rng, (small, length) = random.Random(writer + subject), WRITERS[writer]
    pool, parts = SUBJECTS[subject].split() + small * 2, []
    for chapter in range(1, chapters + 1):
        sentences = [" ".join(rng.choices(pool, k=length)).capitalize() + "." for _ in range(words // length)]
        parts.append(f"CHAPTER {chapter}\n" + "\n".join(sentences))
    return "\n\n".join(parts)


@pytest.fixture(scope="session")
def books(tmp_path_factory):
    """A book by each writer on each subject, long enough to be read as a volume."""
    folder = tmp_path_factory.mktemp("books")
    rows = ["file,author,year"]
    for writer in WRITERS:
        for subject in SUBJECTS:
            (folder / f"{writer}-{subject}.txt").write_text(book_text(writer, subject))
            rows.append(f"{writer}-{subject}.txt,{writer},{1800 if writer == 'ames' else 1900}")
    (folder / "metadata.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def forum(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("forum") / "posts.jsonl", posts(140))


@pytest.fixture(scope="session")
def counts():
    """More rows than a block, with common and rare columns, as words are."""
    rng = np.random.default_rng(0)
    rates = 6 / np.arange(1, 61) ** 1.3 * rng.gamma(1, 1, (3, 60))[rng.integers(3, size=300)]
    values = rng.poisson(rates) + np.eye(60)[np.arange(300) % 60]
    return sp.csr_matrix(values * rng.uniform(0.9, 1.1, values.shape))


@pytest.fixture
def texts_file(tmp_path):
    def write(*texts, **columns):
        records = [
            {"id": f"t{at:02}", "text": text, **{name: values[at] for name, values in columns.items()}}
            for at, text in enumerate(texts)
        ]
        return write_lines(tmp_path / "texts.jsonl", records)

    return write


@pytest.fixture
def groups():
    """A result's clusters, each as the set of what `key` makes of its ids."""

    def of(result, key):
        return sorted(sorted({key(id) for id in np.array(result.ids)[result.labels == n]}) for n in set(result.labels))

    return of
