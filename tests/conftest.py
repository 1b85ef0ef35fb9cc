import os
import secrets

import pytest
from hypothesis import settings

from tests.support.servers import KafkaBroker, MissingToolError, RedisServer
from topicstream.settings import StoreSettings
from topicstream.store.stream import open_stream

os.environ["PYTHONFAULTHANDLER"] = "1"  # a command that crashes then says where
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skips are not allowed in this run: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def new_broker(tmp_path_factory):
    def make(properties=None, **options):
        try:
            return KafkaBroker(tmp_path_factory.mktemp("kafka"), properties, **options)
        except MissingToolError as error:
            pytest.skip(str(error))

    return make


@pytest.fixture(scope="session")
def broker(new_broker):
    with new_broker() as server:
        yield server


@pytest.fixture
def on_redis(tmp_path, redis_server):
    """The settings of a new stream."""
    return StoreSettings(data=tmp_path / "data", stream=f"test-{secrets.token_hex(4)}", redis=redis_server.url)


@pytest.fixture
def on_kafka(on_redis, broker):
    return StoreSettings(**vars(on_redis) | {"kafka": broker.address})


@pytest.fixture(params=["on_redis", "on_kafka"])
def on_either_log(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def stream(on_redis):
    with open_stream(on_redis) as opened:
        yield opened
