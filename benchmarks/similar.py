"""Similar documents, beside their peers.

quality  The share of a labelled document's five nearest that have its label, against scikit-learn's TF-IDF cosine.
batch    Every document's top 50, against sparse_dot_topn on the same matrix; both are checked against brute force.
live     One query over HTTP: its latency, and its recall@10 of the exact answer, against tantivy's more-like-this.
"""

import json
import random
import re
import time
from collections import defaultdict

import numpy as np

from benchmarks.common import arguments, full_text, read_lines, report, scratch, service
from tests.support.forum import write_lines
from tests.support.servers import wait_until
from topicstream.analysis.similar import similar
from topicstream.analysis.similar.all_pairs import nearest
from topicstream.analysis.similar.collection import Collection
from topicstream.analysis.similar.profiles import stemming
from topicstream.analysis.similar.question import Weighting
from topicstream.analysis.similar.vectors import WordVectors, discounts
from topicstream.files.reading import Reading
from topicstream.kernels import THREADS
from topicstream.settings import ReadSettings


def resized(records, size, apart=0):
    """More are made from a half each of two of one source. The first `apart` lend no words, and so get no twins."""
    rng, lenders, by_source = random.Random(0), records[apart:], defaultdict(list)
    for record in lenders:
        by_source[record.get("source")].append(record)
    made = records[:size]
    while len(made) < (size or 0):
        first = rng.choice(lenders)
        halves = (full_text(record).split(" ") for record in (first, rng.choice(by_source[first.get("source")])))
        text = " ".join(word for words in halves for word in words if rng.random() < 0.5)
        made.append(first | {"id": f"made/{len(made)}", "title": "", "text": text.strip() or "empty"})
    return made


def profiles_of(path, language):
    return Collection.load(Reading([path], ReadSettings()), stemming(language)).profiles.table


def quality(records, path, options):
    from sklearn.feature_extraction.text import TfidfVectorizer

    values = {record["id"]: record.get(options.label) for record in records}
    labels = {id: set(np.ravel(value or [])) - {"unclassified"} for id, value in values.items()}

    def agreement(queries, matches):
        hits = sum(bool(labels[query] & labels[match]) for query, match in zip(queries, matches, strict=True))
        return hits / (5 * sum(map(bool, labels.values())))

    for weights in ("standard", "tfidf"):
        found = similar(path, limit=5, words=0, language=options.language, weights=weights).to_pydict()
        report(method=f"topicstream, {weights}", agreement=agreement(found["document"], found["id"]))
    ids = np.array(list(labels))
    for settings in ({}, {"sublinear_tf": True}, {"sublinear_tf": True, "min_df": 2, "max_df": 0.3}):
        blocks = list(nearest(TfidfVectorizer(**settings).fit_transform(map(full_text, records)), even(ids), 5))
        matches, scores = (np.concatenate([block[at] for block in blocks]) for at in (1, 2))
        found = agreement(ids[np.nonzero(scores)[0]], ids[matches[scores > 0]])
        report(method=f"scikit-learn {settings}", agreement=found)


def even(documents):
    """Trusts that discount no document."""
    return np.ones(len(documents), np.float32)


def batch(records, path, options):
    from sparse_dot_topn import sp_matmul_topn

    pruned = Weighting(scheme="tfidf", min_df=max(len(records) // 784, 1), max_df=0.286)  # 50 and 11,200 of 39,200
    matrix = WordVectors.of(profiles_of(path, options.language), pruned).matrix.copy()
    matrix.eliminate_zeros()
    matrix = matrix[:, matrix.getnnz(axis=0) > 0]
    sample = np.arange(len(records))[:: max(len(records) // 500, 1)]
    cosines = (matrix[sample].astype(float) @ matrix.T).toarray()
    cosines[np.arange(len(sample)), sample] = 0
    fiftieth = np.sort(cosines)[:, -50]
    report(documents=len(records), features=matrix.shape[1], cells=matrix.nnz, threads=THREADS)

    def ours():
        blocks = nearest(matrix, even(records), 50)
        return [row[scores > 0] for _, *found in blocks for row, scores in zip(*found, strict=True)]

    def theirs():
        found = sp_matmul_topn(matrix, matrix.T.tocsr(), 51, sort=True, n_threads=THREADS)
        return np.split(found.indices, found.indptr[1:-1])

    list(nearest(matrix[:9], even(range(9)), 5))  # compiles
    seconds = []
    for name, search in (("topicstream", ours), ("sparse_dot_topn", theirs)):
        wall, cpu = time.perf_counter(), time.process_time()
        found = search()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        same = [recall(cosines[at], found[row], fiftieth[at], 50) == 1 for at, row in enumerate(sample)]
        report(method=name, seconds=wall, cpu_seconds=cpu, same_as_brute_force=float(np.mean(same)))
        seconds.append(wall)
    report(what="similar, top 50 of all", peer="sparse_dot_topn", ratio=seconds[1] / seconds[0])
    cpu = time.process_time()
    similar(path, limit=50, language=options.language, out=path.with_suffix(".parquet"))
    report(method="topicstream, file to file, default weights and shared words", cpu_seconds=time.process_time() - cpu)


def recall(scores, found, last, size):
    """One that ties with the last of the exact answer is as right as it."""
    wanted = min(size, np.count_nonzero(scores))
    return min(np.count_nonzero(scores[found] >= max(last - 1e-6, 1e-9)) / wanted, 1) if wanted else 1.0


def live(records, path, options):
    queries = records[: options.queries]
    with service(path, "--topics", options.topics, "--language", options.language) as server:
        server.http.settle(3600)

        def ask(record, **params):
            return server.http.json("/v1/similar", document=record["id"], **params)

        began = time.perf_counter()
        wait_until(lambda: ask(queries[0])["complete"], seconds=3600, every=1)
        report(documents=len(records), indexing_seconds=time.perf_counter() - began)
        by_words = timed(lambda record: [match["id"] for match in ask(record)["similar"]], queries)
        report(method="topicstream, by topics", **timed(lambda record: ask(record, by="topics"), queries)[1])
    profiles = profiles_of(path, options.language)
    matrix = WordVectors.of(profiles, Weighting()).matrix
    by_term, rows = matrix.T.tocsr(), {id: row for row, id in enumerate(profiles["id"].to_pylist())}
    for name, (answers, latency) in (("topicstream", by_words), ("tantivy", more_like_this(records, queries, path))):
        recalls = []
        for record, answer in zip(queries, answers, strict=True):
            row = rows[record["id"]]
            scores = (matrix[row] @ by_term).toarray()[0] * discounts(profiles, profiles["stems"][row].as_py())
            scores[row] = 0
            recalls.append(recall(scores, [rows[id] for id in answer], np.partition(scores, -10)[-10], 10))
        report(method=f"{name}, by words", **latency, recall_at_10=float(np.mean(recalls)))


def more_like_this(records, queries, path):
    """In this process, so with no HTTP; and with no exact scores or shared words."""
    import tantivy

    builder = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem", index_option="freq")
    index = tantivy.Index(builder.add_integer_field("row", fast=True).build(), str(path.parent))
    with index.writer() as writer:
        for row, record in enumerate(records):
            writer.add_json(json.dumps({"row": row, "text": full_text(record)}))
    index.reload()
    searcher = index.searcher()

    def ask(record):
        like = tantivy.Query.more_like_this_document_fields_query(index.schema, {"text": full_text(record)}, 2, None, 1)
        rows = searcher.fast_field_values("row", [at for _, at in searcher.search(like, 11, count=False).hits])
        return [records[row]["id"] for row in rows if records[row] is not record][:10]

    return timed(ask, queries)


def timed(ask, queries):
    answers, marks = [], [time.perf_counter()]
    for record in queries:
        answers.append(ask(record))
        marks.append(time.perf_counter())
    return answers, {f"p{share}_ms": 1000 * float(np.percentile(np.diff(marks), share)) for share in (50, 95)}


def main():
    parser = arguments(__doc__)
    parser.add_argument("measure", choices=["quality", "batch", "live"])
    parser.add_argument("--language", default="en")
    parser.add_argument("--documents", type=int, help="cut or grow the corpus to this size")
    parser.add_argument("--min-words", type=int, default=0, help="leave out shorter texts")
    parser.add_argument("--label", default="source", help="the field that `quality` compares")
    parser.add_argument("--cut-brackets", action="store_true", help="cut the first (…) near the start of each text")
    parser.add_argument("--no-titles", action="store_true")
    parser.add_argument("--queries", type=int, default=500)
    options = parser.parse_args()
    records = [json.loads(line) for line in read_lines(options.corpus)]
    records = [record for record in records if len(record["text"].split()) >= options.min_words]
    for record in records:
        if options.cut_brackets:
            record["text"] = re.sub(r"^([^(]{0,200})\([^)]*\)", r"\1", record["text"])
        if options.no_titles:
            record["title"] = ""
    random.Random(0).shuffle(records)
    records = [record for record in records if full_text(record).strip()]
    records = resized(records, options.documents, options.queries if options.measure == "live" else 0)
    with scratch() as folder:
        measure = {"quality": quality, "batch": batch, "live": live}[options.measure]
        measure(records, write_lines(folder / "corpus.jsonl", records), options)


if __name__ == "__main__":
    main()
