"""The web page in real Chromium."""

import csv
import io
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.servers import MissingToolError

# Gives the page's clock once nothing is loading and that has been painted.
SETTLED = """async () => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const deadline = performance.now() + 60_000;
    for (await frame(); !document.querySelector("h1") || document.querySelector("[aria-busy=true]"); await frame()) {
        if (performance.now() > deadline) throw new Error("The page is still loading.");
    }
    await frame();
    return performance.now();
}"""


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        raise MissingToolError("The page's tests need chromium on PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


class Tab:
    """A playwright page that waits for its panels, and keeps what went wrong in it."""

    def __init__(self, page, address):
        self.page, self.address, self.errors = page, str(address).rstrip("/"), []
        page.on("console", lambda message: message.type in ("error", "warning") and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", self._check_request)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def _check_request(self, request):
        if not request.url.startswith((f"{self.address}/v1/", f"{self.address}/static/", f"{self.address}/#")):
            self.errors += [] if request.url == f"{self.address}/" else [f"It asked for {request.url}"]

    def settle(self):
        self.page.evaluate(SETTLED)
        return self

    def open(self, view=""):
        self.page.goto(f"{self.address}/#/{view}")
        return self.settle()

    def reload(self):
        self.page.reload()
        return self.settle()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.click()
        return self.settle()

    def panel(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def titles(self):
        return self.page.locator(".panel:visible > header h2").all_inner_texts()

    def names(self, title):
        return self.panel(title).locator(".name, .documents a").all_inner_texts()

    def csv(self, title):
        with self.page.expect_download() as download:
            self.panel(title).locator(".csv").click()
        return list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig"))))

    def take_errors(self):
        taken, self.errors = self.errors, []
        return taken
