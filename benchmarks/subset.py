"""`subset` against scikit-learn, from the files to the chosen ids, and the live filter's rate.

    python -m benchmarks.subset BOOKS --keywords LIST --label philosophy
    python -m benchmarks.subset posts.jsonl.gz --keywords LIST --label-field source --label rec.autos

BOOKS holds a folder of text files for each label. Each side's time is the best of three runs in this process.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import orjson
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.common import read_lines, report, scratch
from topicstream.analysis.subset.live import load_filter
from topicstream.analysis.subset.selection import subset
from topicstream.analysis.subset.training import FOLDS
from topicstream.files.reading import Reading
from topicstream.settings import ReadSettings


def best_of_three(work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def labelled_texts(options):
    if options.corpus.is_dir():
        files = sorted(options.corpus.glob("*/*.txt"))
        return [file.read_text("utf-8") for file in files], [file.parent.name for file in files]
    posts = list(map(orjson.loads, read_lines(options.corpus)))
    texts = [f"{post.get('title') or ''}\n\n{post.get('text') or ''}" for post in posts]
    return texts, [post[options.label_field] for post in posts]


def peer_keywords(options):
    """Single words only, which is less than ours does."""
    vectorizer = CountVectorizer(token_pattern=r"\w+")
    counts = vectorizer.fit_transform(labelled_texts(options)[0])
    keywords = set(options.keywords.read_text("utf-8").lower().splitlines())
    listed = np.array([word in keywords for word in vectorizer.get_feature_names_out()])
    sums = counts @ listed.astype(np.int64) / np.maximum(counts.sum(axis=1).A1, 1)
    return int((sums >= options.threshold).sum())


def peer_examples(options):
    """It counts the words once, and not again for each fold as a plain pipeline would."""
    texts, labels = labelled_texts(options)
    counts, wanted = CountVectorizer(stop_words="english").fit_transform(texts), np.array(labels) == options.label
    pipeline = make_pipeline(TfidfTransformer(), LinearSVC(class_weight="balanced", dual=True, tol=0.01))
    accuracy = cross_val_score(pipeline, counts, wanted, cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0)).mean()
    pipeline.fit(counts, wanted).predict(counts)
    return float(accuracy)


def side_by_side(task, figure, ours, peer):
    (our_time, our_figure), (peer_time, peer_figure) = best_of_three(ours), best_of_three(peer)
    figures = {figure: our_figure, f"peer_{figure}": peer_figure}
    report(what=f"subset, {task}", peer="scikit-learn", seconds=our_time, ratio=peer_time / our_time, **figures)


def live_rate(task, path, threshold, tables):
    keeps = load_filter(path, threshold).keeps
    seconds, kept = best_of_three(lambda: sum(int(keeps(table).sum()) for table in tables))
    report(task=task, posts_per_second=sum(map(len, tables)) / seconds, kept=kept)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--keywords", type=Path, required=True)
    parser.add_argument("--threshold", type=float, default=0.1)
    parser.add_argument("--label", required=True)
    parser.add_argument("--label-field", help="For JSON Lines")
    options = parser.parse_args()
    corpus, by_example = options.corpus, {"label": options.label, "label_field": options.label_field}
    side_by_side(
        "keywords",
        "selected",
        lambda: len(subset(corpus, keywords=options.keywords, threshold=options.threshold)),
        lambda: peer_keywords(options),
    )
    side_by_side(
        "examples",
        "accuracy",
        lambda: subset(corpus, examples=corpus, **by_example).training.accuracy,
        lambda: peer_examples(options),
    )
    with scratch() as folder:
        subset(corpus, examples=corpus, save_classifier=(saved := folder / "classifier"), **by_example)
        texts, labels = labelled_texts(options)
        peer = make_pipeline(TfidfVectorizer(stop_words="english"), LinearSVC(class_weight="balanced"))
        peer.fit(texts, np.array(labels) == options.label)
        side_by_side(
            "saved classifier",
            "selected",
            lambda: len(subset(corpus, classifier=saved)),
            lambda: int(peer.predict(labelled_texts(options)[0]).sum()),
        )
        if not corpus.is_dir():
            tables = list(Reading([corpus], ReadSettings()))
            live_rate("live keywords", options.keywords, options.threshold, tables)
            live_rate("live classifier", saved, None, tables)


if __name__ == "__main__":
    main()
