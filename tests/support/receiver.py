"""A webhook's receiver, on loopback."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


@dataclass
class Receiver:
    url: str = ""
    statuses: list = field(default_factory=list)  # to answer with first; None does not answer at all
    requests: list = field(default_factory=list)
    taken: list = field(default_factory=list)

    def alerts(self):
        return [json.loads(body)["data"] for _, _, body in self.taken]


@contextmanager
def receiving(*statuses):
    receiver, closing = Receiver(statuses=list(statuses)), Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = (self.path, dict(self.headers), self.rfile.read(int(self.headers["content-length"])))
            receiver.requests.append(request)
            status = receiver.statuses.pop(0) if receiver.statuses else 200
            if status is None:
                closing.wait()
                return
            if status == 200:
                receiver.taken.append(request)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}/hook"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield receiver
        finally:
            closing.set()
            server.shutdown()
