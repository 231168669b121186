"""The web server, on a thread of its own."""

import asyncio
import contextlib
import json
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from aiohttp import web

from edge import InputError
from edge.tools.setup.board import Board
from edge.tools.setup.draft import Plain
from edge.tools.setup.guard import MAX_BODY_BYTES, add_headers, guard

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
LONG_POLL_S, TICK_S = 1.0, 0.02

Actions = Mapping[str, Callable[[Plain], Plain]]


@contextlib.contextmanager
def serving(board: Board, actions: Actions, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Gives the page's address, token included."""
    token = secrets.token_urlsafe(16)
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # it quotes malformed requests, token and all
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(f"cannot serve the page on {host}, port {port}: {cause}") from None
    shown = f"{socket.gethostname()}.local" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    url, stop = f"http://{shown}:{listener.getsockname()[1]}/{token}/", threading.Event()
    # Actions share one thread, so that edits keep their order.
    with listener, ThreadPoolExecutor(1, "desk") as desk, ThreadPoolExecutor(1, "web") as thread:
        server = thread.submit(asyncio.run, _serve(_application(board, actions, desk, token, host), listener, stop))
        try:
            yield url
        finally:
            stop.set()
            server.result()


async def _serve(application: web.Application, listener: socket.socket, stop: threading.Event) -> None:
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    await web.SockSite(runner, listener).start()
    await asyncio.to_thread(stop.wait)
    await runner.cleanup()


def _application(board: Board, actions: Actions, desk: ThreadPoolExecutor, token: str, host: str) -> web.Application:
    files = {path.name: path for path in PAGE.iterdir() if path.suffix in TYPES}

    async def enter(request: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{token}/")

    async def page(request: web.Request) -> web.Response:
        if (path := files.get(request.match_info["name"] or "index.html")) is None:
            raise web.HTTPNotFound
        return web.Response(body=path.read_bytes(), content_type=TYPES[path.suffix], charset="utf-8")

    async def live(request: web.Request) -> web.Response:
        for _ in range(round(LONG_POLL_S / TICK_S)):
            if str(board.serial) != request.query.get("after"):
                camera = request.query.get("camera", "")  # none while the picture is paused
                snapshot = await asyncio.to_thread(board.snapshot, int(camera) if camera.isdecimal() else None)
                return web.json_response(snapshot)
            await asyncio.sleep(TICK_S)
        return web.json_response(None)

    async def act(request: web.Request) -> web.Response:
        if (action := actions.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        try:
            body = json.loads(await request.read())
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise web.HTTPBadRequest(text="The request must be a JSON object.")
        try:
            return web.json_response(await asyncio.get_running_loop().run_in_executor(desk, action, body))
        except InputError as error:
            raise web.HTTPUnprocessableEntity(text=str(error).encode(errors="replace").decode()) from None

    application = web.Application(middlewares=[guard(token, host)], client_max_size=MAX_BODY_BYTES)
    application.on_response_prepare.append(add_headers)
    application.add_routes(
        [
            web.get("/{token}", enter),
            web.get("/{token}/api/live", live),
            web.post("/{token}/api/{name}", act),
            web.get("/{token}/{name:[^/]*}", page),
        ]
    )
    return application
