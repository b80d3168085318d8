"""What a person does in the page, in Chromium."""

import re
import time
from pathlib import Path

import pytest

from cen_core.domain.settings import Role
from cen_server.page import app

expect = pytest.importorskip("playwright.async_api", reason="playwright is not installed: pip install '.[dev]'").expect

MARKUP = "<script>window.ran=1</script><img src=x onerror='window.ran=1'> **bold** [a](javascript:1) {0} $&"


def named(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def enter(page, view="Now"):
    await page.goto("/#token=k3y")
    await page.locator(f"[data-key={view}]").click()


async def search(page, query):
    await page.locator("#query").fill(query)
    await page.keyboard.press("Enter")


async def tab_to(page, name):
    for _ in range(40):
        await page.keyboard.press("Tab")
        if await page.evaluate("document.activeElement.textContent") == name:
            return await page.keyboard.press("Enter")
    pytest.fail(f"Tab does not reach {name}")


async def test_a_long_profile_is_folded_above_the_rules(page, memories):
    for number in range(8):
        await memories.store(f"Shelf {number} holds the {'abcdefgh'[number] * 4} files.")
    await enter(page)
    await expect(page.locator("[data-part=profile] .text")).to_have_count(6)
    await named(page, "and 2 more").click()
    await expect(page.locator("[data-part=profile] .text")).to_have_count(8)


async def test_it_opens_on_now_where_lines_are_added_mended_closed_and_forgotten(page, memories):
    await page.goto("/#token=k3y")
    await expect(page.locator(".steps li")).to_have_count(3)
    for kind, text in {"fact": "I live in Grz.", "rule": "Use metric units.", "task": "Oil the gate."}.items():
        await named(page, "Add a line").click()
        await page.locator("dialog textarea").fill(text)
        await page.locator("dialog select").select_option(kind)
        await named(page, "Save").click()
        await expect(page.locator("#notice")).to_contain_text(text)
    profile, rules, tasks = (page.locator(f"[data-part={part}]") for part in ("profile", "rules", "tasks"))
    await named(profile, "Correct").click()
    await page.locator("dialog textarea").fill("I live in Graz.")
    await named(page, "Save").click()
    await expect(profile.locator(".text")).to_have_text(["I live in Graz."])
    await named(tasks, "Done").click()
    await expect(tasks).to_have_count(0)
    await named(rules, "Forget").click()
    await expect(rules).to_have_count(0)
    await named(page, "Undo").click()
    await named(rules, "Use metric units.").click()
    await expect(page.locator("aside .whole")).to_have_text("Use metric units.")

    await memories.store("The lift is slow.", tags=["graz"])
    await named(page, "Forget a subject").click()
    await page.keyboard.type("Graz\n")
    await expect(page.locator(".preview q")).to_have_text(["I live in Graz.", "The lift is slow."])
    await named(page, "Erase all").click()
    await expect(page.locator("#notice")).to_contain_text("Memories erased: 2")
    await expect(page.locator("main")).not_to_contain_text("Graz")


async def test_a_memory_is_found_traced_corrected_pinned_and_erased_by_keyboard_alone(page, memories):
    old = await memories.store("Billing keeps its queue in Redis.", time="2026-02-09")
    cause = await memories.store("A failover dropped invoices.", time="2026-05-18")
    await memories.store("Billing has its queue in Kafka.", time="2026-06-03", replaces=old.id, caused_by=cause.id)
    keys, aside, notice = page.keyboard, page.locator("aside"), page.locator("#notice")
    await page.goto("/#token=k3y")
    await expect(page.locator(".lines")).to_be_visible()
    await keys.press("/")
    await keys.type("billing queue\n")
    first = page.locator(".card").first
    await expect(first).to_contain_text(
        re.compile("Kafka.*3 Jun 2026.*your words “Billing” “queue”.*replaces “Billing k")
    )
    await expect(page.locator(".history li")).to_contain_text(["9 Feb 2026Billing keeps", "3 Jun 2026Billing has"])
    await expect(page.locator("main")).not_to_contain_text(re.compile(r"at_|L\d"))
    assert not re.search("k3y|billing", page.url)
    await keys.press("ArrowDown")
    await keys.press("Enter")
    await expect(aside.locator(".graph .node")).to_contain_text(["Redis", "failover", "Kafka"])
    await tab_to(page, "A failover dropped invoices.")
    await expect(aside.locator(".whole")).to_contain_text("failover")
    await keys.press("Escape")
    await expect(first.locator(".text")).to_be_focused()

    await keys.press("Enter")
    await expect(aside).to_be_focused()
    await tab_to(page, "Correct")
    await expect(page.locator("dialog textarea")).to_be_focused()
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
    await expect(page.locator(".going q")).to_contain_text(["PostgreSQL", "Kafka"])
    await tab_to(page, "Erase")
    await expect(aside).to_be_hidden()
    await expect(page.locator("main")).not_to_contain_text(re.compile("PostgreSQL|Kafka"))


async def test_an_erasure_names_the_earlier_wordings_and_offers_the_other_versions(page, memories):
    await memories.store("Kim lives in Graz.", about="home", time="2025-01-01")
    await memories.correct((await memories.store("Kim lives in Lnz.", about="home")).id, "Kim lives in Linz.")
    await enter(page)
    await named(page, "Kim lives in Linz.").click()
    await named(page, "Erase").click()
    await expect(page.locator(".going q")).to_have_text(["Kim lives in Linz.", "Kim lives in Lnz."])
    await page.get_by_label("Graz").check()
    await named(page.locator("dialog"), "Erase").click()
    await expect(page.locator(".steps")).to_be_visible()


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", ["pinned", "Pin", "Unpin", "Correct", "Save", "Restore"]),
        ("zh-CN", ["已置顶", "置顶", "取消置顶", "更正", "保存", "恢复"]),
    ],
)
async def test_a_pin_stays_through_a_mending_its_undoing_and_a_change(page, memories, language, words):
    pinned, pin, unpin, correct, save, restore = words
    await memories.store("I run half marathons.", time="2025-05-12")
    aside, marked = page.locator("aside"), page.locator(".turns > li", has=page.get_by_text(pinned, exact=True))

    async def reword(text, *, changed):
        await named(aside, correct).click()
        await page.locator("dialog textarea").fill(text)
        await page.locator("dialog").get_by_role("checkbox").set_checked(changed)
        await named(page, save).click()
        await expect(aside.locator(".whole")).to_have_text(text)
        await expect(marked.locator(".text")).to_have_text([text])

    await enter(page, "Timeline")
    await page.locator("select:has([value=zh-CN])").select_option(language)
    await named(page, "I run half marathons.").click()
    await named(aside, pin).click()
    await expect(marked).to_contain_text(["half"])
    await reword("I run full marathons.", changed=False)
    await expect(page.locator(".chat h2")).to_contain_text(["2025"])
    await page.locator("main .outdated .text").click()
    await named(aside, restore).click()
    await expect(marked).to_contain_text(["half"])
    await expect(page.locator("main")).not_to_contain_text("full")
    await reword("I swim these days.", changed=True)
    await expect(page.locator(".chat")).to_contain_text(["swim", "half"])
    await named(aside, unpin).click()
    await expect(marked).to_have_count(0)


async def test_markup_shows_as_text_in_every_view_in_both_languages_and_themes(page, site):
    vault = site.engine.vault(MARKUP)
    labels = {"speaker": MARKUP, "tags": [MARKUP], "source": MARKUP, "session": MARKUP}
    ids = [(await vault.store(f"{MARKUP} {word}", **labels)).id for word in ("heron", "crane")]
    await vault.causal_learn(*ids, relation="contradicts")
    await page.emulate_media(color_scheme="dark")
    await enter(page)
    await expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    await page.get_by_title("Theme").select_option("light")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    await page.get_by_title("Vault").select_option(MARKUP)
    await page.get_by_title("Language").select_option("zh-CN")
    for view in "Now", "Search", "Timeline", "Conflicts":
        await page.locator(f"[data-key={view}]").click()
        if view == "Search":
            await search(page, MARKUP)
        await page.locator(f"[data-id={ids[0]}]").click()
        for place in f"[data-id={ids[0]}]", ".whole", ".node[aria-current]":
            await expect(page.locator(place)).to_have_text(f"{MARKUP} heron")
        assert await page.locator("body :is(script, a, strong, img:not(h1 img))").count() == 0
        await expect(page.locator("aside .reasons")).to_contain_text("只说过一次与“<script>")
    assert await page.evaluate("window.ran") is None


async def test_each_chat_reads_whole_and_a_bar_goes_to_its_own_time(page, memories):
    async def chat(session, start, *texts):
        turns = [{"content": text, "time": f"{start}:{n // 60:02}:{n % 60:02}"} for n, text in enumerate(texts)]
        await memories.record_turns(turns, session=session)

    await chat("garden", "2026-03-01T09", "Water the beans.", "They are watered.")
    await chat("kiln", "2026-03-01T17", *(f"Shelf {number} is loaded." for number in range(70)))
    await chat("later", "2026-03-02T08", "Water the beans.")
    await enter(page, "Timeline")
    chats = page.locator(".chat")
    await expect(chats.locator("h2")).to_have_text(
        ["later2 Mar 2026, 08:00", "kiln1 Mar 2026, 17:00 – 17:01", "garden1 Mar 2026, 09:00"]
    )
    await named(page, "Read on").click()
    await expect(chats.nth(1).locator(".text")).to_have_text([f"Shelf {number} is loaded." for number in range(70)])
    await page.locator(".bars span").first.click()
    await expect(chats.locator("li")).to_have_text(["09:00YouWater the beans.", "09:00YouThey are watered."])


async def test_a_double_click_is_one_act_on_what_was_seen_and_can_be_undone(page, memories, clash):
    await clash("The kiln is blue.", "We painted it red.")
    _, seen = await clash("Ana leads.", "Bo leads.")
    await enter(page, "Conflicts")
    await named(page, "Keep this one").first.dblclick(delay=400)
    await expect(page.locator("#notice")).to_contain_text("Kept “Bo leads.”")
    assert (await memories.conflicts()).total == 1
    await named(page, "Undo").click()
    await expect(page.locator(".pair")).to_have_count(2)
    await named(page, "Bo leads.").click()
    await named(page, "Pin").dblclick(delay=400)
    await expect(named(page, "Unpin")).to_be_visible()
    await memories.store("Cy leads.", replaces=seen)
    await named(page, "Forget").click()
    await expect(page.locator("#notice")).to_contain_text("It has changed since you opened it")
    await expect(page.locator("aside .reasons")).to_contain_text("replaced by “Cy leads.”")


async def test_bulk_settling_keeps_its_ticks_and_leaves_out_pins_and_what_is_undated(page, memories, clash, tmp_path):
    long = "The lease says much the same as every lease. " * 20
    await memories.pin((await clash(f"{long}The rent is 900.", f"{long}The rent is 980."))[0])
    (tmp_path / "a.txt").write_text("The kiln is blue.")
    await memories.import_from(tmp_path / "a.txt")
    await memories.causal_learn(
        (await memories.retrieve("kiln")).results[0].id, "We painted it red.", relation="contradicts"
    )
    await clash(*(f"{name} leads." for name in ["Ana", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]))
    await enter(page, "Conflicts")
    await page.get_by_label("Select", exact=True).first.check()
    await named(page, "Next").click()
    await expect(page.locator(".pair", has_text="kiln")).not_to_contain_text("Newer")
    await expect(page.locator(".pair", has_text="rent").locator("mark")).to_have_text(["980", "900"])
    await page.locator(".pair", has_text="rent").get_by_label("Select").check()
    await expect(page.locator("main")).to_contain_text("Ticked: 2")
    await page.locator("[data-key=bulk-newer]").click()
    await named(page, "Settle").click()
    await expect(page.locator("#notice")).to_contain_text("Settled: 1. Left open: 1.")
    await page.get_by_label("Select all").check()
    await page.locator("[data-key=bulk-newer]").click()
    await named(page, "Settle").click()
    await expect(page.locator(".pair")).to_contain_text(["kiln", "rent"])
    await expect(page.locator(".count")).to_have_text("2")


async def test_status_says_by_itself_whether_work_is_done_under_way_or_broken(page, site, memories, tmp_path):
    await enter(page, "Status")
    state, engine = page.locator("section.state"), site.engine
    await expect(state).to_contain_text("All done")
    await memories.store("The kiln is blue.")
    await expect(state).to_contain_text("WorkingNew memories")
    await expect(state).to_contain_text("All done")
    for judge, told in ((str(tmp_path / "gone"), "Its folder is not there"), ("some/judge", "HF_ENDPOINT")):
        engine.settings = engine.models._settings = engine.settings.model_copy(update={"judge": judge})
        engine.models.loading_since[Role.JUDGE] = time.monotonic() - 1000
        await expect(state).to_contain_text(re.compile(f"Something is broken.*{told}"))


async def test_the_place_outlasts_a_reload_back_a_narrow_window_and_a_lost_server(page, site):
    await site.engine.vault("notes").store("The kiln fires on Mondays.")
    await page.set_viewport_size({"width": 390, "height": 800})
    await enter(page, "Search")
    await page.get_by_title("Vault").select_option("notes")
    await search(page, "kiln")
    await named(page, "The kiln fires on Mondays.").click()
    await page.reload()
    await expect(page.locator("aside .whole")).to_be_visible()
    await named(page, "Timeline").click()
    await expect(page.locator(".chat")).to_be_visible()
    for _ in range(2):
        await page.go_back()
    await expect(page.locator("#query")).to_have_value("kiln")
    await expect(page.locator(".card")).to_be_visible()
    await page.route("**/api/*", lambda route: route.abort())
    await named(page, "Now").click()
    await expect(page.locator("#notice")).to_contain_text("does not answer")
    await page.unroute("**/api/*")
    await expect(page.locator("#notice")).to_be_empty()
    await expect(page.locator(".lines")).to_contain_text("kiln")


async def test_a_search_takes_an_id_a_tag_or_forgotten_words_and_shows_the_passage(page, memories):
    long = await memories.store("Nothing happened that day. " * 100 + "The kiln cracked.", tags=["pottery"])
    await memories.forget([(await memories.store("The shed is locked.")).id])
    await enter(page, "Search")
    for query, shown in (
        ("kiln", "The kiln cracked"),
        (long.id, "Nothing"),
        ("shed", "forgotten"),
        ("#pottery", "Nothing"),
    ):
        await search(page, query)
        await expect(page.locator(".card")).to_contain_text([shown])


async def test_it_says_what_a_token_may_do_and_hides_all_once_that_is_revoked(page, site):
    await site.engine.vault("notes").store("The kiln fires on Mondays.")
    reader, for_none = await site.token(vaults=("notes",)), await site.token("idle", prefixes=("none/",))
    await page.goto("/#token=stale")
    for token, told in ((for_none, "not valid"), (reader, "reaches no vault")):
        await expect(page.get_by_role("alert")).to_contain_text(told)
        await page.keyboard.type(f"{token}\n")
    await named(page, "The kiln fires on Mondays.").click()
    await expect(page.locator("header")).to_contain_text("Read only")
    await expect(page.locator(":is(main, aside) button")).to_have_text(["The kiln fires on Mondays.", "×"])
    await site.tokens.revoke("agent")
    await named(page, "Timeline").click()
    await expect(page.get_by_label("Token")).to_be_visible()
    await expect(page.locator("body")).not_to_contain_text("kiln")
    await page.keyboard.type("k3y\n")
    await expect(page.locator("nav")).to_be_visible()
    await named(page, "Sign out").click()
    await page.reload()
    await expect(page.get_by_label("Token")).to_be_visible()


def test_every_phrase_of_the_page_has_its_chinese():
    scripts = {path.name: path.read_text("utf-8") for path in Path(app.__file__).parent.glob("static/*.js")}
    words, code = scripts.pop("words.js"), "".join(scripts.values())
    shown = set(re.findall(r'\bt\(\s*"([^"]+)"', code)) | set(re.findall(r'"([A-Z][a-z]+[ .][^"]*)"', code))
    assert len(shown) > 50
    assert not {each for each in shown if f'"{each}":' not in words and f" {each}:" not in words}
