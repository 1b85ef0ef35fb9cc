"""A TCP relay on loopback that can lose replies: the server has done the work, and the client never hears."""

import socket
from contextlib import suppress
from threading import Thread


class Relay:
    def __init__(self, upstream_port=None):
        self.upstream_port = upstream_port
        self.replies_to_lose = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client):
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self.upstream_port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            (requests := Thread(target=self._pump, args=[client, server, False], daemon=True)).start()
            self._pump(server, client, True)
            requests.join()

    def _pump(self, source, target, are_replies):
        with suppress(OSError):
            while data := source.recv(2**18):
                if are_replies and self.replies_to_lose > 0:
                    self.replies_to_lose -= 1
                    break
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
