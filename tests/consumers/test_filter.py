from tests.support.forum import posts
from tests.support.streams import consuming, live_rows, send


def test_a_filter_keeps_what_it_picks_and_counts_the_rest(stream, tmp_path):
    (keywords := tmp_path / "keywords.txt").write_text("rotor\ncaliper\nbrake\npedal\ndisc\npiston\nhose\n")
    documents = posts(200)
    wanted = [post["id"] for post in documents if post["source"] == "brakes"]
    with consuming(stream, filter_file=keywords) as settle:
        send(stream, documents)
        assert (settle().documents, settle().filtered) == (len(wanted), 200 - len(wanted))
        assert [row["id"] for row in live_rows(stream, "id")] == wanted
        # Else the stream would go on serving text that its author has taken back.
        send(stream, [{"id": wanted[0], "text": "never mind", "updated": "2024-01-01"}])
        assert settle().replaced == 1
