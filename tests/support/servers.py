"""Real servers on loopback, for tests and benchmarks. Each can be killed and started again on the same data."""

import hashlib
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import redis

from topicstream.store.embedded import server_program

ROOT = Path(__file__).parents[2]
QUICK_START = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"
POM = Path(__file__).with_name("pom.xml")


class MissingToolError(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, *, seconds=90, every=0.02, explain=lambda: ""):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain\n{explain()}"
        time.sleep(every)
    return value


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log, self._options = [str(part) for part in command], log, options
        self.process = None

    def __enter__(self):
        try:
            return self.start().wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self._options)
        return self

    def is_ready(self):
        return True

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, f"it ended with status {self.process.returncode}:\n{self.output}"
            return self.is_ready()

        wait_until(ready, seconds=240, explain=lambda: self.output)  # the first start compiles the kernels
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def terminate(self):
        self.process.terminate()
        return self.process.wait(30)

    @property
    def output(self):
        """Since the last start."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")


class RedisServer(Process):
    def __init__(self, folder, *options):
        folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        command = [server_program(), "--bind", "127.0.0.1", "--port", self.port, "--appendonly", "yes", "--save", ""]
        super().__init__([*command, *options], folder / "redis.log", cwd=folder)

    def is_ready(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False


def kafka_jars():
    """Fetched by Maven, once for each version."""
    folder = ROOT / ".tools" / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
    if not shutil.which("java"):
        raise MissingToolError("Kafka needs Java 17 or later, and there is no `java` on PATH")
    if not folder.exists():
        if not shutil.which("mvn"):
            raise MissingToolError("Kafka's jars come from Maven, and there is no `mvn` on PATH")
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            shutil.copy(POM, scratch)
            command = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
            fetch = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if fetch.returncode:
                raise MissingToolError(f"Maven could not fetch Kafka's jars: {fetch.stdout[:300]}")
            if not folder.exists():
                Path(scratch, "jars").rename(folder)
    return folder


class KafkaBroker(Process):
    """One Apache Kafka node, which is its own controller."""

    def __init__(self, folder, properties=None, *, long_lived=False, advertised=None, tls=None, user=None):
        """`tls` is the files of an authority and of a key with its certificate; `user` a name and a password."""
        folder.mkdir(parents=True, exist_ok=True)
        self.address, controller = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
        properties = properties or {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 2000,  # how long a killed broker must wait to register again
        }
        if advertised:
            properties["advertised.listeners"] = f"PLAINTEXT://{advertised}"
        accounts = []
        if tls:
            internal = f"127.0.0.1:{free_port()}"
            properties |= {
                "listeners": f"SASL_SSL://{self.address},PLAINTEXT://{internal},CONTROLLER://{controller}",
                "listener.security.protocol.map": "SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "ssl.truststore.type": "PEM",
                "ssl.truststore.location": tls[0],
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": tls[1],
                "listener.name.sasl_ssl.ssl.client.auth": "required",
                "sasl.enabled.mechanisms": "SCRAM-SHA-512",
                "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{SCRAM_MODULE} required;",
            }
            accounts = ["--add-scram", "SCRAM-SHA-512=[name={},password={}]".format(*user)]
        self.address = properties["listeners"].split(",")[0].partition("://")[2]
        self.port = int(self.address.rpartition(":")[2])
        file = folder / "server.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        java = ["java", "-Xmx1g", *([] if long_lived else QUICK_START), "-cp", f"{kafka_jars()}/*"]
        formatting = [*java, "kafka.tools.StorageTool", "format", "-t", "dG9waWNzdHJlYW0tdGVzdA", "-c", file]
        subprocess.run([*formatting, *accounts], check=True, capture_output=True)
        super().__init__([*java, "kafka.Kafka", file], folder / "kafka.log")

    def is_ready(self):
        host, _, port = self.address.rpartition(":")
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0
