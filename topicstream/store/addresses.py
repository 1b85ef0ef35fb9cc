"""Where a webhook may go: to public addresses, and to the private networks that the operator has allowed."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from topicstream.errors import InputError, UnavailableError

Network = IPv4Network | IPv6Network

# IPv6 addresses that carry an IPv4 one in their last four bytes: mapped, compatible and NAT64.
_WRAPPERS = [IPv6Network("::ffff:0:0/96"), IPv6Network("::/96"), IPv6Network("64:ff9b::/96")]


def allowed_networks(listed: str) -> list[Network]:
    try:
        return [ip_network(entry.strip(), strict=False) for entry in listed.split(",") if entry]
    except ValueError as error:
        raise InputError(f"--allow-webhooks-to takes an address or a network such as 10.0.0.0/8: {error}") from None


def is_permitted(address: IPv4Address | IPv6Address, allowed: Sequence[Network]) -> bool:
    if any(address in network for network in allowed):
        return True
    if isinstance(address, IPv6Address):
        if address.sixtofour or any(address in network for network in _WRAPPERS):
            return is_permitted(address.sixtofour or IPv4Address(address.packed[-4:]), allowed)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


def permitted_addresses(host: str, allowed: Sequence[Network]) -> list[str]:
    """At least one."""
    try:
        found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError) as error:
        raise UnavailableError(f"The name {host} cannot be resolved: {error}") from None
    if permitted := [address for address in found if is_permitted(ip_address(address), allowed)]:
        return permitted
    raise InputError(
        f"{host} is a private address. To allow it, start the consumer with --allow-webhooks-to {found[0]}."
    )
