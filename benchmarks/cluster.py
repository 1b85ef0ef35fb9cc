"""Times `topicstream cluster` beside the usual script on scikit-learn and scipy, each as a whole process.

    python -m benchmarks.cluster CORPUS [--method kmeans] [--clusters 10] [--label FIELD]

CORPUS is JSON Lines, plain or gzipped, or a folder of .txt books. Both sides weigh the 10,000 most frequent words by
TF-IDF, cluster them and take a silhouette. Ours runs with its defaults, so it also finds each cluster's words and, for
up to 200 texts, builds 100 bootstrap trees. With --label, each side's clusters are scored against that field by
normalised mutual information; a book's label is its folder.
"""

import argparse
import gzip
import json
import subprocess
import sys
import time
from pathlib import Path


def records(corpus):
    if corpus.is_dir():
        files = sorted(corpus.rglob("*.txt"))
        return [{"id": file.relative_to(corpus).as_posix(), "text": file.read_text(errors="replace")} for file in files]
    with (gzip.open if corpus.suffix == ".gz" else open)(corpus, "rb") as file:
        return list(map(json.loads, file))


def peer(options):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import silhouette_score

    texts = (f"{record.get('title') or ''}\n{record.get('text') or ''}" for record in records(options.corpus))
    vectorizer = TfidfVectorizer(stop_words="english", max_features=10_000, min_df=2, sublinear_tf=True)
    vectors = vectorizer.fit_transform(texts)
    if options.method == "hierarchical":
        import numpy as np
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import pdist, squareform
        from sklearn.metrics.pairwise import cosine_distances

        if options.peer == "pdist":
            distances = np.nan_to_num(pdist(vectors.toarray(), "cosine"), nan=1)
        else:
            distances = squareform(cosine_distances(vectors), checks=False)
        labels = fcluster(linkage(distances, "ward"), options.clusters, "maxclust")
        silhouette_score(squareform(distances), labels, metric="precomputed")
    else:
        from sklearn.cluster import DBSCAN, KMeans

        by_density = DBSCAN(options.radius, metric="cosine")
        labels = (by_density if options.method == "dbscan" else KMeans(options.clusters, random_state=0)).fit_predict(
            vectors
        )
        if len(set(labels)) > 1:
            silhouette_score(vectors, labels, metric="cosine", sample_size=5000, random_state=0)
    print(json.dumps(labels.tolist()))


def timed(*command, runs):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        printed = subprocess.run([sys.executable, *map(str, command)], stdout=subprocess.PIPE, check=True).stdout
        seconds.append(time.perf_counter() - start)
    return min(seconds), printed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--method", choices=["hierarchical", "kmeans", "dbscan"], default="hierarchical")
    parser.add_argument("--clusters", type=int, default=10)
    parser.add_argument("--radius", type=float, default=0.7)
    parser.add_argument("--label")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--no-pdist", action="store_true", help="Leave out the script that takes hours on 20,000 texts."
    )
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        return peer(options)

    from sklearn.metrics import normalized_mutual_info_score

    from benchmarks.common import report  # not in the peer's process, which is timed whole

    read = records(options.corpus)

    def agreement(labels):
        known = [
            record["id"].split("/")[0] if options.corpus.is_dir() else str(record.get(options.label)) for record in read
        ]
        return float(normalized_mutual_info_score(known, labels)) if options.label else None

    size = ["--radius", options.radius] if options.method == "dbscan" else ["--clusters", options.clusters]
    command = ["-m", "topicstream", "cluster", options.corpus, "--method", options.method, *size]
    members = json.loads(timed(*command, "--json", runs=1)[1])["members"]  # also compiles the kernels
    found = {member["id"]: member["cluster"] or 0 for member in members}
    ours, _ = timed(*command, runs=options.runs)
    nmi = agreement([found.get(str(record.get("id")), 0) for record in read])
    report(what=f"cluster, {options.method}", seconds=ours, nmi=nmi)
    for name in ["sparse"] + ["pdist"] * (options.method == "hierarchical" and not options.no_pdist):
        seconds, printed = timed(__file__, *sys.argv[1:], "--peer", name, runs=options.runs)
        nmi = agreement(json.loads(printed))
        report(what=f"cluster, {options.method}", peer=f"scikit-learn, {name}", ratio=seconds / ours, nmi=nmi)
    return None


if __name__ == "__main__":
    main()
