"""One pass of `OnlineLDA.partial_fit` beside the other online learners, on the same word counts, in CPU time.

NUMBA_NUM_THREADS=1 OMP_NUM_THREADS=1 python -m benchmarks.learner posts.jsonl.gz --topics 50
"""

import json
import random
import time

from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from vowpalwabbit import Workspace

from benchmarks import common
from topicstream import OnlineLDA


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def ours(counts, topics):
    def learn():
        model = OnlineLDA(topics)
        for batch in batches:
            model.partial_fit(batch)
        return model.components_

    batches = [counts[at : at + 500] for at in range(0, counts.shape[0], 500)]
    learn()  # loads the kernels
    return cpu_seconds(learn)


def vowpal_wabbit(counts, topics):
    """Less the time that it takes to parse its input."""
    with common.scratch() as folder:
        rows = (" ".join(map("{}:{}".format, row.indices, row.data)) for row in counts)
        (folder / "counts").write_text("".join(f"| {row}\n" for row in rows))
        reading = f"--quiet --data {folder}/counts --bit_precision {counts.shape[1].bit_length()}"
        learning = f"--lda {topics} --lda_D {counts.shape[0]} --minibatch 256 --power_t 0.5 --initial_t 1"
        both, parsing = (cpu_seconds(lambda x=x: Workspace(f"{reading} {x}").finish()) for x in (learning, "--noop"))
    return both - parsing


def gensim(counts, topics):
    bags, names = list(Sparse2Corpus(counts, documents_columns=False)), dict(enumerate(range(counts.shape[1])))
    return cpu_seconds(lambda: LdaModel(bags, topics, names, eval_every=None))


def scikit_learn(counts, topics):
    model = LatentDirichletAllocation(topics, batch_size=256, total_samples=counts.shape[0])
    return cpu_seconds(lambda: model.partial_fit(counts))


def main():
    asked = common.arguments(__doc__).parse_args()
    texts = [common.full_text(json.loads(line)) for line in common.read_lines(asked.corpus)]
    random.Random(0).shuffle(texts)
    counts = CountVectorizer(stop_words="english", min_df=5, max_df=0.2).fit_transform(texts)
    counts = counts[counts.getnnz(axis=1) > 0]
    seconds = ours(counts, asked.topics)
    for peer in (vowpal_wabbit, gensim, scikit_learn):
        ratio = peer(counts, asked.topics) / seconds
        common.report(what="learning, one pass", peer=peer.__name__.replace("_", " "), seconds=seconds, ratio=ratio)


if __name__ == "__main__":
    main()
