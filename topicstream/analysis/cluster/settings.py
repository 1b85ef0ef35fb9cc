"""What a user can choose about a clustering, and which choices go together."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from topicstream.errors import InputError

if TYPE_CHECKING:
    from topicstream.model.topic_model import TopicModel

AnyPath: TypeAlias = str | os.PathLike[str]
Method = Literal["hierarchical", "kmeans", "dbscan"]
Linkage = Literal["ward", "average", "single", "complete", "weighted"]
Features = Literal["words", "characters", "topics", "style", "metadata"]
Weights = Literal["raw", "proportional", "tfidf"]

DELTAS = ("delta", "cosine-delta")
KMEANS_METRICS = ("cosine", "euclidean", "seuclidean")
PRESENCE_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
COUNT_METRICS = ("braycurtis", "jensenshannon", *PRESENCE_METRICS)  # meaningless for negative values
_OTHER_METRICS = "canberra chebyshev cityblock correlation hamming mahalanobis minkowski sqeuclidean"
METRICS = tuple(sorted((*DELTAS, *KMEANS_METRICS, *COUNT_METRICS, *_OTHER_METRICS.split())))

TOP_TERMS = 10_000
TOP_FOR_DELTA = 300
TOP_CHARACTERS = 2000  # rarer runs are mostly page numbers and signs
MAX_NGRAM = 10
MAX_CLUSTERS = 1000
MOST_CHOSEN = 20  # clusters, when their number is left open

_CHOICES = {
    "method": get_args(Method),
    "linkage": get_args(Linkage),
    "features": get_args(Features),
    "weights": get_args(Weights),
    "metric": METRICS,
}
_RANGES = {
    "clusters": (2, MAX_CLUSTERS),
    "neighbours": (2, 1000),
    "bootstrap": (0, 10_000),
    "top": (0, 10**9),
    "min_texts": (1, 10**9),
    "min_words": (1, 10**9),
    "segment_size": (1, 10**9),
    "segment_count": (1, 10**6),
    "seed": (0, 2**63 - 1),
}
# An option that would change nothing is refused, so that nobody believes it was applied.
_APPLIES_TO = {
    ("clusters",): ("method", "hierarchical", "kmeans"),
    ("linkage", "bootstrap"): ("method", "hierarchical"),
    ("radius", "neighbours"): ("method", "dbscan"),
    ("power",): ("metric", "minkowski"),
    ("ngram", "weights", "top", "min_texts"): ("features", "words", "characters"),
    ("function_words", "stop", "keep", "lemmas"): ("features", "words"),
    ("model",): ("features", "topics"),
    ("metadata",): ("features", "metadata", "style"),
}


@dataclass(kw_only=True)
class ClusterSettings:
    """None stands for the default that suits the other choices, and is replaced by it where that needs no texts."""

    method: Method = "hierarchical"
    clusters: int | None = None
    linkage: Linkage | None = None
    metric: str | None = None
    power: float | None = None
    radius: float | None = None
    neighbours: int | None = None  # within `radius` of a text at a cluster's core, itself included
    bootstrap: int | None = None
    seed: int = 0

    features: Features | None = None
    ngram: int | str | tuple[int, int] | None = None  # 2, "1-2" or (1, 2)
    weights: Weights | None = None
    top: int | None = None  # 0: every term
    min_texts: int | None = None
    function_words: bool | None = None
    language: str | None = None
    stop: AnyPath | Collection[str] | None = None
    keep: AnyPath | Collection[str] | None = None
    lemmas: AnyPath | Mapping[str, str] | None = None  # a form -> its lemma
    model: "AnyPath | TopicModel | None" = None
    redis: str | None = None
    metadata: Sequence[str] | None = None

    segment_size: int | None = None
    segment_count: int | None = None
    milestone: str | None = None
    min_words: int = 1
    label: str | None = None

    def __post_init__(self) -> None:
        self.metadata = [self.metadata] if isinstance(self.metadata, str) else list(self.metadata or ()) or None
        self.features = self.features or ("topics" if self.model else "metadata" if self.metadata else "words")
        self._check_values()
        self._check_combinations()
        self._fill_in()

    @property
    def ngram_sizes(self) -> range:
        stated = "-".join(map(str, self.ngram)) if isinstance(self.ngram, tuple | list) else str(self.ngram)
        found = re.fullmatch(r"([0-9]{1,2})(?:-([0-9]{1,2}))?", "1" if self.ngram is None else stated)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= MAX_NGRAM:
            raise InputError(f"--ngram {stated} is not a size from 1 to {MAX_NGRAM}, or a range such as 1-2")
        return range(int(found[1]), int(found[2] or found[1]) + 1)

    @property
    def segmenting(self) -> list[str]:
        """The options given that cut texts."""
        return [
            flag(name) for name in ("segment_size", "segment_count", "milestone") if getattr(self, name) is not None
        ]

    @property
    def needs_order(self) -> str | None:
        """The option, if any, that word counts cannot serve."""
        if self.features in ("characters", "style"):
            return f"--features {self.features}"
        return "--ngram" if self.ngram_sizes[-1] > 1 else next(iter(self.segmenting), None)

    def files(self) -> dict[str, AnyPath]:
        """The options that name a file."""
        given = {name: getattr(self, name) for name in ("stop", "keep", "lemmas", "model")}
        return {name: value for name, value in given.items() if isinstance(value, str | os.PathLike)}

    def _check_values(self) -> None:
        for name in (field.name for field in fields(self)):
            if (value := getattr(self, name)) is None:
                continue
            if name in _CHOICES and value not in _CHOICES[name]:
                raise InputError(f"{flag(name)} {value!r} is unknown; choose from {', '.join(_CHOICES[name])}")
            if name in _RANGES:
                least, most = _RANGES[name]
                if not isinstance(value, Integral) or not least <= int(value) <= most:
                    raise InputError(f"{flag(name)} must be a whole number from {least} to {most:,}, not {value!r}")
                setattr(self, name, int(value))
        if self.radius is not None and not (isinstance(self.radius, Real) and 0 < self.radius < float("inf")):
            raise InputError(f"--radius must be a distance above 0, not {self.radius!r}")
        if self.power is not None and not (isinstance(self.power, Real) and 1 <= self.power <= 10):
            raise InputError(f"--power must be from 1 to 10, not {self.power!r}; for more, take --metric chebyshev")

    def _check_combinations(self) -> None:
        for names, (other, *values) in _APPLIES_TO.items():
            for name in names:
                if getattr(self, name) is not None and getattr(self, other) not in values:
                    raise InputError(f"{flag(name)} applies only to {flag(other)} {' or '.join(values)}; drop one")
        if len(self.segmenting) > 1:
            raise InputError(f"{' and '.join(self.segmenting)} each cut the texts; give one of them")
        if self.features == "metadata" and not self.metadata:
            raise InputError("--features metadata needs the fields to compare, as in --metadata time")
        if self.method == "kmeans" and self.metric not in (None, *KMEANS_METRICS):
            raise InputError(
                f"k-means takes means, which suit only the metrics {', '.join(KMEANS_METRICS)}; "
                f"for {self.metric}, take --method hierarchical or dbscan"
            )
        if self.features in ("style", "metadata") and self.metric in COUNT_METRICS:
            raise InputError(f"--metric {self.metric} compares counts, not measures; take euclidean or cityblock")

    def _fill_in(self) -> None:
        self.metric = self.metric or ("euclidean" if self.features in ("style", "metadata") else "cosine")
        is_delta = self.metric in DELTAS
        if self.method == "hierarchical":
            self.linkage = self.linkage or "ward"
        if self.method == "dbscan":
            self.neighbours = self.neighbours or 5
        if self.metric == "minkowski":
            self.power = self.power or 2
        if self.features in ("words", "characters"):
            self.ngram = 3 if self.ngram is None and self.features == "characters" else self.ngram
            self.ngram = self.ngram_sizes[0], self.ngram_sizes[-1]
            self.weights = self.weights or ("proportional" if is_delta else "tfidf")
            if self.top is not None or self.keep is not None or is_delta:  # then the terms are just those asked for
                self.min_texts = self.min_texts or 1
            if self.top is None:
                usual = TOP_CHARACTERS if self.features == "characters" else TOP_TERMS
                self.top = 0 if self.keep is not None else TOP_FOR_DELTA if is_delta else usual
        if self.features == "words" and self.function_words is None:
            self.function_words = is_delta or self.keep is not None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
