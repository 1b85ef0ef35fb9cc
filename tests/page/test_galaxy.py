import math
import random
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.page.story import TOKENS, topic_of
from tests.support.forum import SUBJECTS

SHAPES = """() => [...document.querySelectorAll(".bubble")].map((bubble) => {
    const { e: x, f: y } = bubble.transform.baseVal[0].matrix;
    const [text, size] = [bubble.querySelector("text"), +bubble.querySelector("text").getAttribute("font-size")];
    return {
        id: +bubble.dataset.topic, x, y, size, radius: bubble.querySelector("circle").r.baseVal.value,
        across: text.getBBox().width / 2, down: (text.children.length * size) / 2,
    };
})"""


def bubble(tab, topic):
    return tab.locator(f"[data-topic='{topic['id']}']")


def overlap(a, b):
    dx, dy = abs(a["x"] - b["x"]), abs(a["y"] - b["y"])
    return (
        math.hypot(dx, dy) < a["radius"] + b["radius"]
        or (dx < a["across"] + b["across"] and dy < a["down"] + b["down"])
        or any(math.hypot(max(0, dx - p["across"]), max(0, dy - p["down"])) < q["radius"] for p, q in [(a, b), (b, a)])
    )


def crowd(count, place):
    rng, words = random.Random(0), " ".join(SUBJECTS.values()).split()
    shares = [rng.lognormvariate(0, 0.7) for _ in range(count)]
    return [
        {"id": id, "label": ", ".join(rng.sample(words, 3)), "share": share / sum(shares), "x": place(rng)}
        | {"y": place(rng), "trend": None, "clear": False, "spam": False, "words": []}
        for id, share in enumerate(shares)
    ]


def test_bubbles_are_sized_by_share_coloured_by_trend_and_stay_put(tab, http):
    shapes, topics = tab.open().evaluate(SHAPES), {each["id"]: each for each in http.json("/v1/galaxy")["topics"]}
    assert {shape["id"] for shape in shapes} == set(topics)
    areas = [shape["radius"] ** 2 / topics[shape["id"]]["share"] for shape in shapes if shape["radius"] > 20]
    assert max(areas) == pytest.approx(min(areas), rel=0.02)
    for subject, tone in {"chess": "rising", "baking": "falling"}.items():
        expect(bubble(tab, topic_of(http, subject))).to_contain_class(tone)
        assert "--strength: 0%" not in bubble(tab, topic_of(http, subject)).get_attribute("style")
    assert tab.reload().evaluate(SHAPES) == shapes
    assert [int(row["id"]) for row in tab.csv("Topics")] == list(topics)


@pytest.mark.parametrize(
    ("width", "topics"),
    [
        (1360, crowd(200, random.Random.random)),
        (390, crowd(200, random.Random.random)),
        (1360, crowd(40, lambda _: 0.5)),
    ],
)
def test_nothing_overlaps_in_a_crowd_and_learning_moves_little(new_tab, http, width, topics):
    tab = new_tab(http, TOKENS["--token"], viewport={"width": width, "height": 850})
    shown = {"model_version": 1, "topics": topics}
    tab.route("**/v1/galaxy", lambda route: route.fulfill(json=shown))
    shapes = tab.open().evaluate(SHAPES)
    assert len(shapes) == len(topics)
    assert min(shape["size"] for shape in shapes) >= 10
    assert [(a["id"], b["id"]) for a, b in combinations(shapes, 2) if overlap(a, b)] == []
    if len(topics) == 200:
        rng = random.Random(1)
        shown["topics"] = [topic | {"share": topic["share"] * rng.uniform(0.97, 1.03)} for topic in topics]
        later = tab.reload().evaluate(SHAPES)
        moves = sorted(math.hypot(a["x"] - b["x"], a["y"] - b["y"]) for a, b in zip(shapes, later, strict=True))
        assert moves[len(moves) // 2] < 10


def test_the_keyboard_searches_chooses_and_leaves(tab, http):
    sailing, baking = topic_of(http, "sailing"), topic_of(http, "baking")
    tab.open().keyboard.press("/")
    tab.keyboard.type("keel")
    assert tab.settle().names("Topics")[0] == sailing["label"]
    expect(bubble(tab, baking)).to_contain_class("dimmed")
    assert tab.reload().names("Topics")[0] == sailing["label"]

    leftmost = min(tab.evaluate(SHAPES), key=lambda shape: shape["x"])
    bubble(tab, leftmost).focus()
    tab.keyboard.press("ArrowRight")
    reached = int(tab.evaluate("document.activeElement.dataset.topic"))
    assert reached != leftmost["id"]
    tab.keyboard.press("Enter")
    assert tab.settle().url.endswith(f"#/?topic={reached}")
    expect(bubble(tab, {"id": reached})).to_be_focused()
    expect(tab.locator(".bubble:not(.near)")).to_have_count(0)
    assert tab.titles()[1:] == ["Share over time", "Words", "Nearest topics"]
    tab.keyboard.press("Escape")
    assert tab.settle().titles() == ["Topics"]
