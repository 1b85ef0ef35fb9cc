import hashlib
import json

import pytest

from topicstream.errors import InputError
from topicstream.files.outputs import was_made_from, writing
from topicstream.settings import ModelSettings


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.txt").write_text("input")
    return tmp_path / "in.txt"


def test_a_result_comes_with_its_manifest(tmp_path, source):
    out = tmp_path / "new" / "out.csv"
    with writing(out, "tag", [source], {"model": ModelSettings(topics=7)}, seed=3) as draft:
        draft.write_text("result")
        assert not out.exists()
    manifest = json.loads((out.parent / "out.csv.manifest.json").read_text())
    assert manifest["inputs"] == [{"path": str(source), "sha256": hashlib.sha256(b"input").hexdigest()}]
    assert manifest["outputs"] == [{"path": "out.csv", "sha256": hashlib.sha256(b"result").hexdigest()}]
    assert (manifest["settings"]["model"]["topics"], manifest["seed"]) == (7, 3)
    assert (was_made_from(out, [source]), was_made_from(out, [out]), was_made_from(source, [out])) == (
        True,
        False,
        False,
    )


def test_a_failure_leaves_the_old_result_and_nothing_else(tmp_path, source):
    with pytest.raises(KeyboardInterrupt), writing(source, "tag", [], {}, seed=0) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), source.read_text()) == ([source], "input")


@pytest.mark.parametrize(("out", "written"), [("in.txt", "in.txt"), ("link", "link"), ("other", "in.txt")])
def test_no_input_is_overwritten(tmp_path, source, out, written):
    (tmp_path / "link").symlink_to(source)
    with (
        pytest.raises(InputError, match="one of the inputs"),
        writing(tmp_path / out, "tag", [source], {}, seed=0) as draft,
    ):
        draft.with_name(written).write_text("result")
    assert source.read_text() == "input"


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="is a folder"), writing(tmp_path, "tag", [], {}, seed=0):
        pass
