"""What must stay out of a vault, or stay gone from it, by every way in."""

import json
import re

import pytest

from cen_core import InputError

KEY = "sk-" + "q7Xk2Lm9Vb4Nc8Rt" + "1Yw6Zp3Hd5Fg0Js2"
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


def on_disk(home, text):
    return any(text.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


async def held(vault):
    return sorted(each.content for each in (await vault.memories(limit=100)).memories)


def transcript(path, *turns):
    lines = (
        {"type": role, "uuid": f"u{number}", "sessionId": "s", "message": {"role": role, "content": content}}
        for number, (role, content) in enumerate(turns)
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("field", ["speaker", "session", "source", "about", "tags"])
async def test_a_label_is_masked_and_is_under_the_charter(make_engine, home, field):
    vault = make_engine(embedder="off", judge="off", never_store=["salary"]).vault()
    labelled = lambda label: {field: [label] if field == "tags" else label}  # noqa: E731
    stored = await vault.store("The deploy went well", **labelled(KEY))
    assert (await vault.trace(stored.id)).content == "The deploy went well"
    assert (await vault.store("It went up", **labelled("Ann's salary"))).status == "refused"
    await vault.record_turns([{"content": "The build is green", "speaker": KEY}], session=KEY)
    assert (await vault.record_turns([{"content": "It went up"}], session="salary talk")).ids == [None]
    assert (on_disk(home, KEY), on_disk(home, "salary")) == (False, False)


async def test_a_note_is_not_split_within_a_secret(plain_vault, home, tmp_path):
    key = f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n{KEY[3:]}AAAA\n{END}"
    (tmp_path / "ops.md").write_text(f"{key}\n\n**Password**\n\n<private>Odile\n\nleaves</private>\n\nThe roof leaks\n")
    await plain_vault.import_from(tmp_path / "ops.md")
    assert [on_disk(home, text) for text in (KEY[3:], "leaves", "The roof leaks")] == [False, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "Off the record, don't remember this: I am interviewing at Larkspur.",
        "I am interviewing at Larkspur. Please don't remember that!",
        "别记这个：我在面试 Larkspur",
        "我在面试 Larkspur，这个不要记下来",
        "<PRIVATE>I am interviewing at Larkspur",
    ],
)
async def test_what_is_off_the_record_is_not_stored_nor_the_reply_to_it(plain_vault, home, text):
    assert (await plain_vault.record_turns([{"content": text}])).ids == [None]
    assert (await plain_vault.record_turns([{"content": "Good luck at Larkspur!", "speaker": "assistant"}])).ids == [
        None
    ]
    assert (await plain_vault.store(text)).status == "refused"
    await plain_vault.record_turns([{"content": "Oil the gate"}, {"content": "It is oiled", "speaker": "assistant"}])
    assert (await held(plain_vault), on_disk(home, "Larkspur")) == (["It is oiled", "Oil the gate"], False)


@pytest.mark.parametrize(
    "text",
    [
        "I don't remember this error from before.",
        "The minister spoke off the record yesterday.",
        "Don't save this to a file, print it.",
        "别记错了，是周三",
        "日志里不要记录密码",
    ],
)
async def test_words_that_only_sound_like_it_are_kept(plain_vault, text):
    await plain_vault.record_turns([{"content": text}])
    assert await held(plain_vault) == [text]


async def test_a_private_span_is_left_out_with_the_assistants_repeat_and_the_agents_note(plain_vault, home):
    said = "Draft the memo. <private>Odile is being dismissed on Friday.</private>"
    await plain_vault.record_turns([{"content": said}, {"content": "Here is the memo.", "speaker": "assistant"}])
    await plain_vault.record_turns(
        [{"content": "I left out that Odile is dismissed on Friday.", "speaker": "assistant"}]
    )
    assert (await plain_vault.store("Odile will be dismissed on Friday")).status == "refused"
    assert (await held(plain_vault), on_disk(home, "Odile")) == (["Draft the memo.", "Here is the memo."], False)


@pytest.mark.parametrize("request_", ["Actually, don't remember that.", "刚才那句别记"])
async def test_a_request_after_the_fact_erases_the_exchange_before_it_once(make_engine, home, tmp_path, request_):
    turns = [("user", "The roof leaks"), ("user", "I am seeing a lawyer"), ("assistant", "A lawyer can help")]
    for more in ([], [("user", request_), ("assistant", "Forgotten")], [("user", "The gate sticks")], []):
        turns += more
        vault = make_engine(embedder="off", judge="off").vault()  # Each hook is a new process.
        await vault.capture(transcript(tmp_path / "t.jsonl", *turns), session="s")
    assert (await held(vault), on_disk(home, "lawyer")) == (["The gate sticks", "The roof leaks"], False)


async def test_a_subject_is_previewed_and_erased_in_every_field_version_and_state(plain_vault, home, tmp_path):
    vault, kept = plain_vault, ["Danaher makes sensors", "The lift is slow", "The stairs are steep"]
    ids = [(await vault.store(text)).id for text in kept]
    for number in range(20):
        await vault.store(f"DANA's desk is number {number}", about="desk")
    await vault.forget([(await vault.store("我和Dana吵架了")).id])
    labels = {
        "speaker": "Dana",
        "tags": ["dana"],
        "about": "dana/phone",
        "session": "call-with-Dana",
        "source": "Dána.md",
    }
    for field, label in labels.items():
        await vault.store(f"It has a {field}", **{field: label})
    await vault.causal_learn(ids[1], ids[2], relation="annoys Dana")
    (tmp_path / "old.md").write_text("Dana has asthma")
    await vault.import_from(tmp_path / "old.md")
    await vault.undo_import()
    found = (await vault.forget(subject="dana")).found
    assert {field for each in found for field in each.fields} == {"content", *labels}
    assert (len(found), {each.standing for each in found}) == (27, {None, "outdated", "retracted", "undone"})
    assert len((await vault.forget(subject="dana", erase=True)).erased) == 27
    assert await held(vault) == kept
    everything = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).lower()
    assert not re.findall("dana(?!h)|dána|annoys".encode(), everything)
    assert not (await vault.audit()).findings


async def test_the_tool_leaves_a_rule_on_the_subject_and_refuses_one_that_is_everything(plain_vault):
    rule = (await plain_vault.store("Never call Dana", kind="rule")).id
    assert [each.id for each in (await plain_vault.forget(subject="Dana", erase=True)).still_mentioned_in] == [rule]
    assert (await plain_vault.forget(subject="Dana", erase=True, protect=False)).erased == [rule]
    for subject in ("the", "user"):
        with pytest.raises(InputError, match="nearly everything"):
            await plain_vault.forget(subject=subject, erase=True)


async def test_the_report_of_an_erasure_does_not_put_it_back(make_engine, plain_vault, home, tmp_path):
    request, report = "Forget everything about Dana", "I erased 'Dana has asthma'."
    await plain_vault.store("Dana has asthma")
    await plain_vault.forget(subject="Dana", erase=True)
    await plain_vault.record_turns([{"content": request}, {"content": report, "speaker": "assistant"}])
    call = {
        "type": "tool_use",
        "id": "1",
        "name": "mcp__cen__memory_forget",
        "input": {"subject": "Dana", "erase": True},
    }
    path = transcript(tmp_path / "t.jsonl", ("user", request), ("assistant", [call]), ("assistant", report))
    await make_engine(embedder="off", judge="off").vault().capture(path, session="s")
    assert not on_disk(home, "Dana")
    assert (await plain_vault.store("Dana is our new plumber")).status == "stored"


async def test_erasing_a_mended_memory_takes_its_earlier_wordings(plain_vault, home):
    mended = await plain_vault.correct((await plain_vault.store("Kim has asthma")).id, "Kim has eczema")
    await plain_vault.forget([mended.id], erase=True)
    assert not on_disk(home, "Kim has")


async def test_secrets_that_got_in_are_erased_and_their_memories_stand_as_they_did(make_engine, plain_vault, home):
    earlier = make_engine(embedder="off", judge="off", mask_secrets=False).vault()
    old = await earlier.store(f"Staging takes {KEY}", time="2026-01-01")
    new = await earlier.store(f"Staging now takes {KEY}2", time="2026-02-01", replaces=[old.id])
    await earlier.pin(new.id)
    await earlier.forget([(await earlier.store(f"A test key is {KEY}3", time="2026-01-02")).id])
    texts = ("Log in first", f"use {KEY}4", "Then deploy")
    turns = [{"content": text, "time": f"2026-04-01T09:0{minute}"} for minute, text in enumerate(texts)]
    await earlier.record_turns(turns, session="s")
    await earlier.store("The deploy went well", tags=[KEY], time="2026-01-03")
    assert (len(await plain_vault.mask_secrets(dry_run=True)), on_disk(home, KEY)) == (5, True)
    await plain_vault.mask_secrets()
    assert (await plain_vault.mask_secrets(), on_disk(home, KEY)) == ([], False)
    found = await plain_vault.retrieve(until="2026-03-01")
    assert [(each.content, each.pinned) for each in (*found.results, *found.withheld)] == [
        ("Staging now takes [masked API key]", True),
        ("The deploy went well", False),
        ("Staging takes [masked API key]", False),
    ]
    said = (await plain_vault.retrieve(session="s", order="time")).results
    assert [each.content for each in said] == ["Log in first", "use [masked API key]", "Then deploy"]


async def test_an_undo_leaves_what_another_import_holds(plain_vault, tmp_path):
    for name, lines in (
        ("jan.txt", "- Shared fact\n- Only in January"),
        ("feb.txt", "- Shared fact\n- Only in February"),
    ):
        (tmp_path / name).write_text(lines)
        await plain_vault.import_from(tmp_path / name)
    assert await plain_vault.undo_import(tmp_path / "jan.txt") == 1
    assert await held(plain_vault) == ["Only in February", "Shared fact"]
    assert (await plain_vault.undo_import(), await held(plain_vault)) == (2, [])


@pytest.fixture
async def devices(make_engine, tmp_path):
    ours, theirs = (make_engine(home=tmp_path / name, embedder="off", judge="off").vault() for name in "ab")
    await theirs.pair(await ours.pair())
    (tmp_path / "shared").mkdir()

    async def sync():
        for each in (ours, theirs, ours, theirs):
            await each.sync(tmp_path / "shared")

    return ours, theirs, sync


async def test_an_undo_with_no_path_takes_this_devices_last_import(devices, tmp_path):
    ours, theirs, sync = devices
    for vault, name in ((ours, "Ours"), (theirs, "Theirs")):
        (tmp_path / f"{name}.txt").write_text(f"{name} alone")
        await vault.import_from(tmp_path / f"{name}.txt")
    await sync()
    await ours.undo_import()
    assert await held(ours) == ["Theirs alone"]
    with pytest.raises(InputError, match="this device"):
        await ours.undo_import()


async def test_a_text_that_another_device_had_stored_by_itself_stays_erased(devices, tmp_path):
    ours, theirs, sync = devices
    await theirs.store("Dana has asthma")
    await ours.forget([(await ours.store("Dana has asthma")).id], erase=True)
    await sync()
    assert not on_disk(tmp_path, "asthma")
    await theirs.store("Dana has asthma")
    await sync()
    assert await held(ours) == ["Dana has asthma"]


@pytest.mark.parametrize("name", [None, "copy"])
async def test_a_restore_keeps_an_erasure_and_says_what_it_drops(make_engine, home, tmp_path, name):
    engine = make_engine(embedder="off", judge="off")
    vault, backup = engine.vault(), tmp_path / "backup.db"
    await vault.store("Dana lives in Graz", about="home")
    erased = (await vault.store("Dana lives in Linz", about="home")).id
    await vault.backup(backup)
    await vault.forget([erased], erase=True)
    await vault.store("The roof leaks")
    with pytest.raises(InputError, match=r"would drop 1 memories.*The roof leaks"):
        await engine.estate.restore(backup)
    restored = await engine.estate.restore(backup, name, replace=True)
    assert (restored.erased, "The roof leaks" in restored.dropped) == (1, name is None)
    found = await engine.vault(name).retrieve("Dana lives")
    assert (found.results, [each.content for each in found.withheld]) == ([], ["Dana lives in Graz"])
    assert (on_disk(home, "Linz"), (await engine.vault(name).audit()).findings) == (False, [])
