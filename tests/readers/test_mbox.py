from tests.readers.samples import TIME, message, outcome, put
from topicstream.readers import mbox

PARTS = """\
--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain; charset=koi8-r
Content-Transfer-Encoding: quoted-printable

=CB=C9=D4
--b
Content-Type: text/html

<p>the same</p>
--b--
--a
Content-Disposition: attachment; filename=notes.txt

attached
--a--"""


def test_a_reply_joins_its_thread_and_only_an_envelope_opens_a_message(tmp_path):
    first = message(1, "From here on\n>From there", "Subject: =?iso-8859-1?q?Caf=E9?=\n")
    reply = message(3, "Yes", "References: <1@example.org>\n <2@example.org>\nIn-Reply-To: <2@example.org>\n")
    (one, other), _ = outcome(put(tmp_path / "list.mbox", (first + reply).replace("\n", "\r\n")))
    assert (one["title"], one["text"]) == ("Café", "From here on\nFrom there")
    assert one["id"] == one["thread"] == other["thread"] == "mail:1@example.org"


def test_each_message_is_decoded_on_its_own_and_without_attachments(tmp_path):
    mixed = message(3, PARTS, "Content-Type: multipart/mixed; boundary=a\n")
    content = message(1, "Mächler").encode("latin-1") + (message(2, "Mächler") + mixed).encode()
    assert [record["text"] for record in outcome(put(tmp_path / "a.txt", content))[0]] == ["Mächler", "Mächler", "кит"]


def test_the_envelope_dates_a_message_whose_own_date_is_bad(tmp_path):
    content = message(1, "Hello").replace("Fri, 31 Jan 2020 13:00:00 +0100", "yesterday")
    assert outcome(put(tmp_path / "a.mbox", content))[0][0]["time"] == TIME


def test_a_message_that_is_too_large_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(mbox, "MAX_MESSAGE_BYTES", 1000)
    records, (reason,) = outcome(put(tmp_path / "a.mbox", message(1, "long\n" * 300) + message(2, "short")))
    assert [record["text"] for record in records] == ["short"] and "larger than" in reason
