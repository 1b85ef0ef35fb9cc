"""These change the shared stream, so they come last."""

from playwright.sync_api import expect

from tests.page.story import ECLIPSE, TOKENS, topic_of
from tests.support.receiver import receiving


def test_an_alert_arrives_with_its_chart_and_examples(tab, http):
    assert "eclipse" not in tab.open("alerts?kind=words").locator("main").inner_text()
    tab.route("**/v1/status", lambda route: None)  # so that only the stream of alerts can bring the news
    http.add(ECLIPSE)
    expect(tab.panel("Alert").locator("h3")).to_contain_text("eclipse")
    expect(tab.panel("Examples")).to_contain_text("totality")
    expect(tab.panel("Alert").locator("a.flag")).to_have_count(1)
    tab.panel("Newest first").locator("a").last.click()
    assert "alert=" in tab.settle().url
    assert {"takata", "airbag", "recall", "inflator"} & {row["word"] for row in tab.csv("Alert")}
    tab.unroute_all(behavior="ignoreErrors")


def test_a_subscription_is_tested_made_delivered_and_deleted(tab, http):
    tab.open("subscriptions").get_by_label("Drift").check()
    tab.get_by_label("Least strength").fill("100000")
    expect(tab.press("Test on past alerts").panel("Test on past alerts")).to_contain_text("0 alerts so far")
    tab.get_by_label("Least strength").fill("0")
    tab.get_by_label("Burst of words").check()
    expect(tab.press("Subscribe").get_by_role("alert")).to_contain_text("needs either")
    assert all("400" in error for error in tab.take_errors())
    with receiving() as receiver:
        tab.get_by_label("URL, or Kafka topic").fill(receiver.url)
        tab.get_by_label("Send past alerts too").check()
        expect(tab.press("Subscribe").locator(".success")).to_contain_text("whsec_")
        expect(tab.panel("Deliveries")).to_contain_text("delivered")
        assert "takata" in receiver.alerts()[0]["words"]
        tab.press("Delete").press("Delete it")
    assert http.json("/v1/subscriptions")["subscriptions"] == []


def test_a_token_is_asked_for_and_decides_what_is_offered(new_tab, http):
    tab = new_tab(http).open(f"topic/{topic_of(http, 'chess')['id']}")

    def enter(token):
        tab.get_by_label("Token").fill(token)
        with tab.expect_event("load"):
            tab.keyboard.press("Enter")
        return tab.settle()

    expect(enter("wrong").get_by_role("alert")).to_have_text("That token was refused.")
    assert enter(TOKENS["--read-token"]).locator(".heading button").all_inner_texts() == ["Pin to compare"]
    assert tab.open("ingest").locator("[type=file]").count() == 0
    assert tab.open("subscriptions").locator("form button").all_inner_texts() == ["Test on past alerts"]
    tab.press("Read-only", "link")
    assert enter(TOKENS["--write-token"]).open("ingest").locator("[type=file]").count() == 1
    assert all("401" in error for error in tab.take_errors())


def test_a_topic_is_marked_as_spam_and_merged(tab, http):
    baking, sailing = topic_of(http, "baking"), topic_of(http, "sailing")
    tab.open(f"topic/{baking['id']}").press("Mark as spam").press("Mark it")
    expect(tab.open().locator(".bubble.spam")).to_have_attribute("data-topic", str(baking["id"]))
    tab.open(f"topic/{baking['id']}").press("Not spam").press("Remove the mark").press("Merge…")
    tab.get_by_label("Into").select_option(str(sailing["id"]))
    assert tab.press("Merge for good").url.endswith(f"topic/{sailing['id']}")
    expect(tab.panel("Lineage")).to_contain_text("was merged into this topic")
    assert tab.open().locator(f"[data-topic='{baking['id']}']").count() == 0
