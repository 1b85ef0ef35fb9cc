"""Trains a classifier on examples, and says how well it does on those that it has not seen."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from topicstream.analysis.subset.classifier import Classifier, features
from topicstream.analysis.subset.examples import Examples
from topicstream.analysis.subset.results import Training
from topicstream.errors import InputError

FOLDS = 5
MAX_WORDS = 200_000
TELLING_WORDS = 20
SMOOTHING = 0.1  # of a word's usual value in a text, so that it suits both posts and books
_NEGATIVE = re.compile(r"no?|false|0|-1|others?|negative|irrelevant|(not?|non)[-_ ].*")


@dataclass(frozen=True)
class _Fit:
    columns: np.ndarray
    rarities: np.ndarray
    weights: np.ndarray
    bias: float


def train(examples: Examples, label: str | None, method: str, seed: int) -> tuple[Classifier, Training]:
    """`label` against all the others. Each fold finds its own words and rarities, so nothing leaks into its test."""
    label = _wanted(Counter(examples.labels.tolist()), label)
    positive = np.asarray(examples.labels == label)
    fewest = int(min(positive.sum(), (~positive).sum()))
    if fewest < 2:
        raise InputError(
            f"{positive.sum():,} of the examples have the label {label!r} and {(~positive).sum():,} have another; "
            "label at least two of each, and twenty if you can"
        )
    counts = examples.counts
    guessed, folds = np.zeros(len(positive), np.bool_), min(FOLDS, fewest)
    for seen, unseen in StratifiedKFold(folds, shuffle=True, random_state=seed).split(positive, positive):
        fit = _fit(counts[seen], positive[seen], method, seed)
        matrix = _features(counts[unseen], fit.columns, fit.rarities)
        guessed[unseen] = (matrix @ fit.weights + fit.bias > 0) & (np.diff(matrix.indptr) > 0)
    fit = _fit(counts, positive, method, seed)
    classifier = Classifier(label, method, examples.words.take(fit.columns), fit.rarities, fit.weights, fit.bias)

    # A word tells as much as it adds to the gap between the two sides' mean scores.
    sides = np.where(positive, 1 / positive.sum(), -1 / (~positive).sum())
    gaps = _features(counts, fit.columns, fit.rarities).T @ sides
    telling = np.maximum(gaps * fit.weights, 0) * np.sign(fit.weights)

    def most(amounts: np.ndarray) -> list[str]:
        best = np.argsort(-amounts, kind="stable")[:TELLING_WORDS]
        return list(classifier.words.take(best[amounts[best] > 0]).to_pylist())

    right = int((guessed & positive).sum())
    return classifier, Training(
        label=label,
        method=method,
        examples=len(positive),
        positives=int(positive.sum()),
        folds=folds,
        accuracy=float((guessed == positive).mean()),
        precision=right / max(int(guessed.sum()), 1),
        recall=right / int(positive.sum()),
        misjudged=[examples.ids[row] for row in np.flatnonzero(guessed != positive)],
        words_for=most(telling),
        words_against=most(-telling),
    )


def _wanted(labels: Counter[str], label: str | None) -> str:
    choices = [label.strip().casefold()] if label else [name for name in labels if not _NEGATIVE.fullmatch(name)]
    if len(choices) != 1 or choices[0] not in labels:
        listed = ", ".join(f"{name!r:.40} ({count:,})" for name, count in labels.most_common(20))
        raise InputError(f"name the label to look for with --label; the examples have {listed}")
    return choices[0]


def _fit(counts: sp.csr_matrix, positive: np.ndarray, method: str, seed: int) -> _Fit:
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    columns = np.flatnonzero(texts)
    if not len(columns):
        raise InputError("the examples hold no word but function words; label longer texts")
    if len(columns) > MAX_WORDS:
        columns = np.sort(np.argsort(-texts, kind="stable")[:MAX_WORDS])
    rarities = 1 + np.log((1 + len(positive)) / (1 + texts[columns]))
    matrix = _features(counts, columns, rarities)
    if method == "svm":
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the folds say how good it is
            svm = LinearSVC(class_weight="balanced", dual=True, tol=0.01, random_state=seed).fit(matrix, positive)
        return _Fit(columns, rarities, np.ascontiguousarray(svm.coef_[0]), float(svm.intercept_[0]))
    bayes = MultinomialNB(alpha=SMOOTHING * matrix.data.mean(), fit_prior=False).fit(matrix, positive)
    return _Fit(columns, rarities, np.diff(bayes.feature_log_prob_, axis=0)[0], 0.0)


def _features(counts: sp.csr_matrix, columns: np.ndarray, rarities: np.ndarray) -> sp.csr_matrix:
    matrix = counts[:, columns] if len(columns) < counts.shape[1] else counts
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    values = features(rows, matrix.data, rarities[matrix.indices])
    return sp.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
