"""The web server. It sets no cookie, so a browser has nothing to lend to another site."""

import hmac
import ipaddress
import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from fewtab.errors import FewtabError, InputError, needs_extra
from fewtab.service.page.views import Views
from fewtab.service.teaching import Lesson

with needs_extra("http", "--http"):
    import flask
    import prometheus_client
    import waitress
    from werkzeug.exceptions import HTTPException

    from fewtab.service.page.metrics import metrics

TOKEN, SHORTEST_TOKEN = "FEWTAB_HTTP_TOKEN", 16
LARGEST_REQUEST, LONGEST_FAULT = 4096, 100
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def listen(address: str) -> socket.socket:
    """At HOST:PORT, or at a PORT of loopback. Anywhere else it needs a token."""
    token = _token()
    try:
        parts = urlsplit(f"//:{address}" if address.isdigit() else f"//{address.removeprefix('http://')}")
        host, port = parts.hostname or "127.0.0.1", parts.port
    except ValueError:
        port = None
    if port is None:
        raise InputError(f"--http '{address}' is not like 127.0.0.1:8640.")
    if (token or not _is_loopback(host)) and not (len(token) >= SHORTEST_TOKEN and token.isascii()):
        raise InputError(
            f"Set {TOKEN} to a secret of at least {SHORTEST_TOKEN} ASCII characters. "
            "Without one, --http listens only on 127.0.0.1."
        )
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {address}: {error.strerror}. Choose another --http.") from error


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _token() -> str:
    return os.environ.get(TOKEN, "").strip()


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@contextmanager
def serving(listener: socket.socket, views: Views) -> Iterator[None]:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # requests may wait for the gateway
    server = waitress.create_server(
        _application(views), sockets=[listener], max_request_body_size=LARGEST_REQUEST, asyncore_use_poll=True
    )
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield
    finally:
        server.close()


def _guard() -> None:
    """Without a token, the host must be loopback by name too: another site can point its own name here."""
    request, token = flask.request, _token()
    if not token and not _is_loopback(urlsplit(f"//{request.host}").hostname):
        flask.abort(403, f"Open this page as 127.0.0.1 or localhost, or set {TOKEN}.")
    if token and request.endpoint not in ("static", "page"):
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(given.encode(), token.encode()):
            flask.abort(401, "The token is missing or wrong.")
    is_foreign = request.headers.get("Origin", request.host).rpartition("//")[2] != request.host
    if request.method == "POST" and ((is_foreign and not token) or not request.is_json):
        flask.abort(403, "Changes must be JSON, and come from this page.")


def _lesson(asked: Any) -> tuple[str, Lesson]:
    match asked:
        case {"machine": str(name), "event": int(id), "action": "acknowledge" | "undo" as action}:
            return name, Lesson(action, id)
        case {"machine": str(name), "event": int(id), "action": "normal"}:
            return name, Lesson("teach", id)
        case {"machine": str(name), "event": int(id), "action": "fault", "fault": str(fault)}:
            if len(fault) > LONGEST_FAULT or not fault.isprintable():
                raise InputError(f"A fault's name is one line of up to {LONGEST_FAULT} characters.")
            return name, Lesson("teach", id, fault)
    raise InputError("Send a machine, an event and an action: acknowledge, normal, fault or undo.")


def _application(views: Views) -> flask.Flask:
    app, gateway = flask.Flask(__name__), views.gateway
    app.before_request(_guard)

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/plant")
    def plant() -> Any:
        search = flask.request.args.get("search", "")
        return gateway.ask(lambda: views.plant(search))

    @app.get("/api/machine")
    def machine() -> Any:
        name, whole_life = flask.request.args["name"], flask.request.args.get("span") == "life"
        return gateway.ask(lambda: views.machine(name, whole_life))

    @app.post("/api/lesson")
    def teach() -> Any:
        name, lesson = _lesson(flask.request.get_json())
        return {
            "done": gateway.ask(
                lambda: gateway.machines.teach(views.find(name).name, lesson, os.urandom(4).hex())
            )
        }

    @app.get("/metrics")
    def measured() -> flask.Response:
        text = prometheus_client.generate_latest(gateway.ask(lambda: metrics(views)))
        return flask.Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")

    @app.errorhandler(FewtabError)
    @app.errorhandler(HTTPException)
    def refuse(error: Exception) -> Any:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code
        return {"error": str(error)}, 400

    @app.after_request
    def with_headers(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    return app
