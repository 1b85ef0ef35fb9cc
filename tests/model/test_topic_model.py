import io
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicstream.errors import FormatError, InputError, NotFoundError, UnavailableError
from topicstream.model import _reader
from topicstream.model.catalogue import Catalogue, Event
from topicstream.model.model_file import FORMAT_NAME
from topicstream.model.tags import MAX_TOPICS, TOPICS, heaviest
from topicstream.model.top_words import Word
from topicstream.model.topic_model import TopicModel

SUBJECTS = [
    ["brake", "rotor", "caliper", "pedal", "fluid", "squeal", "axle", "bearing", "clutch", "gasket", "piston", "valve"],
    ["goalie", "puck", "rink", "skate", "penalty", "playoff", "stick", "referee", "overtime", "assist", "coach", "ice"],
    ["flour", "yeast", "oven", "dough", "crust", "knead", "loaf", "butter", "sugar", "starter", "crumb", "rye"],
]


def posts(count, subjects=SUBJECTS, seed=0):
    rng = random.Random(seed)
    return [" the ".join(rng.choices(subjects[at % len(subjects)], k=12)) for at in range(count)]


def top_topic(model, text):
    return model.tag([text])[0]["topics"][0]["id"]


def assert_finds_the_subjects(model):
    for subject in SUBJECTS:
        topic = model.topic(top_topic(model, " ".join(subject)), words=5)
        assert {word.word for word in topic.words} <= set(subject)
        assert set(topic.label.split(", ")) <= set(subject)


@pytest.fixture(scope="module")
def fitted():
    return TopicModel(3).fit(posts(300))


@pytest.fixture
def model(fitted):
    return TopicModel.from_arrays(fitted.to_arrays())


@pytest.mark.parametrize("count", [21, 200])
def test_fit_finds_the_subjects_of_a_tiny_corpus(count):
    assert_finds_the_subjects(TopicModel(3).fit({"text": text} for text in posts(count)))


def test_so_do_posts_that_arrive_five_at_a_time():
    model, texts = TopicModel(3), posts(200)
    for start in range(0, 200, 5):
        model.partial_fit(texts[start : start + 5])
    assert model.documents == 200
    assert_finds_the_subjects(model)


def test_fit_does_not_forget_the_start_of_its_corpus():
    model = TopicModel(3, half_life=10).fit(posts(100, SUBJECTS[:1]) + posts(200, SUBJECTS[1:]))
    assert set(SUBJECTS[0]) <= set(model.words_)


def test_transform(model):
    weights = model.transform(["puck and goalie", "the", "unheard"])
    assert weights.sum(axis=1) == pytest.approx([1, 0, 0])
    assert model.topic_ids_[weights[0].argmax()] == top_topic(model, "puck")
    assert model.components_.shape == (3, len(model.words_))
    np.testing.assert_array_equal(TopicModel(3).fit_transform(posts(300)), model.transform(posts(300)))


def test_tags(model):
    tags = model.tag_counts(model.count(pa.array(["puck puck rink and unheard", None, "yeast oven flour brake rotor"])))
    assert tags.topics.type == TOPICS
    assert (tags.coverage.tolist(), tags.known.tolist()) == ([0.75, 0, 1], [3, 0, 5])
    weights = [[topic["weight"] for topic in topics] for topics in tags.topics.to_pylist()]
    assert weights[1:] == [[], pytest.approx([0.6, 0.4], abs=0.05)]


def test_only_the_heaviest_topics_are_kept():
    expected = np.zeros((3, 200), np.float32)
    expected[0, :15], expected[1, :2], expected[2] = np.arange(20, 35), (0.1, 10), 1
    lengths, ids, weights = heaviest(expected, np.arange(200, 400))
    assert lengths.tolist() == [MAX_TOPICS, 1, MAX_TOPICS]
    assert ids[:11].tolist() == [*range(214, 204, -1), 201]
    assert weights.sum() == pytest.approx(3)


def test_no_topics_come_with_a_reason(model):
    known, empty, unknown = model.tag(["puck", "of the 42", "unheard"])
    assert "reason" not in known
    assert empty == {"topics": [], "coverage": 0, "reason": "The text has no content words."}
    assert "knows none" in unknown["reason"]
    assert "not learned" in TopicModel().tag(["puck"], explain=True)[0]["reason"]
    with pytest.raises(UnavailableError, match="fit"):
        TopicModel().transform(["puck"])


def test_a_word_that_is_admitted_but_not_yet_learned_is_no_ground_for_a_tag(model):
    model.learn(model.count(["glacier moraine", "glacier crevasse", "glacier ablation"]))
    before = model.tag(["glacier"])[0]
    model.flush()
    after = model.tag(["glacier"])[0]
    assert after["topics"]
    assert before == after or (before["topics"], before["coverage"]) == ([], 0)


def test_explanations(model):
    (result,) = model.tag(["puck puck rink yeast"], explain=True)
    hockey, bread = ([word["word"] for word in topic["words"]] for topic in result["topics"])
    assert (hockey[:2], bread[0]) == (["puck", "rink"], "yeast")


def test_tagging_changes_nothing_and_depends_on_no_batch_or_thread(model, monkeypatch):
    texts, before = posts(40, [SUBJECTS[0] + SUBJECTS[1] + ["unheard"]]), model.to_arrays()
    together = model.tag(texts)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: model.tag([text])[0], texts)) == together
    monkeypatch.setattr(_reader, "BLOCK_CELLS", 20)
    assert model.tag(texts) == together
    np.testing.assert_equal(model.to_arrays(), before)


def test_a_word_in_every_post_heads_no_topic_and_a_phrase_stands_for_its_words():
    rng = random.Random(0)
    subjects = [
        [*(f"{name}{number}" for number in range(200)), *[f"{name} phrase{name}"] * 20] for name in ("aa", "bb", "cc")
    ]
    model = TopicModel(3).fit(f"said, {', '.join(rng.choices(subjects[at % 3], k=20))}" for at in range(600))
    assert sorted(topic.words[0].word for topic in model.topics()) == ["aa phraseaa", "bb phrasebb", "cc phrasecc"]
    assert not {"said", "aa", "phraseaa"} & {word.word for topic in model.topics() for word in topic.words}
    assert model.tag(["phraseaa"])[0]["coverage"] == 1


def test_a_late_subject_enters_a_full_vocabulary():
    model = TopicModel(3, max_words=24, half_life=200).partial_fit(posts(300, SUBJECTS[:2]))
    for seed in range(10):
        model.partial_fit(posts(300, SUBJECTS[1:], seed))
    assert set(model.words_) == {*SUBJECTS[1], *SUBJECTS[2]}
    assert model.topic(top_topic(model, "yeast oven dough")).words[0].word in SUBJECTS[2]


def test_seed_words_shape_their_topics_and_last():
    model = TopicModel(3, seed_words=[["Yeast", "Sour dough"], ["puck"]], max_words=40).fit(posts(300))
    assert [top_topic(model, text) for text in ("oven flour", "goalie rink")] == [0, 1]
    assert {"sour", "sour dough"} <= set(model.words_)


def test_labels_and_merged_ids_last(model):
    cars, hockey, bread = (top_topic(model, subject[0]) for subject in SUBJECTS)
    model.set_label(cars, " Car\ncare ")
    model.set_label(bread, "Baking")
    model.merge(cars, hockey)
    model.merge(cars, bread)
    model = TopicModel.from_arrays(model.to_arrays())
    assert model.redirects == {cars: bread, hockey: bread}
    assert model.topic(cars) == model.topics()[0]
    assert (model.labels[cars], model.labels[bread], len(model.labels)) == ("Car care", "Baking", 3)
    mergers = [event for event in model.events if event.kind == "merged"]
    assert [(event.topic, event.related) for event in mergers] == [(cars, hockey), (hockey, bread)]
    assert mergers[0].words[0].word in SUBJECTS[0]
    model.set_label(cars, None)
    assert model.labels[bread] != "Baking"
    with pytest.raises(InputError, match="already one"):
        model.merge(cars, hockey)
    with pytest.raises(InputError, match="label"):
        model.set_label(bread, " ")
    with pytest.raises(NotFoundError, match="no topic 99"):
        model.topic(99)


def test_a_retired_topic_stays_readable():
    catalogue = Catalogue()
    catalogue.record(Event(1, 10, "born", 5, 2, ()))
    catalogue.record(Event(2, 90, "retired", 5, 6, (Word("guns", 0.2), Word("gun", 0.1), Word("law", 0.1))))
    topic = Catalogue().restore(catalogue.to_arrays()).ended_topic(5, 1)
    assert (topic.status, topic.label, topic.parent, topic.successor) == ("retired", "guns, law", 2, 6)
    assert topic.words == (Word("guns", 0.2),)


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 0},
        {"n_components": 2.5},
        {"max_words": 0},
        {"half_life": 0},
        {"random_state": None},
        {"language": "xx"},
        {"seed_words": ["puck"]},
        {"seed_words": [["the"]]},
        {"n_components": 1, "seed_words": [["puck"], ["oven"]]},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        TopicModel(**options)


@pytest.mark.parametrize("texts", ["one text", [], ["the", "42"]])
def test_fit_needs_texts_with_words(texts):
    with pytest.raises(InputError):
        TopicModel(2).fit(texts)


def test_tagging_needs_no_learning_arrays(model):
    arrays = {name: array for name, array in model.to_arrays().items() if not name.startswith("learning/")}
    assert TopicModel.from_arrays(arrays).tag(posts(5), explain=True) == model.tag(posts(5), explain=True)


def test_a_saved_model_is_the_same_bytes_and_goes_on_alike(fitted, model, tmp_path):
    fitted.save(tmp_path / "one")
    TopicModel(3).fit(posts(300)).save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    assert len(list(tmp_path.iterdir())) == 2
    loaded = TopicModel.load(tmp_path / "one")
    assert loaded.settings == fitted.settings
    np.testing.assert_equal(*(one.partial_fit(posts(50, seed=1)).to_arrays() for one in (loaded, model)))


def test_foreign_newer_and_incomplete_models_are_refused(model, tmp_path):
    foreign, pickled = io.BytesIO(), io.BytesIO()
    np.savez(foreign, other=np.ones(3))
    np.savez(pickled, **{FORMAT_NAME: np.array([{}])})
    for data in (b"", b"text", foreign.getvalue(), pickled.getvalue()):
        (tmp_path / "model").write_bytes(data)
        with pytest.raises(FormatError, match="not a topicstream model"):
            TopicModel.load(tmp_path / "model")
    with pytest.raises(FormatError, match="format 99"):
        TopicModel.from_arrays({**model.to_arrays(), FORMAT_NAME: np.array([99])})
    with pytest.raises(FormatError, match="damaged"):
        TopicModel.from_arrays({**model.to_arrays(), "vocabulary/keys": np.ones(2, np.uint64)})
    with pytest.raises(InputError, match="No such file"):
        TopicModel.load(tmp_path / "missing")
    with pytest.raises(InputError, match="Cannot write"):
        model.save(tmp_path / "missing" / "model")


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_damaged_file_is_refused_unless_the_damage_is_harmless(fitted, tmp_path_factory, place, cut):
    path = tmp_path_factory.getbasetemp() / "damaged"
    if not path.with_name("whole").exists():
        fitted.save(path.with_name("whole"))
    data = bytearray(path.with_name("whole").read_bytes())
    at = int(place * len(data))
    data[at] ^= 0xFF
    path.write_bytes(data[:at] if cut else data)
    try:
        loaded = TopicModel.load(path)
    except FormatError:
        return
    assert loaded.tag(posts(3)) == fitted.tag(posts(3))
