"""The API's port. Its imports are light, since `serve` opens it for another process."""

import socket
from ipaddress import ip_address

from topicstream.errors import InputError
from topicstream.settings import HttpSettings


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def listen(settings: HttpSettings) -> socket.socket:
    """Done before anything else starts, so that a port in use fails at once."""
    if not (settings.tokens or is_loopback(settings.host)):
        raise InputError(f"--host {settings.host} is open to other machines, so it needs --token or --token-file.")
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {settings.port}: {error.strerror}. Choose another --port or --host."
        ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
