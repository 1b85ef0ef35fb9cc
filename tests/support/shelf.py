"""Small volumes for the tests of subsets."""

import bz2
import json


def write_book(path, text, title="A Book", author="Ann Author"):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = f"Title: {title}\n\nAuthor: {author}\n\nLanguage: English\n\n"
    path.write_text(f"{header}*** START OF THE PROJECT GUTENBERG EBOOK X ***\n{text}\n", encoding="utf-8")
    return path


def write_features(folder, id, counts, year=1850):
    """Extracted Features with the same counts on each of two pages."""
    body = {"tokenPosCount": {token: {"NN": count} for token, count in counts.items()}}
    pages = [{"seq": seq, "body": body} for seq in "12"]
    record = {"htid": id, "metadata": {"title": id.upper(), "pubDate": year}, "features": {"pages": pages}}
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"{id}.json.bz2").write_bytes(bz2.compress(json.dumps(record).encode()))
    return path
