"""The web page: its files, served from memory under a policy that lets no text of a user's run."""

import hashlib
from pathlib import Path
from string import Template

from fastapi import APIRouter, Response

from topicstream.errors import NotFoundError

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_RELATIONS = {".js": "modulepreload", ".css": "stylesheet"}  # all at once, not one level of imports after another
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}


def routes() -> APIRouter:
    router = APIRouter()
    paths = sorted(path for path in _FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES)
    files = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}
    # The address changes with the content, so a browser keeps the files for good and still sees an upgrade.
    # It is relative, so the page also works under a proxy's prefix.
    static = f"static/{hashlib.blake2b(b''.join(files.values()), digest_size=6).hexdigest()}"
    links = "".join(
        f'<link rel="{relation}" href="{static}/{name}" />'
        for name in files
        if (relation := _RELATIONS.get(Path(name).suffix))
    )
    index = Template((_FOLDER / "index.html").read_text("utf-8")).substitute(static=static, links=links)

    @router.api_route("/", methods=["GET", "HEAD"])
    async def get_page() -> Response:
        return Response(index, headers=_HEADERS | {"Cache-Control": "no-cache"}, media_type="text/html")

    @router.get(f"/{static}/{{name:path}}")
    async def get_file(name: str) -> Response:
        if name not in files:
            raise NotFoundError("The page has no such file. Reload it.")
        headers = _HEADERS | {"Cache-Control": "max-age=31536000, immutable"}
        return Response(files[name], headers=headers, media_type=_MEDIA_TYPES[Path(name).suffix])

    return router
