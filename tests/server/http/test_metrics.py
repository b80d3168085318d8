from prometheus_client.parser import text_string_to_metric_families


async def test_the_metrics_count_what_happened_and_hold_nothing_of_a_user(serve):
    site = await serve(token="quillfern")
    async with site.host("quillfern") as host:
        await host.call("memory_safe_store", content="The word is quillfern.", vault="quillfern")
        await host.call("cen_memory_retrieve_v2", query="quillfern", vault="quillfern")
        await host.error("quillfern")
    await site.post("/add", "quillfern", user_id="quillfern", messages=["The word is quillfern."])
    await site.post("/search", "quillfern", user_id="quillfern", query="quillfern")
    await site.get("/quillfern?quillfern", "quillfern")
    await site.post("/search")

    text = (await site.get("/metrics", "quillfern")).text
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert "quillfern" not in text
    for route, status in ("/add", "200"), ("/search", "200"), ("/search", "401"), ("other", "404"):
        assert values["cen_request_seconds_count", route, status] == 1
    for outcome, tool in ("degraded", "cen_memory_retrieve_v2"), ("error", "other"):
        assert values["cen_tool_seconds_count", outcome, tool] == 1
    assert values["cen_layer_seconds_count", "L1_hybrid"] == values["cen_open_vaults",] == 2
    assert values["cen_model_loaded", "embedder"] == 0
