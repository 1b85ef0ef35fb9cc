"""Posting an alert, signed as the Standard Webhooks specification says."""

import html
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import orjson

from topicstream.errors import UnavailableError
from topicstream.store.addresses import Network, permitted_addresses
from topicstream.store.alerts import Record

TIMEOUT_SECONDS = 10

_HEADINGS = {
    "topic": "Spike in {label}",
    "entity": "Spike in mentions of {entity}",
    "entity_topic": "Spike in mentions of {entity} within {label}",
    "words": "Burst of words",
    "new_topic": "New topic: {label}",
    "drift": "The stream has drifted",
}


@dataclass(frozen=True)
class Webhook:
    url: str
    secret: str
    allowed: Sequence[Network]

    def post(self, message_id: str, alert: Record, *, slack: bool) -> str:
        """Says how it was taken, or raises. A redirect is a failure, since it could lead anywhere."""
        import httpx
        import standardwebhooks

        event = {"type": f"alert.{alert['kind']}", "timestamp": alert["recorded_at"], "data": alert}
        body, now, url = orjson.dumps(slack_message(alert) if slack else event), datetime.now(UTC), httpx.URL(self.url)
        headers = {
            "host": url.netloc.decode(),
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": standardwebhooks.Webhook(self.secret).sign(message_id, now, body.decode()),
        }
        host = url.raw_host.decode()
        with httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False, verify=_certificates()) as client:
            # To the very addresses that were checked: a second look-up could give others.
            for address in permitted_addresses(host, self.allowed):
                try:
                    request = {"content": body, "headers": headers, "extensions": {"sni_hostname": host}}
                    with client.stream("POST", url.copy_with(host=address), **request) as reply:  # type: ignore[arg-type]
                        outcome = f"HTTP {reply.status_code}"
                    if reply.is_success:
                        return outcome
                    break
                except httpx.HTTPError as error:
                    outcome = f"{type(error).__name__}: {error}"
                    if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                        break
        raise UnavailableError(outcome)


def slack_message(alert: Record) -> dict[str, object]:
    """Escaped and without markup, so that a post's words can neither link nor call on a channel."""
    lines = [
        _HEADINGS[alert["kind"]].format_map(alert),
        f"{alert['observed']:.3g} where {alert['expected']:.3g} were expected, since {alert['start']}",
        f"Words: {', '.join(alert['words'])}",
        f"Examples: {', '.join(alert['examples'])}",
    ]
    return {"text": html.escape("\n".join(lines), quote=False), "mrkdwn": False, "unfurl_links": False}


@cache
def _certificates() -> ssl.SSLContext:
    """The system's, so that a company's own authority is trusted."""
    return ssl.create_default_context()
