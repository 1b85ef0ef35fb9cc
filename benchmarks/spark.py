"""`fit --spark` beside MLlib's online LDA on the same executors and file, and beside `fit` on one machine.

python -m benchmarks.spark posts.jsonl.gz --topics 100 --posts 1000000

A tenth of the corpus, up to 10,000 posts, is held out. `--posts` repeats the rest under new ids, which is for timing.
`--sample` shrinks the driver's sample, for both kinds of `fit`, so that the rounds learn most of a small corpus.

Each contender gets a new cluster, and is timed from raw JSON Lines to a model, with and without the cluster's start.
MLlib keeps its defaults, which make one pass. All are scored on the words that all know.
"""

import os
import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import orjson

from benchmarks.common import arguments, read_lines, repeat, report, scratch
from topicstream.jobs import corpus, measures
from topicstream.jobs.fit import fit_files
from topicstream.jobs.spark.fit import fit_on_spark
from topicstream.jobs.spark.session import spark_session
from topicstream.jobs.spark.source import Source
from topicstream.settings import ModelSettings, ReadSettings


def use_sample(documents):
    if documents:
        corpus.SAMPLE_DOCUMENTS, corpus.BATCH_DOCUMENTS = documents, max(documents // 10, 1)


def ours(spark, path, options):
    use_sample(options.sample)
    source = Source(spark, [str(path)], ReadSettings())
    model = fit_on_spark(source, ModelSettings(topics=options.topics), path.with_name("model")).model
    return lambda: (model.words_, model.components_, model.prior_)


def mllib(spark, path, options):
    from pyspark.ml.clustering import LDA
    from pyspark.ml.feature import CountVectorizer, RegexTokenizer, StopWordsRemover
    from pyspark.sql import functions as sql

    posts = spark.read.json(str(path), "title string, text string").select(
        sql.concat_ws(" ", "title", "text").alias("t")
    )
    tokens = RegexTokenizer(inputCol="t", outputCol="all", minTokenLength=2, pattern=r"\W+").transform(posts)
    words = StopWordsRemover(inputCol="all", outputCol="words").transform(tokens).select("words")
    counter = CountVectorizer(inputCol="words", outputCol="features", minDF=3, vocabSize=ModelSettings.max_words)
    counter = counter.fit(words)
    model = LDA(k=options.topics, optimizer="online", seed=0).fit(counter.transform(words).select("features"))
    prior = model.estimatedDocConcentration().toArray()
    return lambda: (counter.vocabulary, model.topicsMatrix().toArray().T.astype(np.float32), prior)


def timed(learn, path, options):
    launched = time.perf_counter()
    with spark_session(options.master) as spark:
        spark.sparkContext.parallelize([], 8)._jrdd.count()  # waits for executors, and starts no Python on them
        began = time.perf_counter()
        result = learn(spark, path, options)
        ended = time.perf_counter()
        return ended - began, ended - launched, result()


def perplexities(models, counter, posts):
    """`counter` is a model of ours, whose tokenizer reads the held-out posts for all."""
    shared = sorted(set.intersection(*({word for word in words if " " not in word} for words, _, _ in models.values())))

    def columns(words):
        place = {word: column for column, word in enumerate(words)}
        return [place[word] for word in shared]

    counts = counter.matrix(counter.count(posts))[:, columns(counter.words_)].sorted_indices()
    return {
        name: measures.perplexity(measures.word_probabilities(topics[:, columns(words)]), prior, counts, 0)
        for name, (words, topics, prior) in models.items()
    }


def main():
    parser = arguments(__doc__)
    parser.add_argument("--master", default="local-cluster[2,1,3072]")
    parser.add_argument("--posts", type=int)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--no-mllib", action="store_true")
    options = parser.parse_args()
    lines = read_lines(options.corpus)
    random.Random(0).shuffle(lines)
    held_out = min(len(lines) // 10, 10_000)
    with scratch() as folder:
        path, posts = folder / "posts.jsonl", options.posts or len(lines) - held_out
        repeat(lines[held_out:], path, posts)
        use_sample(options.sample)
        alone = fit_files(
            [path], ReadSettings(), ModelSettings(topics=options.topics)
        ).model  # compiles the kernels too
        models, seconds = {"one machine": (alone.words_, alone.components_, alone.prior_)}, {}
        for learn in [ours] if options.no_mllib else [ours, mllib]:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:  # for a JVM of its own
                *seconds[learn], models[learn.__name__] = process.submit(timed, learn, path, options).result()
            report(learner=learn.__name__, posts=posts, seconds=seconds[learn][0], with_start=seconds[learn][1])
    if mllib in seconds:
        ratio, with_start = np.divide(seconds[mllib], seconds[ours]).tolist()
        report(what="fit --spark", peer="MLlib", ratio=ratio, with_start=with_start)
    for name, perplexity in perplexities(models, alone, list(map(orjson.loads, lines[:held_out]))).items():
        report(learner=name, perplexity=perplexity)


if __name__ == "__main__":
    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", "--driver-memory 4g --executor-memory 3g pyspark-shell")  # for MLlib
    main()
