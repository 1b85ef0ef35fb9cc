"""The routes, put together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Security
from fastapi.security import HTTPBearer

from topicstream.api import (
    alerts,
    documents,
    entities,
    explore,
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
from topicstream.api.problems import MEDIA_TYPE, answer_with_problems

_PROBLEM = {
    "description": "The cause, and what to do.",
    "content": {MEDIA_TYPE: {"schema": shapes.Problem.model_json_schema()}},
}


def create_app(context: Context, token: str | None) -> FastAPI:
    responses: dict[int | str, dict[str, Any]] = {"4XX": _PROBLEM, "5XX": _PROBLEM}
    app = FastAPI(title="topicstream", version=version("topicstream"), responses=responses, redoc_url=None)
    # The guard checks the token. This only gives /docs a field for it.
    described = [Security(HTTPBearer(auto_error=False))] if token else []
    for module in (tagging, explore, documents, topics, trends, entities, similar, alerts, subscriptions, status):
        app.include_router(module.routes(context), dependencies=described)
    app.include_router(page.routes(), include_in_schema=False)
    app.add_middleware(Guard, token=token)
    answer_with_problems(app)
    return app
