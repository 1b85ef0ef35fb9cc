import json
import tracemalloc
from itertools import chain, pairwise, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicstream.document import Batch
from topicstream.readers.json_files import read_json_lines, read_json_values
from topicstream.readers.tables import read_table
from topicstream.settings import ReadSettings


def read(reader, chunks):
    return Batch.concat(list(reader(chunks, "f", ReadSettings())))


def cut(data, places):
    return [data[start:end] for start, end in pairwise([0, *sorted(places), len(data)])]


places = st.lists(st.integers(0, 150), max_size=30)


@given(st.lists(st.text('a"\\[]{},\né', max_size=6)), st.sampled_from([None, 1]), places)
def test_an_array_cut_anywhere_gives_its_elements(texts, indent, places):
    data = json.dumps([{"text": f"t{text}", "x": [{text: text}]} for text in texts], indent=indent).encode()
    batch = read(read_json_values, cut(data, places))
    assert (batch.documents["text"].to_pylist(), len(batch.rejected)) == ([f"t{text}" for text in texts], 0)


@pytest.mark.parametrize("reader", [read_json_lines, read_json_values, read_table])
@given(st.lists(st.sampled_from([*'"\\[]{},\r\n 1\0', '{"text":"a"}', "b,c"]), max_size=30), places)
def test_noise_reads_the_same_wherever_the_chunks_end(reader, pieces, places):
    data = ("text,id\n" + "".join(pieces)).encode()
    assert read(reader, cut(data, places)) == read(reader, [data])


def test_a_bad_element_is_placed_by_its_line():
    batch = read(read_json_values, [b'[\n{"text": "a"},\n{"text": oops},\n7,\n{"text":\n"b"},\n{"text": "cu'])
    assert batch.documents["line"].to_pylist() == [2, 5]
    assert batch.rejected["line"].to_pylist() == [3, 4, 7]
    assert "cut short" in batch.rejected["reason"][-1].as_py()


@pytest.mark.parametrize(
    ("reader", "before", "after"),
    [
        (read_json_lines, b'{"text":"a"}\n{"text":"', b'"}\n{"text":"b"}'),
        (read_json_values, b'[{"text":"a"},\n{"text":"', b'"},\n{"text":"b"}]'),
        (read_table, b'text\na\n"', b'"\nb'),
    ],
)
def test_a_giant_record_is_refused_without_being_held(reader, before, after):
    tracemalloc.start()
    batch = read(reader, chain([before], repeat(b"x" * 2**20, 60), [after]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batch.documents["text"].to_pylist() == ["a", "b"]
    assert ["larger than" in reason for reason in batch.rejected["reason"].to_pylist()] == [True]
    assert peak < 30 * 2**20
