from prometheus_client.parser import text_string_to_metric_families

from tests.support.forum import posts


def scrape(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {
        (sample.name.removeprefix("topicstream_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_follow_the_stream(http):
    before = scrape(http)
    for _ in range(2):
        http.add([*posts(10, first=5000), {"id": "odd", "text": "xylophone zeppelin"}])
        status = http.settle()
    after = scrape(http)
    grown = {name: value - before[name] for name, value in after.items()}
    assert (after["documents",], after["lag_records",]) == (status["documents"], 0)
    assert (grown["tagged_total",], grown["records_total", "duplicates"]) == (11, 11)
    assert grown["words_total", "content"] - grown["words_total", "known"] == 2
    assert grown["commit_seconds_count",] == grown["commit_seconds_bucket", "+Inf"] == 2
    assert grown["commit_seconds_sum",] > 0
    assert grown["misfit_count",] >= 10
    assert 0 <= after["model_age_seconds",] < 600
    assert http.json("/v1/sinks") == {"sinks": []}
