import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE_FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def open_page():
    """Opens an HTML file in Chromium. The test fails if the page logs a message or requests another URL."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    messages = []
    requested_urls = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS).new_page()
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(error.message))
        page.on("request", lambda request: requested_urls.append(request.url))

        def open_file(path):
            page.goto(path.as_uri())
            return page

        yield open_file
        assert [url for url in requested_urls if not url.startswith("data:")] == [page.url]
    assert messages == []
