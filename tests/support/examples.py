"""The files that the manual's examples name."""

import csv

import zstandard

from tests.readers.samples import features, packed, prose, put
from tests.support.forum import SUBJECTS, posts, write_lines
from tests.support.shelf import write_book


def write_examples(folder):
    forum = posts(600)
    write_lines(folder / "posts.jsonl", forum)
    for first, name in enumerate(["more", "new", "held-out"], 1):
        write_lines(folder / f"{name}.jsonl", posts(100, first=1000 * first))
    with (folder / "posts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "Post", "title"), *((f"csv/{n}", "keel", "mast") for n in range(3))])
    for name in ("entities", "cars"):
        put(folder / f"{name}.csv", "id,name,parent\nhonda,Honda,\nford,Ford,\nford/focus,Focus,ford\n")
    put(folder / "dump.jsonl.zst", zstandard.compress(b'{"post": {"body": "rotor"}}\n'))
    named = {1808: "Givre", 956: "Gelée blanche"}
    articles = [
        {"id": id, "title": named.get(id, f"Article {id}"), "author": "Jaucourt", "text": f"froid eaux {post['text']}"}
        for id, post in zip([*named, *range(40)], forum, strict=False)
    ]
    write_lines(folder / "articles.jsonl", articles)

    nouns = [words.split() for words in SUBJECTS.values()]
    for number in range(12):
        write_book(
            folder / f"books/{number}.txt", prose(number, 1500, nouns[number % 2]), author=f"Author {number % 2}"
        )
        pages = [prose(10 * number + page, 30, nouns[number % 4]) for page in range(10)]
        put(folder / f"features/test.v{number}.json.bz2", packed(features(pages, id=f"test.v{number}")))
    put(folder / "republic.txt", "".join(f"BOOK {name}\n\n{prose(len(name), 400)}\n\n" for name in ("I", "II", "III")))
    put(folder / "workset.csv", "htid\n" + "".join(f"test.v{number}\n" for number in range(12)))
    put(folder / "labels.csv", "id,label\n" + "".join(f"{n}.txt,{('philosophy', 'other')[n % 2]}\n" for n in range(12)))
    put(folder / "wrong.txt", "0.txt\n")
    for name in ("philosophy", "list", "brakes"):
        put(folder / f"{name}.txt", "\n".join([*nouns[0], nouns[2][0]]))
