"""conda-forge's OpenSearch on loopback. That build has no security plugin, so a gate in front asks for a password."""

import os
import shutil
import ssl
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import httpx

from tests.support.servers import MissingToolError, Process, free_port


class OpenSearch(Process):
    def __init__(self):
        if not (program := shutil.which("opensearch")):
            raise MissingToolError("There is no `opensearch` on PATH; conda-forge has it")
        home = Path(program).resolve().parents[1]
        # Not pytest's folder: the server refuses to run as root, and another user cannot enter that one.
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name)
        folder.chmod(0o777)
        config = shutil.copytree(home / "config", folder / "config")
        config.chmod(0o777)
        options = (config / "jvm.options").read_text()
        (config / "jvm.options").write_text(options.replace("logs/", f"{folder}/"))
        (home / "plugins").mkdir(exist_ok=True)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = os.environ | {
            "OPENSEARCH_JAVA_HOME": str(home.parents[1] / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": str(folder),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        }
        command = [program, *(f"-E{name}={value}" for name, value in settings.items())]
        user = "nobody" if os.geteuid() == 0 else None
        super().__init__(command, folder / "log", env=environment, cwd=folder, user=user)
        self.http = httpx.Client(base_url=self.url, timeout=60)

    def __exit__(self, *_):
        self.kill()
        self.http.close()
        self._scratch.cleanup()

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/_cluster/health?wait_for_status=yellow").is_success


@dataclass
class Gate:
    url: str = ""
    open: bool = True
    bulks: list = field(default_factory=list)


@contextmanager
def gate(upstream, authority, authorization):
    """Passes requests on over TLS, if they have that Authorization header."""
    state = Gate()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.headers.get("authorization") != authorization or not state.open:
                status, content = 401 if state.open else 503, b""
            else:
                state.bulks += [body] if body else []
                headers = {"content-type": "application/x-ndjson"}
                reply = upstream.request(self.command, self.path, content=body, headers=headers)
                status, content = reply.status_code, reply.content
            self.send_response(status)
            self.send_header("content-length", len(content))
            self.end_headers()
            self.wfile.write(content)

        do_HEAD = do_POST

        def log_message(self, *_):
            pass

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        state.url = f"https://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
