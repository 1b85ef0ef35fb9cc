"""The manual's links lead somewhere, its commands parse, and its examples run on a made-up forum and shelf."""

import doctest
import importlib
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.examples import write_examples
from tests.support.servers import ROOT
from tests.support.service import COMMAND, Server
from topicstream.cli import build

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Other machines and programs, and commands that never end. Other tests cover these features.
ELSEWHERE = re.compile(r"kafka:|hdfs:|https:|--follow|curl -N|topicstream (consume|api|demo)|history\.jsonl|mallet")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def arguments(line):
    return shlex.split(line.partition(" | ")[0], comments=True)[1:]


@each_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_commands_and_options_exist():
    commands = build().commands
    lines = [line for page in PAGES for kind, code in blocks(page) if kind == "sh" for line in code.splitlines()]
    for name, *rest in (arguments(line) for line in lines if line.startswith("topicstream ")):
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert {part for part in rest if part.startswith("--")} <= known, name
    assert all(f"`{name}`" in (ROOT / "docs/reference.md").read_text() for name in commands)


def test_docstrings():
    files = [file for file in ROOT.glob("topicstream/**/*.py") if ">>> " in file.read_text()]
    names = (".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for file in files)
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    results.append(doctest.testfile(str(ROOT / "docs/text.md"), module_relative=False))
    assert [result.failed for result in results] == [0] * (len(files) + 1)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES[1:] if blocks(page)], ids=lambda page: page.stem)
def test_examples(page, tmp_path):
    write_examples(tmp_path)
    with ExitStack() as running:
        server = None

        def serve(*options):
            running.close()
            started = running.enter_context(Server(tmp_path / "log", *options, cwd=tmp_path))
            started.http.settle(240)
            return started

        def check(command, **options):
            result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
            assert result.returncode == 0 and "Traceback" not in result.stderr, (command, result.stdout, result.stderr)

        text = page.read_text()
        if page.stem not in ("forum", "alerts") and re.search(r"topicstream-data|\ncurl |topicstream backup", text):
            server = serve("serve", "posts.jsonl", "--entities", "entities.csv", "--topics", 20)
        for kind, code in blocks(page):
            if kind == "python" and not code.startswith(">>>"):
                check([sys.executable, "-c", code])
            for line in code.splitlines() if kind == "sh" else []:
                if ELSEWHERE.search(line) or "--spark" in text:
                    continue
                if line.startswith("topicstream serve"):
                    server = serve(*arguments(line))
                elif line.startswith("topicstream "):
                    check([*COMMAND, *arguments(line)])
                elif line.startswith("curl "):
                    address = server.http.base_url.netloc.decode()
                    check(["curl", "--fail-with-body", *arguments(line.replace("localhost:8000", address))])
                    server.http.settle()
