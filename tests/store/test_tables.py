import pyarrow as pa

from topicstream.store.tables import unified


def test_unifying_leaves_the_tables_that_it_was_given_alone():
    words = pa.list_(pa.dictionary(pa.int32(), pa.string()))
    first, second = (pa.table({"words": pa.array([[word]], words)}) for word in ("keel", "rook"))
    joined = unified(pa.concat_tables([first, second]))
    dictionaries = [rows["words"].chunks[-1].slice(0).values.dictionary.to_pylist() for rows in (joined, second)]
    assert dictionaries == [["keel", "rook"], ["rook"]]
