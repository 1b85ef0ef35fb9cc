"""`topicstream fit` from raw JSON Lines to a model, beside gensim's tokenizer, dictionary and LdaMulticore.

python -m benchmarks.fit posts.jsonl.gz --posts 5000000 --topics 100 --gensim-share 0.05

The corpus is repeated under new ids. gensim makes one pass over the stated share of the file.
`--new-words` adds made-up words to the posts, to fill a vocabulary of `--max-words`.
"""

import os
import resource
import subprocess
import sys
import time
from itertools import islice

import numpy as np
import orjson

from benchmarks.common import arguments, full_text, gensim_words, read_lines, repeat, report, scratch
from tests.support.service import COMMAND

_AS_LETTERS = str.maketrans("0123456789", "bakelimonu")


def write_repeated(lines, posts, path, new_words=0):
    rng = np.random.default_rng(0)

    def made_up():
        return " ".join(f"zu{word}" for word in rng.integers(new_words, size=3)).translate(_AS_LETTERS)

    repeat(lines, path, posts, more_text=made_up if new_words else None)


def command_seconds(*options):
    began = time.perf_counter()
    subprocess.run([*COMMAND, *map(str, options)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def gensim_seconds(path, posts, topics, max_words):
    """It tokenizes once and keeps the tokens in memory, which is its quickest way."""
    from gensim.corpora import Dictionary
    from gensim.models import LdaMulticore

    began = time.perf_counter()
    with path.open("rb") as file:
        tokens = [gensim_words(full_text(orjson.loads(line))) for line in islice(file, posts)]
    dictionary = Dictionary(tokens)
    dictionary.filter_extremes(no_below=3, no_above=1, keep_n=max_words)
    bags = [dictionary.doc2bow(words) for words in tokens]
    workers = max(os.cpu_count() - 1, 1)  # as gensim advises: the main process is busy too
    LdaMulticore(bags, topics, dictionary, workers=workers, passes=1, eval_every=None, random_state=0)
    return time.perf_counter() - began


def main():
    parser = arguments(__doc__)
    parser.add_argument("--posts", type=int, default=5_000_000)
    parser.add_argument("--max-words", type=int, default=100_000)
    parser.add_argument("--new-words", type=int, default=0)
    parser.add_argument("--gensim-share", type=float, default=0.05, help="0 leaves gensim out")
    parser.add_argument("--tag", action="store_true", help="also time `tag` to Parquet and to JSON Lines")
    parser.set_defaults(topics=100)
    options = parser.parse_args()
    with scratch() as folder:
        lines, path, model = read_lines(options.corpus), folder / "posts.jsonl", folder / "model"
        fit = ["fit", path, "--topics", options.topics, "--max-words", options.max_words, "--out", model]
        write_repeated(lines, 2000, path)
        command_seconds(*fit)  # numba compiles once on each machine
        write_repeated(lines, options.posts, path, options.new_words)
        rate = options.posts / command_seconds(*fit)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        with np.load(model) as arrays:
            words = len(arrays["vocabulary/keys"])
        report(command="fit", topics=options.topics, words=words, posts_a_second=rate, largest_process_mib=peak)
        for name in ("tags.parquet", "tags.jsonl") if options.tag else ():
            seconds = command_seconds("tag", path, "--model", model, "--out", folder / name)
            report(command="tag", out=name, posts_a_second=options.posts / seconds)
        if posts := int(options.posts * options.gensim_share):
            peer = posts / gensim_seconds(path, posts, options.topics, options.max_words)
            report(what="fit, file to model", peer="gensim LdaMulticore", posts_a_second=peer, ratio=rate / peer)


if __name__ == "__main__":
    main()
