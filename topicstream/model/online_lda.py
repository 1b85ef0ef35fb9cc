"""The learner as a scikit-learn estimator."""

import threading
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from topicstream.errors import InputError
from topicstream.model._gibbs import WORD_PRIOR
from topicstream.model._vectors import Doubles, Floats, Indices, Ints
from topicstream.model.learner import Learner

_flushing = threading.Lock()  # reading first learns what is buffered; one lock for all keeps estimators picklable


class OnlineLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Latent Dirichlet allocation on word counts, in place of scikit-learn's `LatentDirichletAllocation`.

    >>> model = OnlineLDA(n_components=2, random_state=0).fit([[4, 3, 0, 0], [3, 5, 0, 0], [0, 0, 4, 4]])
    >>> model.transform([[2, 2, 0, 0]]).shape
    (1, 2)

    There are always `n_components` columns. During `partial_fit` a topic may give its column up to another:
    `topic_ids_` says which topic has each column now, and -1 marks a column that is empty.
    """

    _learner: Learner
    _ids: list[int]
    _components: Floats | None
    _stale: bool

    def __init__(self, n_components: int = 10, random_state: int | np.random.RandomState | None = None) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the best topics that it can, from scratch."""
        counts = self._start(X)
        self._learner.fit(counts)
        self._columns()
        return self

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Learns more documents, in batches of any size."""
        counts = self._checked(X) if self.__sklearn_is_fitted__() else self._start(X)
        self._learner.partial_fit(counts)
        self._follow_events()
        return self

    def transform(self, X: Any) -> Doubles:
        """[documents, n_components]: each document's mix of topics, which sums to 1."""
        columns = self._columns()
        mixes = np.add(self._learner.transform(self._checked(X)), self._learner.prior, dtype=float).take(columns, 1)
        mixes[:, columns < 0] = 0
        mixes /= mixes.sum(1, keepdims=True)
        return np.asarray(mixes)

    def score(self, X: Any, y: object = None) -> float:
        """The log likelihood of the words, each predicted from those before it in its document."""
        self._columns()
        return self._learner.log_likelihood(self._checked(X))

    def perplexity(self, X: Any) -> float:
        """`score` for one token, as a number of equally likely words. Lower is better."""
        return float(np.exp(-self.score(X) / max(self._checked(X).data.sum(dtype=float), 1e-300)))

    @property
    def components_(self) -> Floats:
        """[n_components, words]: how often each topic is expected to have used each word, plus a small prior."""
        columns = self._columns()
        if self._components is None:
            counts = self._learner.word_topic.take(columns, 1)
            counts[:, columns < 0] = 0
            counts += np.float32(WORD_PRIOR)
            self._components = counts.T
        return self._components

    @property
    def topic_ids_(self) -> Ints:
        self._columns()
        return np.array(self._ids, np.int32)

    @property
    def _n_features_out(self) -> int:
        return len(self._ids)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learner")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags

    def _start(self, X: Any) -> sp.csr_matrix:
        if not isinstance(self.n_components, Integral):
            raise InputError(f"n_components must be a whole number, not {self.n_components!r}.")
        counts = self._checked(X, reset=True)
        state = self.random_state
        seed = int(state) if isinstance(state, Integral) else int(check_random_state(state).randint(2**31))
        self._learner = Learner(int(self.n_components), counts.shape[1], seed=seed)
        self._ids = [-1] * self._learner.topics
        self._components = None
        self._stale = True
        return counts

    def _checked(self, X: Any, *, reset: bool = False) -> sp.csr_matrix:
        # scikit-learn's checks take longer than learning a small batch.
        usual = not reset and sp.issparse(X) and X.format == "csr" and X.dtype.kind in "fiu"
        if not (usual and X.shape[1:] == (self.n_features_in_,)):
            X = sp.csr_matrix(validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float32))
        if X.nnz and not 0 <= X.data.min() <= X.data.max() < 1e15:
            if X.data.min() < 0:
                raise InputError("Negative values in data passed to OnlineLDA, which takes word counts.")
            raise InputError("The input has NaN, infinite or absurdly large values, but OnlineLDA takes word counts.")
        return X

    def _follow_events(self) -> None:
        """A successor takes its forerunner's column, and any other new topic the first that is empty."""
        self._components, self._stale = None, True
        for event in self._learner.take_events():
            if event.kind != "born":
                successor = event.related if event.kind == "retired" else None
                self._ids[self._ids.index(event.topic)] = -1 if successor is None else successor
            elif event.topic not in self._ids:
                self._ids[self._ids.index(-1)] = event.topic

    def _columns(self) -> Indices:
        """Where each column is among the learner's, or -1, once all that was given is learned."""
        check_is_fitted(self)
        with _flushing:
            if self._stale:
                self._learner.flush()
                self._follow_events()
                self._stale = False
        ids = np.array(self._ids)
        if ids.max() < 0:  # there has been no word to learn
            return np.arange(len(ids))
        return np.where(ids < 0, -1, self._learner.topic_ids.searchsorted(ids))
