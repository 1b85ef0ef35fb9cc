"""The routes, put together."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, Security
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from topicstream.api import (
    alerts,
    documents,
    entities,
    explore,
    metrics,
    page,
    shapes,
    similar,
    status,
    subscriptions,
    tagging,
    topics,
    trends,
)
from topicstream.api.context import Context
from topicstream.api.guard import Guard
from topicstream.api.problems import MEDIA_TYPE, answer_with_problems, refuse_needless_query
from topicstream.settings import HttpSettings

_PROBLEM = {
    "description": "The cause, and what to do.",
    "content": {MEDIA_TYPE: {"schema": shapes.Problem.model_json_schema()}},
}


def create_app(context: Context, settings: HttpSettings) -> ASGIApp:
    responses: dict[int | str, dict[str, Any]] = {"4XX": _PROBLEM, "5XX": _PROBLEM}
    # FastAPI's own /docs runs a CDN's script, which could then read and write as the user.
    app = FastAPIOffline(
        title="topicstream",
        version=version("topicstream"),
        responses=responses,
        redoc_url=None,
        static_url="/docs/files",
    )
    # The guard checks the token. This only gives /docs a field for it.
    described = [Security(HTTPBearer(auto_error=False))] if settings.tokens else []
    modules = (tagging, explore, documents, topics, trends, entities, similar, alerts, subscriptions, status, metrics)
    for module in modules:
        app.include_router(module.routes(context), dependencies=[*described, Depends(refuse_needless_query)])
    app.include_router(page.routes(), include_in_schema=False)
    answer_with_problems(app)
    return Guard(tagging.Shortcut(app, context), settings)
