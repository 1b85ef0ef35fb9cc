from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.page.story import HOSTILE, HOSTILE_ID, STORY, TOKENS, topic_of
from tests.support.forum import SUBJECTS


def test_a_topic_shows_its_words_share_documents_entities_and_sources(tab, http):
    brakes = topic_of(http, "brakes")
    tab.open(f"topic/{brakes['id']}?interval=1d")
    assert {"Words over time", "Nearest topics", "Lineage"} < set(tab.titles())
    assert tab.names("Sources")[0] == "brakes"
    assert set(tab.names("Top documents")) <= set(SUBJECTS["brakes"].split())

    tab.get_by_role("slider").press("End")
    distinctive = http.json(f"/v1/topics/{brakes['id']}/words", relevance=0, limit=20)["words"]
    assert tab.settle().names("Words") == [each["word"] for each in distinctive]
    assert "relevance=0.0" in tab.url

    buckets = http.json("/v1/trends", topic=brakes["id"], interval="1d")["buckets"]
    assert [float(row["share"]) for row in tab.csv("Share over time")] == [each["share"] for each in buckets]
    chart = tab.panel("Share over time").locator(".chart")
    chart.press("Home")
    chart.press("ArrowRight")
    assert chart.locator(".readout b").inner_text() == f"{buckets[1]['share']:.0%}"
    tab.press("Documents")
    chart.press("Home")
    chart.press("ArrowRight")
    assert float(chart.locator(".readout b").inner_text()) == pytest.approx(buckets[1]["count"], rel=0.01)

    tab.get_by_label("From", exact=True).fill(buckets[3]["start"][:10])
    tab.get_by_label("To", exact=True).fill(buckets[5]["start"][:10])
    assert [row["start"] for row in tab.settle().csv("Share over time")] == [each["start"] for each in buckets[3:6]]
    tab.get_by_role("textbox", name="Words").fill("rotor, yeast")
    assert {row["word"] for row in tab.press("Chart").csv("Words over time")} == {"rotor", "yeast"}

    tab.press("<b>F-150</b>", "link")
    assert tab.locator("h1").inner_text() == "<b>F-150</b>"
    assert tab.names("Topics that mention it")[0] == brakes["label"]
    assert sum(float(row["count"]) for row in tab.csv("Mentions over time")) == sum("F150" in p["text"] for p in STORY)


def test_pinned_topics_are_compared_and_rank_documents(tab, http):
    expect(tab.open("compare").locator("h1")).to_have_text("No topics are pinned")
    ids = [topic_of(http, subject)["id"] for subject in ("chess", "baking")]
    for id in ids:
        tab.open(f"?topic={id}").press("Pin to compare")
    assert tab.open("compare").url.endswith(f"compare?topic={ids[0]}&topic={ids[1]}")
    assert tab.panel("Share over time").locator(".line:not(.faint)").count() == 2
    ranked = http.json("/v1/ranking", topic=ids, limit=10)["documents"]
    assert [row["id"] for row in tab.csv("Documents ranked by these topics")] == [each["id"] for each in ranked]
    assert len(tab.press("More documents").names("Documents ranked by these topics")) == 50
    assert tab.press(f"Unpin {topic_of(http, 'chess')['label']}").url.count("topic=") == 1


def test_the_corpus_has_its_size_and_its_movers(tab, http):
    tab.open("corpus")
    assert sum(int(row["documents"]) for row in tab.csv("Documents over time")) == http.json("/v1/status")["documents"]
    assert tab.names("Rising topics")[0] == topic_of(http, "chess")["label"]
    assert topic_of(http, "baking")["label"] in tab.names("Falling topics")
    assert {"Tokens over time", "Entities", "Unusual documents"} < set(tab.titles())


def test_a_document_leads_to_those_like_it_and_to_its_thread(tab):
    post = STORY[70]
    tab.open(f"document/{quote(post['id'], safe='')}")
    assert set(tab.locator("mark").all_inner_texts()) & set(SUBJECTS[post["source"]].split())
    expect(tab.panel("Thread").locator("[aria-current]")).to_have_count(1)
    similar = tab.panel("Similar documents").locator("a")
    expect(similar).to_have_count(10)
    tab.press("By topics")
    similar.first.click()
    assert quote(post["id"], safe="") not in tab.settle().url
    assert post["source"] in tab.locator(".heading .facts").inner_text()
    tab.go_back()
    tab.get_by_role("link", name="The whole thread").click()
    in_thread = [each["id"] for each in STORY if each["thread"] == post["thread"]]
    assert [row["id"] for row in tab.settle().csv("Posts")] == in_thread


def test_a_pasted_text_is_tagged(tab, http):
    tab.open("tag").keyboard.insert_text("Knead the dough, and heat the oven")
    tab.keyboard.press("Control+Enter")
    assert tab.settle().names("Tags")[0] == topic_of(http, "baking")["label"]
    assert "dough" in tab.reload().csv("Tags")[0]["words"]
    tab.get_by_role("textbox").fill("xylophone")
    expect(tab.press("Tag it").panel("Tags")).to_contain_text("knows none")


def test_what_users_wrote_stays_text_in_the_page_and_in_a_spreadsheet(tab, http):
    sailing = topic_of(http, "sailing")["id"]
    tab.open(f"topic/{sailing}").press("Rename")
    tab.get_by_label("Label").fill(HOSTILE)
    tab.press("Save")
    id = quote(HOSTILE_ID, safe="")
    for view in ["", f"topic/{sailing}", f"compare?topic={sailing}", f"thread/{id}", f"document/{id}"]:
        assert HOSTILE in tab.open(view).locator("main").inner_text()
        assert tab.locator("main :is(img, script, i, b:not(.readout b)), [href^='javascript']").count() == 0
    assert tab.title() == f"{HOSTILE} · topicstream"
    assert tab.csv("Metadata") == [{"field": f"'{HOSTILE}", "value": f"'{HOSTILE}"}]
    assert "TrustedHTML" in tab.evaluate("try { document.body.innerHTML = '<b>' } catch (error) { error.message }")
    assert all("TrustedHTML" in error for error in tab.take_errors())

    tab.open(f"topic/{sailing}").press("Rename")
    tab.get_by_label("Label").fill("")
    assert tab.press("Save").locator("h1").inner_text() == topic_of(http, "sailing")["label"] != HOSTILE


def test_every_view_fits_a_phone_in_the_dark_and_offers_csv(new_tab, http):
    tab = new_tab(http, TOKENS["--token"], viewport={"width": 360, "height": 740}, color_scheme="dark")
    id, chess = quote(HOSTILE_ID, safe=""), topic_of(http, "chess")["id"]
    views = ["", f"topic/{chess}", f"compare?topic={chess}", "corpus", "entity/ford", f"document/{id}", f"thread/{id}"]
    for view in [*views, "alerts", "subscriptions", "tag?text=rook", "ingest"]:
        assert tab.open(view).evaluate("document.documentElement.scrollWidth") <= 360, view
        assert tab.locator(".csv:visible").count(), view
        assert not tab.locator(".problem").count(), view

    def brightness():
        return tab.evaluate("+getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)")

    assert brightness() < 50
    tab.press("Switch between light and dark").reload()
    assert brightness() > 200


def test_a_wrong_address_says_so(tab):
    expect(tab.open("constructor").locator("h1")).to_have_text("No such view")
    expect(tab.open("document/100%").locator("main")).to_contain_text("100%")
    assert all("404" in error for error in tab.take_errors())
