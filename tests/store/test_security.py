"""Kafka with TLS and SASL, and Redis with TLS and a password."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

from tests.support.forum import posts, write_lines
from tests.support.servers import RedisServer, free_port
from tests.support.service import run
from tests.support.streams import consuming, send
from topicstream.errors import InputError, TopicstreamError
from topicstream.settings import KafkaSecurity, StoreSettings
from topicstream.store import connect
from topicstream.store.stream import open_stream


@pytest.fixture(scope="module")
def secured(tmp_path_factory, new_broker):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(ca := folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    key = load_pem_private_key(issued.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())  # the one form that Kafka reads
    (pem := folder / "both.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())
    with ExitStack() as stack:
        port = free_port()
        tls = ["--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]
        stack.enter_context(RedisServer(folder, *tls, "--requirepass", "sesame"))
        broker = stack.enter_context(new_broker(tls=(ca, pem), user=("ann", "sesame")))
        security = KafkaSecurity(tls=True, ca_file=ca, certificate_file=pem, user="ann", password="sesame")
        redis = f"rediss://:sesame@127.0.0.1:{port}?ssl_ca_certs={ca}"
        yield StoreSettings(data=folder / "data", kafka=broker.address, kafka_security=security, redis=redis)


def test_two_streams_share_secured_servers(secured, tmp_path):
    security = secured.kafka_security
    options = [
        "--kafka",
        secured.kafka,
        "--kafka-ca",
        security.ca_file,
        "--kafka-certificate",
        security.certificate_file,
    ]
    file = write_lines(tmp_path / "posts.jsonl", posts(30))
    result = run("produce", file, *options, "--stream", "one", "--kafka-user", "ann", "--kafka-password", "sesame")
    assert result.stdout == "30 accepted, 0 rejected\n"
    with (
        open_stream(replace(secured, stream="one")) as one,
        open_stream(replace(secured, stream="two")) as two,
        consuming(one) as settle_one,
        consuming(two) as settle_two,
    ):
        send(two, posts(20))
        assert (settle_one().documents, settle_two().documents) == (30, 20)


def test_a_refusal_by_kafka_names_its_cause(secured, tmp_path):
    security, file = secured.kafka_security, write_lines(tmp_path / "posts.jsonl", posts(1))
    command = ["produce", file, "--kafka", secured.kafka, "--kafka-certificate", security.certificate_file]
    command += ["--kafka-user", "ann", "--kafka-password", "wrong"]
    with ThreadPoolExecutor() as pool:  # each waits for the broker to come round
        trusting, wary = pool.map(lambda more: run(*command, *more), [["--kafka-ca", security.ca_file], []])
    assert "Authentication failed" in trusting.stderr or "wrong password" in trusting.stderr
    assert "certificate verify" in wary.stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("sesame", "swordfish", "password"), ("?ssl_ca_certs=", "#", "verify")]
)
def test_a_refusal_by_redis_names_its_cause_but_no_password(secured, monkeypatch, old, new, cause):
    monkeypatch.setattr(connect, "CONNECT_SECONDS", 0)
    settings = replace(secured, redis=secured.redis.replace(old, new))
    with pytest.raises(TopicstreamError, match=cause) as raised, open_stream(settings):
        pass
    assert "sesame" not in str(raised.value) and "swordfish" not in str(raised.value)


def test_a_redis_that_evicts_is_refused(tmp_path):
    with (
        RedisServer(tmp_path, "--maxmemory-policy", "allkeys-lru") as server,
        pytest.raises(InputError, match="noeviction"),
        open_stream(StoreSettings(data=tmp_path, redis=server.url)),
    ):
        pass
