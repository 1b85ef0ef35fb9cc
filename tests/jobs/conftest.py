import json

import numpy as np
import pytest

from topicstream.files.reading import Reading
from topicstream.jobs.fit import fit_files
from topicstream.settings import ModelSettings, ReadSettings

LETTERS = "bcdfghjklmnpqrstvwxz"


@pytest.fixture(scope="session")
def planted():
    """Makes posts that each mix two of some topics. A word's third letter names its topic."""

    def make(topics, documents, seed=0):
        rng = np.random.default_rng(seed)
        weights = 1 / np.arange(2, len(LETTERS) + 2)
        posts = []
        for number in range(documents):
            mix = rng.choice(rng.choice(topics, 2), 30, p=[0.8, 0.2])
            ranks = rng.choice(len(LETTERS), 30, p=weights / weights.sum())
            words = [f"zu{LETTERS[topic]}o{LETTERS[rank]}a" for topic, rank in zip(mix, ranks, strict=True)]
            posts.append({"id": f"{seed}-{number}", "text": ". ".join(words)})
        return posts

    return make


@pytest.fixture(scope="session")
def jsonl(tmp_path_factory):
    def write(posts):
        path = tmp_path_factory.mktemp("posts") / "posts.jsonl"
        path.write_text("".join(json.dumps(post) + "\n" for post in posts))
        return path

    return write


@pytest.fixture(scope="session")
def model(planted, jsonl):
    return fit_files([jsonl(planted(4, 600))], ReadSettings(), ModelSettings(topics=4)).model


@pytest.fixture(scope="session")
def tables(jsonl):
    return lambda posts: list(Reading([jsonl(posts)], ReadSettings()))
