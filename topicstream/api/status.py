"""Routes that say how the service is doing."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.errors import UnavailableError
from topicstream.store.disk import require_room

_COUNTERS = ("documents", "duplicates", "replaced", "deleted", "filtered", "rejected")


class Allowed(BaseModel):
    scope: Literal["read", "write", "admin"]


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["status"]), context.stream

    @router.get("/v1/status", response_model=shapes.Status)
    def get_status() -> Response:
        """Every record that was read is in one of the counters."""
        # Upstream first, so that a document moving along cannot be missed at both ends.
        loading, lag, problem = context.loading.is_set(), None, None
        try:
            lag = stream.log.lag()
            stream.state.require_room()
            require_room(stream.archive.folder)
        except UnavailableError as error:
            problem = str(error)
        head = stream.state.head()
        # An idle service answers with the final model. A busy one is not slowed by fetching each that passes.
        published = context.current_model() if head.settled or not stream.models.last else context.last_model()
        return reply(
            {name: getattr(head, name) for name in _COUNTERS}
            | {
                "lag": lag,
                "model_version": published.version,
                "warming_up": published.model.young,
                "alerts_warm_up": head.watch_percent / 100,
                "retagging": head.retags_asked > head.retags_done,
                "idle": not loading and lag == 0 and head.settled,
                "problem": problem,
            }
        )

    @router.get("/v1/access", response_model=Allowed)
    async def get_access(request: Request) -> Response:
        """What the caller may do."""
        return reply({"scope": request.scope["access"].name.lower()})

    @router.get("/healthz", response_model=shapes.Health)
    async def is_alive() -> Response:
        return reply({"status": "ok"})

    @router.get("/readyz", response_model=shapes.Health)
    def is_ready() -> Response:
        """503 while Redis or Kafka is out of reach."""
        stream.log.lag()
        return reply({"status": "ok"})

    return router
