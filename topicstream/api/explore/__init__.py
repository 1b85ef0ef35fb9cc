"""Routes."""

from fastapi import APIRouter

from topicstream.api.context import Context


def routes(context: Context) -> APIRouter:
    return APIRouter()
