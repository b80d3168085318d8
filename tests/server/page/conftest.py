import shutil

import pytest

from cen_server.page import app
from tests.server.http.conftest import serve  # noqa: F401 - a fixture


@pytest.fixture
async def site(serve):  # noqa: F811
    """The page's server, with the key `k3y` and no models."""
    return await serve(lambda engine, tokens: app.create(engine, tokens, "k3y"))


@pytest.fixture
def api(site):
    async def call(name, **body):
        reply = await site.post(f"/api/{name}", "k3y", **body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    return call


@pytest.fixture
def memories(site):
    return site.engine.vault()


@pytest.fixture
def clash(memories):
    async def clash(*texts):
        """Store the texts a day apart, each in open conflict with all before it, and return their ids."""
        ids = [(await memories.store(text, time=f"2026-03-{day:02}")).id for day, text in enumerate(texts, 1)]
        for number, newer in enumerate(ids):
            for older in ids[:number]:
                await memories.causal_learn(newer, older, relation="contradicts")
        return ids

    return clash


@pytest.fixture
async def page(site):
    """The page in Chromium. Any error in its console, as from the content security policy, fails a test."""
    playwright = pytest.importorskip("playwright.async_api")
    playwright.expect.set_options(timeout=30_000)
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None)
    if program is None:
        pytest.skip("no browser is installed: neither chromium nor google-chrome is on PATH")
    faults = []

    def logged(message):
        if message.type == "error" and "Failed to load resource" not in message.text:  # Some tests ask for that.
            faults.append(message.text)

    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=program)
        page = await browser.new_page(base_url=site.url, locale="en-GB", timezone_id="Pacific/Honolulu")
        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(site.url) or faults.append(request.url))
        yield page
        await browser.close()
    assert not faults
