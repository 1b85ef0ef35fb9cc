import json

import pytest
from openpyxl import Workbook

from tests.readers.samples import features, mets, outcome, packed, prose, put, volume_of, words_of, zipped
from topicstream import read
from topicstream.files.outputs import manifest_path, writing
from topicstream.readers.volumes.locations import clean, id_of_name

ID, NAME = "loc.ark:/13960/t5", "ark+=13960=t5"
FOLDER = f"loc/pairtree_root/ar/k+/=1/39/60/=t/5/{NAME}"


def pairtree(root, order=("00000002", "00000001")):
    members = {"00000001.txt": "second page", "00000002.txt": "first page here", "00000001.jp2": "image"}
    put(root / FOLDER / f"{NAME}.mets.xml", mets(ID, order))
    return put(root / FOLDER / f"{NAME}.zip", zipped({f"{NAME}/{name}": text for name, text in members.items()}))


def test_a_pairtree_volume_is_in_the_order_of_its_mets(tmp_path):
    for path in (pairtree(tmp_path), tmp_path):
        volume = volume_of(path)
        assert (volume.id, [page.text for page in volume.pages]) == (ID, ["first page here", "second page"])
    assert "lacks the page 00000003.txt" in outcome(pairtree(tmp_path, ["00000001", "00000003"]))[1][0]


@pytest.mark.parametrize(("rest", "name"), [("ark:/13960/t5.v", "ark+=13960=t5,v"), ("a+b^é?", "a^2bb^5e^c3^a9^3f")])
def test_ids_are_spelled_as_pairtree_does(rest, name):
    assert (clean(rest), id_of_name(f"ns.{name}")) == (name, f"ns.{rest}")


def test_a_download_gives_each_volume_and_reports_the_missing_one(tmp_path):
    members = {f"{name}/{n:08}.txt": prose(n) for name in ("test.v1", f"loc.{NAME}") for n in (2, 1)}
    extras = {"ERROR.err": "Key not found: test.v9", "volume-rights.txt": "test.v1\tpd"}
    records, (reason,) = outcome(put(tmp_path / "download.zip", zipped(members | extras)))
    assert [(record["id"], record["pages"]) for record in records] == [(ID, 2), ("test.v1", 2)] and "test.v9" in reason
    for name, text in members.items():
        put(tmp_path / "unpacked" / name, text)
    assert outcome(tmp_path / "unpacked") == (records, [])


def test_running_heads_go_and_split_words_are_joined(tmp_path):
    for n in range(1, 9):
        head = f"{n} MOBY DICK" if n % 2 else f"LOOMINGS. {n}"
        body = f"tain {prose(n, 3)} levia-\nthan Anglo-\nSaxon {prose(-n - 9, 3)} cap-"
        put(tmp_path / "test.v1" / f"{n:08}.txt", f"{head}\r\n\r\n{body}\n[{n}]\n")
    words = words_of(tmp_path)
    assert (words["leviathan"], words["saxon"], words["tain"], words["cap"]) == (8, 8, 1, 1)
    assert not {"moby", "dick", "loomings", "levia"} & set(words)


IDS = [ID, "mdp.39015012345678", "hvd.hn6ltf", "hvd.missing1"]
WORKSETS = {
    "ids.txt": "\ufeff# mine\r\n" + "\r\n".join(IDS),
    "links.txt": "\n".join(f"https://babel.hathitrust.org/cgi/pt?id={id};seq=7" for id in IDS),
    "collection.csv": "htitem_id\ttitle\tdate\n" + "".join(f"{id}\tListed\t1872-00-00\n" for id in IDS),
    "w.jsonld": json.dumps({"@id": "w", "gathers": [{"@id": f"http://hdl.handle.net/2027/{id}"} for id in IDS]}),
}


@pytest.mark.parametrize("name", WORKSETS)
def test_a_workset_finds_its_volumes_in_any_layout_without_listing_a_folder(tmp_path, monkeypatch, name):
    root = tmp_path / "volumes"
    pairtree(root)
    put(root / "mdp/31147/mdp.39015012345678.json.bz2", packed(features([prose()], "2.0", IDS[1])))
    put(root / "hvd/pairtree_root/hn/6l/tf/hn6ltf/hvd.hn6ltf.json.bz2", packed(features([prose()], "1.5", IDS[2])))
    workset = put(tmp_path / "lists" / name, WORKSETS[name])
    assert all("--volumes" in reason for reason in outcome(workset)[1])
    monkeypatch.setattr("os.walk", None)
    records, (missing,) = outcome(workset, volumes=str(root))
    assert [record["id"] for record in records] == IDS[:3] and IDS[3] in missing
    if name == "collection.csv":
        assert [(record["title"], record["time"][:4]) for record in records[:2]] == [
            ("Listed", "1872"),
            ("The Whale", "1851"),
        ]


def test_an_unpacked_pairtree_zip_is_a_volume_and_numbered_posts_are_not(tmp_path):
    for folder in (NAME, "hwrevu", "posts"):
        for number in (1, 2):
            put(tmp_path / folder / f"0000000{number}.txt", "some page")
    put(tmp_path / "hwrevu.mets.xml", mets("hvd.hwrevu", ["00000001", "00000002"]))
    assert [volume_of(tmp_path / folder).id for folder in (NAME, "hwrevu")] == ["ark:/13960/t5", "hvd.hwrevu"]
    assert [post["text"] for post in read(tmp_path / "posts")] == ["some page"] * 2


@pytest.mark.parametrize("workset", ["ids.txt", "plain-id.csv", "sheet.xlsx"])
def test_a_short_listed_text_is_a_volume_and_is_in_the_manifest(tmp_path, workset):
    book = put(tmp_path / "books" / f"loc.{NAME}.txt", prose(0, 200))
    put(tmp_path / "ids.txt", ID)
    put(tmp_path / "plain-id.csv", f"id,title\n{ID},A title\n")
    sheets = Workbook()
    for row in (["htid", "title"], [ID, "A title"]):
        sheets.active.append(row)
    sheets.save(tmp_path / "sheet.xlsx")
    with writing(out := tmp_path / "out", "fit", [tmp_path / workset], {}, seed=0) as draft:
        (volume,) = read(tmp_path / workset, volumes=str(book.parent))
        draft.touch()
    assert (volume["id"], "text" in volume) == (ID, False)
    assert str(book) in [entry["path"] for entry in json.loads(manifest_path(out).read_text())["inputs"]]
