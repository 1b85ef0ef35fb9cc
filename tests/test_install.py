"""The package as its users get it: in a fresh environment, outside the checkout, with no Redis on PATH."""

import os
import shutil
import subprocess
import sys
import venv

import pytest

from tests.support.forum import SUBJECTS, posts, write_lines
from tests.support.servers import ROOT
from tests.support.service import Server


def wheel(folder):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_serves_a_file(tmp_path, source):
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv/bin"
    subprocess.run([programs / "pip", "install", "--quiet", source(tmp_path)], check=True, cwd=tmp_path)
    (programs / "sh").symlink_to(shutil.which("sh"))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"PATH": str(programs)}
    arguments = ["serve", write_lines(tmp_path / "posts.jsonl", posts(300)), "--topics", 4]
    with Server(
        tmp_path / "log", *arguments, program=[programs / "topicstream"], cwd=tmp_path, env=environment
    ) as server:
        assert server.http.settle(240)["documents"] == 300
        assert len({server.http.tags(words)[0]["id"] for words in SUBJECTS.values()}) == 4
