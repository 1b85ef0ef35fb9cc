import pytest

from tests.support.opensearch import OpenSearch
from tests.support.servers import MissingToolError


@pytest.fixture(scope="session")
def opensearch():
    try:
        server = OpenSearch()
    except MissingToolError as error:
        pytest.skip(str(error))
    with server:
        yield server
