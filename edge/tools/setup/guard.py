"""Who may ask. The page shows a public street and edits a signal's settings."""

import hmac
import ipaddress
import socket
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

MAX_BODY_BYTES = 1_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # the token is part of the address
    "Cache-Control": "no-store",  # no picture is left on the laptop
    "Server": "kerbwatch",
}


def guard(token: str, bound_host: str) -> Any:
    """The token is the first part of every path, so the page's own files need it too, and there is no cookie."""
    machine = socket.gethostname().lower()
    names = {"localhost", bound_host.lower()} | (set() if is_loopback(bound_host) else {machine, f"{machine}.local"})

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # Any port, for a tunnel. Any address, since only a name can be pointed at this machine by someone else.
        if name not in names and _address(name) is None:
            raise web.HTTPForbidden(text="This page is not served under that host name. Use the machine's address.")
        if request.headers.get("Origin", f"http://{host}").lower() != f"http://{host}":
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        given = request.path[1:].partition("/")[0].encode(errors="replace")
        if not hmac.compare_digest(given, token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that kerbwatch printed. It is new at every start.")
        if (request.content_length or 0) > MAX_BODY_BYTES:  # one of no stated length is stopped as it is read
            raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
        return await handler(request)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
