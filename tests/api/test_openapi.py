import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_no_request_that_the_description_suggests_gets_a_5xx(http, tmp_path):
    http.put("/v1/entities", content="id,name\nrotor,Rotor\n").raise_for_status()
    command = [Path(sys.executable).with_name("schemathesis"), "run", http.base_url.join("/openapi.json")]
    # A subscription would have the service look up and call the made-up hosts, and the alert stream never ends.
    left_out = ["--exclude-path", "/v1/alerts/stream", "--exclude-name", "POST /v1/subscriptions"]
    options = ["--checks", "not_a_server_error", "--seed", 0, "--max-examples", 40, "--no-color"]
    result = subprocess.run(list(map(str, command + left_out + options)), capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
