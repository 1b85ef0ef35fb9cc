"""The routes behind the web page."""

from fastapi import APIRouter

from topicstream.api.context import Context
from topicstream.api.explore import corpus, documents, files, galaxy


def routes(context: Context) -> APIRouter:
    router = APIRouter()
    for module in (galaxy, corpus, documents, files):
        router.include_router(module.routes(context))
    return router
