"""Routes for subscriptions: alerts to a webhook or a Kafka topic."""

import base64
import secrets
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, HttpUrl

from topicstream.api.alerts import AlertList, Filter, Listing, listed
from topicstream.api.context import Context, reply
from topicstream.errors import InputError, UnavailableError
from topicstream.store.addresses import allowed_networks, permitted_addresses
from topicstream.store.subscriptions import Subscription, Subscriptions


class Wanted(Filter):
    url: HttpUrl | None = None
    format: Literal["json", "slack"] = "json"
    kafka_topic: str | None = Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,248}$")


class Stored(Wanted):
    id: str
    url: str | None = Field(None, description="Only its scheme and host, since a path may be a credential.")  # type: ignore[assignment]


class Created(Stored):
    secret: str | None = Field(description="Signs the webhook's messages. It is shown only here.")


class SubscriptionList(BaseModel):
    subscriptions: list[Stored]
    next: None


class Delivery(BaseModel):
    alert: str
    time: datetime
    attempt: int
    outcome: Literal["delivered", "failed", "abandoned"]
    detail: str


class DeliveryList(BaseModel):
    deliveries: list[Delivery]
    next: None


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(prefix="/v1/subscriptions", tags=["subscriptions"]), context.stream
    subscriptions = Subscriptions(stream.state)

    @router.post("", status_code=201, response_model=Created)
    def subscribe(wanted: Wanted) -> Response:
        """Each alert from now on is delivered at least once, in order. With `history`, the earlier ones are too."""
        check_target(wanted)
        subscription = Subscription(
            id=secrets.token_hex(8),
            filter=wanted.resolved(context),
            url=str(wanted.url) if wanted.url else None,
            format=wanted.format,
            secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode() if wanted.url else None,
            kafka_topic=wanted.kafka_topic,
        )
        subscriptions.add(subscription)
        return reply(_shown(subscription) | {"secret": subscription.secret}, 201)

    def check_target(wanted: Wanted) -> None:
        about = stream.state.fields("about")
        if bool(wanted.url) == bool(wanted.kafka_topic):
            raise InputError("A subscription needs either a `url` or a `kafka_topic`.")
        if wanted.kafka_topic and not stream.settings.kafka:
            raise InputError("A `kafka_topic` needs a service that runs with --kafka.")
        if wanted.kafka_topic in [stream.settings.stream, *about.get("kafka_topics", "").split(",")]:
            raise InputError("The stream reads documents from that topic. Choose another for its alerts.")
        if wanted.url and wanted.url.host:
            with suppress(UnavailableError):  # the name may come to exist, and each delivery checks again
                permitted_addresses(wanted.url.host.strip("[]"), allowed_networks(about.get("webhook_networks", "")))

    @router.post("/preview", response_model=AlertList)
    def preview(wanted: Wanted) -> Response:
        """The latest of the alerts so far that this subscription's filter admits. Nothing is sent or kept."""
        conditions = wanted.model_dump(include=set(Filter.model_fields)) | {"history": True, "order": "newest"}
        return listed(context, Listing.model_validate(conditions))

    @router.get("", response_model=SubscriptionList)
    def list_subscriptions() -> Response:
        return reply({"subscriptions": list(map(_shown, subscriptions.all().values())), "next": None})

    @router.get("/{id}", response_model=Stored)
    def get_subscription(id: str) -> Response:
        return reply(_shown(subscriptions.get(id)))

    @router.delete("/{id}", status_code=204)
    def unsubscribe(id: str) -> None:
        subscriptions.remove(id)

    @router.get("/{id}/deliveries", response_model=DeliveryList)
    def list_deliveries(id: str) -> Response:
        """The last 1,000 attempts, newest first."""
        return reply({"deliveries": subscriptions.deliveries(subscriptions.get(id).id), "next": None})

    return router


def _shown(subscription: Subscription) -> dict[str, Any]:
    url = HttpUrl(subscription.url) if subscription.url else None
    origin = url and f"{url.scheme}://{url.host}:{url.port}"
    target = {"url": origin, "format": subscription.format, "kafka_topic": subscription.kafka_topic}
    return {"id": subscription.id, **asdict(subscription.filter), **target}
