"""The web page."""

from fastapi import APIRouter


def routes() -> APIRouter:
    return APIRouter()
