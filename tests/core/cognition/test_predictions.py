LEARN, CONTEXT, STATS = "causal_learn", "cen_memory_context", "cen_memory_pipeline_stats"


async def test_a_prediction_comes_up_when_due_until_it_is_settled(connect, plain, store):
    async with connect(plain) as host:
        (due,) = await store(host, "The audit ends in March", kind="prediction", confidence=0.1, expires="2020-03-31")
        await store(host, "The bridge opens", kind="prediction", expires="2999-01-01")
        (shown,) = (await host.call(CONTEXT, query="lunch"))["predictions"]
        assert (shown["id"], shown["probability"], shown["due"][:10]) == (due, 0.1, "2020-03-31")
        assert (await host.call(STATS))["predictions"] == {"open": 2, "due": 1, "settled": 0}
        learned = await host.call(LEARN, cause=due, effect="The audit ran until May", relation="refutes")
        assert learned["effect"] == due
        assert "predictions" not in await host.call(CONTEXT, query="lunch")
        await host.call("memory_forget", ids=learned["cause"])
        assert (await host.call(STATS))["predictions"]["due"] == 1


async def test_settled_predictions_give_a_brier_score_and_a_calibration_table(connect, plain, store):
    async with connect(plain) as host:
        for number, (chance, relation) in enumerate(
            [(0.9, "confirms"), (1, "refutes"), (0.6, "confirms"), (0, "refutes")]
        ):
            (prediction,) = await store(host, f"Team {number} wins", kind="prediction", confidence=chance)
            await host.call(LEARN, cause=f"Match {number} is over", effect=prediction, relation=relation)
        scored = (await host.call(STATS))["predictions"]
    assert scored["brier"] == round((0.1**2 + 1 + 0.4**2 + 0) / 4, 4)
    assert [tuple(row.values()) for row in scored["calibration"]] == [
        (0.0, 0.2, 1, 0.0, 0.0),
        (0.6, 0.8, 1, 0.6, 1.0),
        (0.8, 1.0, 2, 0.95, 0.5),
    ]


async def test_the_last_word_settles_and_hindsight_does_not_count(connect, plain, store):
    async with connect(plain) as host:
        (prediction,) = await store(host, "It snows at Easter", kind="prediction", confidence=0.2)
        await host.call(LEARN, cause="Easter was dry", effect=prediction, relation="refutes")
        await host.call(LEARN, cause="Snow fell on Easter Monday", effect=prediction, relation="confirms")
        await store(host, "It snows at Easter", kind="prediction", confidence=1)
        assert (await host.call(STATS))["predictions"]["brier"] == 0.64
