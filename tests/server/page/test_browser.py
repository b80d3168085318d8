"""The page in Chromium. Any error in its console, as from the content security policy, fails a test."""

import re
import shutil
from pathlib import Path

import pytest

from cen_server.page import app

playwright = pytest.importorskip("playwright.async_api", reason="playwright is not installed: pip install '.[dev]'")
expect = playwright.expect
expect.set_options(timeout=30_000)

MARKUP = "<script>window.ran=1</script><img src=x onerror='window.ran=1'> **bold** [a](javascript:1) {0} $&"


@pytest.fixture
async def page(site):
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None)
    if program is None:
        pytest.skip("no browser is installed: neither chromium nor google-chrome is on PATH")
    faults = []

    def logged(message):
        if message.type == "error" and "status of 4" not in message.text:  # Some tests ask for a refusal.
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


def named(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def tab_to(page, name):
    for _ in range(40):
        await page.keyboard.press("Tab")
        if await page.evaluate("document.activeElement.textContent") == name:
            return await page.keyboard.press("Enter")
    pytest.fail(f"Tab does not reach {name}")


async def test_a_memory_is_found_traced_corrected_pinned_and_erased_by_keyboard_alone(page, memories):
    old = await memories.store("Billing keeps its queue in Redis.", time="2026-02-09")
    cause = await memories.store("A failover dropped invoices.", time="2026-05-18")
    await memories.store("Billing has its queue in Kafka.", time="2026-06-03", replaces=old.id, caused_by=cause.id)
    keys, aside, notice = page.keyboard, page.locator("aside"), page.locator("#notice")
    await page.goto("/#token=k3y")
    await expect(page.locator("#query")).to_be_focused()
    assert "k3y" not in page.url

    await keys.type("billing queue\n")
    first = page.locator(".card").first
    await expect(first).to_contain_text(
        re.compile(f"Kafka.*3 Jun 2026.*replaces {old.id}.*L1 recall[+−]\\d.*L2 spread")
    )
    await expect(page.locator(".card.outdated")).to_contain_text(re.compile("Redis.*replaced by at_"))
    await expect(page.locator(".timings")).to_contain_text(re.compile(r"L4 guard [\d.]+"))
    await keys.press("ArrowDown")
    await keys.press("Enter")
    await expect(aside.locator(".graph .node")).to_contain_text(["Redis", "failover", "Kafka"])
    await expect(aside.locator(".graph text")).to_have_text(["replaces", "causes"])
    await tab_to(page, "A failover dropped invoices.")
    await expect(aside.locator(".whole")).to_contain_text("failover")
    await keys.press("Escape")
    await expect(first.locator(".text")).to_be_focused()

    await keys.press("Enter")
    await expect(aside).to_be_focused()
    await tab_to(page, "Correct")
    await keys.press("ControlOrMeta+a")
    await keys.type("Billing has its queue in PostgreSQL.")
    await tab_to(page, "Save")
    await expect(first).to_contain_text("PostgreSQL")
    await expect(aside.locator(".whole")).to_contain_text("PostgreSQL")
    await tab_to(page, "Forget")
    await expect(notice).to_contain_text("current again")
    await expect(named(page, "Restore")).to_be_focused()
    await keys.press("Enter")
    await expect(named(page, "Forget")).to_be_focused()
    await tab_to(page, "Pin")
    await expect(named(page, "Unpin")).to_be_focused()
    assert "PostgreSQL" in (await memories.context()).self[0].content
    await tab_to(page, "Erase")
    await expect(named(page, "Cancel")).to_be_focused()
    await tab_to(page, "Erase")
    await expect(aside).to_be_hidden()
    await expect(page.locator("main")).not_to_contain_text("PostgreSQL")
    await keys.press("/")
    await expect(page.locator("#query")).to_be_focused()


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", ["pinned", "self", "Pin", "Unpin", "Correct", "Save", "Restore"]),
        ("zh-CN", ["已置顶", "自我", "置顶", "取消置顶", "更正", "保存", "恢复"]),
    ],
)
async def test_a_pin_shows_in_lists_and_stays_through_a_mending_its_undoing_and_a_change(
    page, memories, language, words
):
    pinned, own, pin, unpin, correct, save, restore = words
    await memories.store("I am Aris, and I keep the notes.", kind="self", time="2024-01-01")
    await memories.store("I run half marathons.", time="2025-05-12")
    aside, marked = page.locator("aside"), page.locator(".card", has=page.get_by_text(pinned, exact=True))

    async def reword(text, *, changed):
        await named(page, correct).click()
        await page.locator("dialog textarea").fill(text)
        await page.locator("dialog").get_by_role("checkbox").set_checked(changed)
        await named(page, save).click()
        await expect(aside.locator(".whole")).to_have_text(text)
        await expect(marked.locator(".text")).to_have_text([text])

    await page.goto("/#token=k3y")
    await page.locator("select:has([value=zh-CN])").select_option(language)
    await expect(page.locator(".card", has_text="Aris").get_by_text(own, exact=True)).to_be_visible()
    await named(page, "I run half marathons.").click()
    await named(page, pin).click()
    await expect(marked).to_contain_text(["half"])
    await expect(page.locator(".card")).to_have_count(2)
    await page.locator("#query").fill("marathons")
    await page.keyboard.press("Enter")
    await expect(marked.locator(".shares")).to_be_visible()
    await page.locator("[data-key=Timeline]").click()
    await marked.locator(".text").click()

    await reword("I run full marathons.", changed=False)
    await expect(marked).to_contain_text("2025")
    await page.locator(".card.outdated .text").click()
    await named(page, restore).click()
    await expect(marked).to_contain_text(["half"])
    await expect(page.locator("main")).not_to_contain_text("full")

    await reword("I swim these days.", changed=True)
    await expect(marked).not_to_contain_text("2025")
    await expect(page.locator(".card.outdated")).to_contain_text(["half"])
    await named(page, unpin).click()
    await expect(marked).to_have_count(0)
    await expect(named(page, pin)).to_be_visible()


async def test_markup_shows_as_text_in_every_view_in_both_languages_and_themes(page, site):
    vault = site.engine.vault(MARKUP)
    labels = {"speaker": MARKUP, "tags": [MARKUP], "source": MARKUP, "session": MARKUP}
    ids = [(await vault.store(f"{MARKUP} {word}", **labels)).id for word in ("heron", "crane")]
    await vault.causal_learn(*ids, relation="contradicts")
    await page.emulate_media(color_scheme="dark")
    await page.goto("/#token=k3y")
    await expect(page.locator("main")).to_contain_text("This vault is empty")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    await page.get_by_title("Theme").select_option("light")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    await page.get_by_title("Vault").select_option(MARKUP)
    await page.get_by_title("Language").select_option("zh-CN")
    await page.locator("#query").fill(MARKUP)
    await page.keyboard.press("Enter")
    await expect(page.locator(".shares").first).to_be_visible()
    for view in "Search", "Timeline", "Conflicts":
        await page.locator(f"[data-key={view}]").click()
        await page.locator(f"[data-id={ids[0]}]").click()
        for place in f"[data-id={ids[0]}]", ".whole", ".node[aria-current]":
            await expect(page.locator(place)).to_have_text(f"{MARKUP} heron")
        assert await page.locator("body :is(script, a, strong, img:not(h1 img))").count() == 0
        await expect(page.locator("aside .reasons")).to_have_text(f"只有一个来源与 {ids[1]} 冲突，尚未处理")
    assert await page.evaluate("window.ran") is None
    await page.reload()
    await expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    await expect(page.locator("nav")).to_have_text("搜索时间线冲突状态")


async def test_conflicts_are_settled_singly_and_in_bulk_and_long_lists_have_pages(page, memories, clash):
    await clash("The kiln is blue.", "We painted it red.")
    await clash(*(f"{name} leads." for name in ["Ana", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]))
    await page.goto("/#token=k3y")
    count = page.locator(".count")
    await page.locator("[data-key=Conflicts]").click()
    await expect(page.locator(".pair")).to_have_count(25)
    await named(page, "Next").click()
    await page.locator(".pair", has_text="kiln").get_by_text("Keep the older").click()
    await expect(count).to_have_text("28")
    assert [each.content for each in (await memories.retrieve("painted")).results] == ["The kiln is blue."]

    for box in await page.get_by_label("Select", exact=True).all():
        await box.check()
    await page.locator("[data-key=bulk-both]").click()
    await named(page, "Settle").click()
    await expect(count).to_have_text("25")
    await page.get_by_label("Select all 25").check()
    await page.locator("[data-key=bulk-newer]").click()
    await named(page, "Settle").click()
    await expect(page.locator("main")).to_have_text("No open conflicts.")

    await named(page, "Timeline").click()
    await expect(page.locator("main h2").first).to_have_text("8 Mar 2026")
    await page.locator(".bars span").first.click()
    await expect(page.locator("main h2")).to_have_text(["1 Mar 2026"])
    await expect(page.get_by_label("Up to")).to_have_value("2026-03-01")
    await named(page, "Status").click()
    await expect(page.locator("table")).to_contain_text("L1 recall")


async def test_without_a_valid_token_it_asks_for_one_and_a_reader_gets_no_buttons(page, site):
    await site.engine.vault("notes").store("The kiln fires on Mondays.")
    reader = await site.token(vaults=("notes",))
    await page.goto("/#token=stale")
    await expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
    await page.keyboard.type(f"{reader}\n")
    await named(page, "The kiln fires on Mondays.").click()
    await expect(page.locator("aside button")).to_have_text(["×"])
    await site.tokens.revoke("agent")
    await named(page, "Timeline").click()
    await expect(page.get_by_label("Token")).to_be_visible()
    await expect(page.locator("body")).not_to_contain_text("kiln")


def test_every_phrase_of_the_page_has_its_chinese():
    scripts = {path.name: path.read_text("utf-8") for path in Path(app.__file__).parent.glob("static/*.js")}
    words, code = scripts.pop("words.js"), "".join(scripts.values())
    shown = set(re.findall(r'\bt\(\s*"([^"]+)"', code)) | set(re.findall(r'"([A-Z][a-z]+[ .][^"]*)"', code))
    assert len(shown) > 50
    assert not {each for each in shown if f'"{each}":' not in words and f" {each}:" not in words}
