"""docker-compose.yml's own commands, settings and health checks, run as local processes."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.forum import SUBJECTS, posts, write_lines
from tests.support.servers import ROOT, Process, free_port, wait_until
from tests.support.service import Consumer, Server, run


@pytest.fixture(scope="module")
def services():
    for compose in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(compose[0]) and not subprocess.run([*compose, "version"], capture_output=True).returncode:
            config = subprocess.run(
                [*compose, "config", "--format", "json"], cwd=ROOT, stdout=subprocess.PIPE, check=True
            )
            return json.loads(config.stdout)["services"]
    pytest.skip("Docker Compose is not installed")


def test_every_service_is_checked_persistent_and_published_on_loopback_only(services):
    assert set(services) == {"kafka", "redis", "consumer", "api"}
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert [volume["type"] for volume in service["volumes"]] == ["volume"]
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}


def localised(services, folder):
    """Only hosts, ports and volumes change."""
    ports = {port: str(free_port()) for port in ("19092", "9092", "9093", "6379", "8000")}
    text = re.sub(r"\b(kafka|redis|localhost)(?=:\d)|0\.0\.0\.0", "127.0.0.1", json.dumps(services))
    text = re.sub(rf"(?<=[\"/: ])({'|'.join(ports)})\b(?![,}}] )", lambda port: ports[port[0]], text)
    text = text.replace('"/var/lib/kafka/data', f'"{folder}/kafka').replace('"/data', f'"{folder}/data')
    return json.loads(text), ports


@pytest.mark.slow
def test_the_services_work_together(services, new_broker, tmp_path):
    local, ports = localised(services, tmp_path)
    (tmp_path / "data").mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def environment(name):
        return os.environ | local[name].get("environment", {}) | {"PATH": path}

    def is_healthy(name):
        kind, *command = local[name]["healthcheck"]["test"]
        return not subprocess.run(
            command, shell=kind == "CMD-SHELL", env=environment(name), capture_output=True
        ).returncode

    assert not any(map(is_healthy, local))
    # The image turns each KAFKA_* variable into a property in this way.
    properties = {name[6:].lower().replace("_", "."): value for name, value in local["kafka"]["environment"].items()}
    redis = [*local["redis"]["command"], "--port", ports["6379"], "--bind", "127.0.0.1"]
    with ExitStack() as stack:
        stack.enter_context(new_broker(properties))
        stack.enter_context(Process(redis, tmp_path / "redis.log", cwd=tmp_path))
        wait_until(lambda: is_healthy("kafka") and is_healthy("redis"), every=0.2)
        assert local["consumer"]["command"][0] == "consume"
        stack.enter_context(
            Consumer(tmp_path / "consumer.log", *local["consumer"]["command"][1:], env=environment("consumer"))
        )
        api = stack.enter_context(Server(tmp_path / "api.log", *local["api"]["command"], env=environment("api")))
        wait_until(lambda: all(map(is_healthy, local)), every=0.2)

        file = write_lines(tmp_path / "posts.jsonl", posts(300))
        assert run("produce", file, "--kafka", f"127.0.0.1:{ports['9092']}").returncode == 0
        assert api.http.get("/v1/status").status_code == 401
        api.http.headers["Authorization"] = f"Bearer {(tmp_path / 'data/token').read_text().strip()}"
        assert api.http.settle()["documents"] == 300
        assert api.http.tags(SUBJECTS["chess"])
