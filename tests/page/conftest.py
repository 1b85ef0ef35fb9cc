import pytest
from playwright.sync_api import expect

from tests.page.story import ENTITIES, STORY, TOKENS
from tests.support.browser import Tab, chromium
from tests.support.forum import write_lines
from tests.support.servers import MissingToolError
from tests.support.service import Server

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    try:
        with chromium() as launched:
            yield launched
    except MissingToolError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="package")
def http(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "entities.csv").write_text(ENTITIES)
    options = ["--data", folder / "data", "--topics", 6, "--entities", folder / "entities.csv"]
    options += ["--allow-webhooks-to", "127.0.0.1", *(part for pair in TOKENS.items() for part in pair)]
    with Server(folder / "log", "serve", write_lines(folder / "posts.jsonl", STORY), *options) as server:
        server.http.headers["Authorization"] = f"Bearer {TOKENS['--token']}"
        server.http.settle(240)
        yield server.http


@pytest.fixture
def new_tab(browser):
    """A test fails if any of its tabs logged an error, or asked for anything but the page and the public API."""
    tabs = []

    def make(http, token=None, **options):
        page = browser.new_page(**options)
        if token:
            page.add_init_script(f"sessionStorage.setItem('token', '{token}')")
        tabs.append(Tab(page, http.base_url))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.close()
    assert [error for tab in tabs for error in tab.errors] == []


@pytest.fixture
def tab(new_tab, http):
    return new_tab(http, TOKENS["--token"])
