"""How good a model is on some documents, and how many topics they call for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from scipy.special import rel_entr

from topicstream.errors import InputError
from topicstream.jobs import measures
from topicstream.jobs.corpus import sample_of
from topicstream.model.topic_model import TopicModel
from topicstream.settings import ModelSettings

TOP_WORDS = 10
COMPLETED_DOCUMENTS, COMPLETED_CELLS = 10_000, 2_000_000  # the most that perplexity is measured on
HELD_OUT_SHARE, LEAST_DOCUMENTS = 0.1, 20
ENOUGH_GAIN = 0.9  # below 1, since a fit at the right size may miss a topic, and more topics always help a little
RULE = f"the fewest topics that make {ENOUGH_GAIN:.0%} of the best gain in held-out log-likelihood over one topic"


@dataclass(frozen=True)
class TopicScore:
    id: int
    label: str
    share: float
    npmi: float | None
    flags: list[str]
    words: list[str]


@dataclass(frozen=True)
class Evaluation:
    documents: int
    coverage: float  # the mean share of a document that the model knows; perplexity is of known words alone
    perplexity: float
    baseline: float  # the perplexity of a single topic
    npmi: float | None
    diversity: float
    topics: list[TopicScore]


@dataclass(frozen=True)
class Trial:
    topics: int
    live_topics: int
    perplexity: float
    npmi: float | None
    diversity: float
    flagged: int


@dataclass(frozen=True)
class Sweep:
    recommended: int
    rule: str
    documents: int
    held_out: int
    baseline: float
    trials: list[Trial]


def evaluate(model: TopicModel, tables: Iterable[pa.Table]) -> Evaluation:
    """Scores a model on tables of documents. Its perplexity is held-out only if it has not learned from them."""
    texts = sample_of(tables, model.settings.seed)
    return _score(model, texts, texts[:COMPLETED_DOCUMENTS])


def sweep(tables: Iterable[pa.Table], settings: ModelSettings, sizes: Sequence[int]) -> Sweep:
    """Fits a model with each number of topics to the same documents, and scores each on the same others."""
    models = [TopicModel.from_settings(replace(settings, topics=size)) for size in sorted(set(sizes))]
    texts = sample_of(tables, settings.seed)
    if len(texts) < LEAST_DOCUMENTS:
        raise InputError(f"a sweep needs {LEAST_DOCUMENTS} documents, to hold some out, and there are {len(texts)}")
    held_out = min(int(len(texts) * HELD_OUT_SHARE), COMPLETED_DOCUMENTS)
    trials = []
    while models:
        model = models.pop(0).fit(texts[held_out:])
        score = _score(model, texts, texts[:held_out])
        flagged = sum(bool(topic.flags) for topic in score.topics)
        trials.append(
            Trial(model.settings.topics, len(score.topics), score.perplexity, score.npmi, score.diversity, flagged)
        )
    gains = [max(math.log(score.baseline / trial.perplexity), 0) for trial in trials]
    enough = next(trial for trial, gain in zip(trials, gains, strict=True) if gain >= ENOUGH_GAIN * max(gains))
    return Sweep(enough.topics, RULE, len(texts), held_out, score.baseline, trials)


def _score(model: TopicModel, reference: pa.ChunkedArray, held_out: pa.ChunkedArray) -> Evaluation:
    topics, words = model.topics(TOP_WORDS), model.words_
    if not topics:
        raise InputError("the model has learned nothing yet, so there is nothing to evaluate")
    counts = model.count(held_out)
    matrix = model.matrix(counts)
    matrix = matrix[: np.searchsorted(matrix.indptr, COMPLETED_CELLS)]
    # A phrase is counted besides its words, so seeing it would give the hidden half away.
    single = np.flatnonzero([" " not in word for word in words])
    expected, matrix, seed = model.components_[:, single], matrix[:, single], model.settings.seed
    probabilities, pooled = map(measures.word_probabilities, (expected, expected.sum(axis=0, keepdims=True)))
    perplexity = measures.perplexity(probabilities, model.prior_, matrix, seed)
    baseline = measures.perplexity(pooled, np.ones(1, np.float32), matrix, seed)
    if perplexity is None or baseline is None:
        raise InputError("the model knows too few of these documents' words to be scored; check the input's language")

    column = {word: number for number, word in enumerate(words)}
    top = [[column[word.word] for word in topic.words] for topic in topics]
    coherence = measures.npmi(top, sp.vstack([model.matrix(model.count(chunk)) for chunk in reference.chunks], "csr"))
    scores = [
        TopicScore(topic.id, topic.label, round(topic.share, 6), _rounded(score), [], [w.word for w in topic.words])
        for topic, score in zip(topics, coherence, strict=True)
    ]
    flag_junk(scores, dict(zip(model.topic_ids_.tolist(), probabilities, strict=True)))
    defined = [score for score in coherence if score is not None]
    tags = model.tag_counts(counts)
    content = counts.tokens > 0
    return Evaluation(
        documents=len(reference),
        coverage=round(float(tags.coverage[content].mean()), 4),
        perplexity=round(perplexity, 2),
        baseline=round(baseline, 2),
        npmi=_rounded(sum(defined) / len(defined) if defined else None),
        diversity=round(measures.diversity(top), 4),
        topics=scores,
    )


def flag_junk(topics: list[TopicScore], probabilities: dict[int, measures.Floats]) -> None:
    """Adds the signs of junk to each topic. The topics come largest first."""
    corpus = sum(topic.share * probabilities[topic.id] for topic in topics)
    distances = {topic.id: rel_entr(probabilities[topic.id], corpus).sum() for topic in topics}
    # Relative, since in a corpus on one subject every topic is near the whole.
    near = np.median(list(distances.values())) / 2
    larger: list[set[str]] = []
    for topic in topics:
        words = set(topic.words)
        signs = {
            "incoherent": topic.npmi is not None and topic.npmi < 0,
            "duplicate": any(len(words & other) > 0.6 * len(words) for other in larger),
            "background": distances[topic.id] < near,
            "tiny": topic.share < 0.05 / len(topics),
            "fragments": sum(map(_is_fragment, words)) > len(words) / 2,
        }
        topic.flags.extend(flag for flag, found in signs.items() if found)
        larger.append(words)


def _is_fragment(word: str) -> bool:
    return word.isascii() and sum(map(str.isalpha, word)) < 3


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 4)
