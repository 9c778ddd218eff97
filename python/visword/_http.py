"""Requests to the service, over connections that are kept open."""

import http.client
import json
import os
import re
import selectors
import time
import uuid
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from ._options import given

# A service that is busy or restarting is asked again for this many seconds.
RETRY_TIMEOUT = 60
# The seconds between attempts, unless the 503 has `Retry-After`.
DEFAULT_RETRY_DELAY = 1


class ServiceError(Exception):
    """The service refused a request, or a job failed. `code` is the API's error code."""

    def __init__(self, detail: str, code: str | None = None, status: int | None = None) -> None:
        super().__init__(detail)
        self.code, self.status = code, status


class BadInput(ServiceError, ValueError):
    """A refusal that the same call in this process would raise as a ValueError."""


def error_of(problem: Mapping[str, Any], status: int | None = None) -> ServiceError:
    code = problem.get("code")
    is_input = status in (400, 413, 415, 422) or code in (
        "unsuitable_rows",
        "no_images",
        "image_not_found",
        "name_collision",
    )
    return (BadInput if is_input else ServiceError)(problem.get("detail", ""), code, status)


class Body(NamedTuple):
    """It can be sent again, since `pieces` starts afresh."""

    pieces: Callable[[], Iterable[bytes | memoryview]]
    length: int
    media_type: str = "application/octet-stream"

    def content(self) -> bytes | Iterable[bytes | memoryview]:
        """A small body goes in one packet."""
        return b"".join(self.pieces()) if self.length < 1 << 16 else self.pieces()


class Response(NamedTuple):
    """The last attempt's response."""

    content: bytes
    #: What to raise, unless the request succeeded.
    error: ServiceError | None
    #: Whether an earlier attempt got a 503 that does not rule out that it took effect.
    may_be_duplicate: bool = False

    def get_content(self) -> bytes:
        if self.error:
            raise self.error
        return self.content


def is_path_safe(text: object) -> bool:
    """Whether `text` stays one path segment after a reverse proxy decodes and normalises the path.

    Every id does. Any other text travels as a query parameter.
    """
    return isinstance(text, str) and re.fullmatch(r"[\w-]+", text, re.ASCII) is not None


class Service:
    def __init__(self, url: str, key: str | None, timeout: float | None) -> None:
        # A key that was read from a file ends in a newline.
        self.url, self.key, self.timeout = url, key and key.strip(), timeout
        self.address = urlsplit(url if "://" in url else f"http://{url}")
        if self.address.scheme not in ("http", "https") or not self.address.hostname:
            raise ValueError(f"{url!r} is not an http or https address")
        # By process, since a forked child must not share its parent's sockets.
        self.idle: dict[int, list[http.client.HTTPConnection]] = {}
        weakref.finalize(self, close_all, self.idle)

    def __reduce__(self) -> tuple[Any, ...]:
        return Service, (self.url, self.key, self.timeout)

    def json(
        self, method: str, path: str, options: Mapping[str, object] = {}, body: Body | None = None
    ) -> Any:
        return json.loads(self.call(method, path, options, body))

    def call(
        self, method: str, path: str, options: Mapping[str, object] = {}, body: Body | None = None
    ) -> bytes:
        return self.send_request(method, path, options, body).get_content()

    def create_resource(
        self, path: str, options: Mapping[str, object], body: Body | None = None
    ) -> Any:
        """Sends a creating POST. Its retries share an `Idempotency-Key`, so they create nothing more."""
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        return json.loads(self.send_request("POST", path, options, body, headers).get_content())

    def delete_resource(
        self, path: str, not_found_code: str, options: Mapping[str, object] = {}
    ) -> None:
        """Sends a DELETE. `not_found_code` is no error if an earlier attempt may have deleted it."""
        response = self.send_request("DELETE", path, options)
        error = response.error
        if error and not (response.may_be_duplicate and error.code == not_found_code):
            raise error

    def send_request(
        self,
        method: str,
        path: str,
        options: Mapping[str, object] = {},
        body: Body | None = None,
        headers: Mapping[str, str] = {},
    ) -> Response:
        """Sends the request, and again after each 503 until `RETRY_TIMEOUT` has passed."""
        query = {
            name: str(value).lower() if isinstance(value, bool) else value
            for name, value in given(options).items()
        }
        target = self.address.path.rstrip("/") + path + (f"?{urlencode(query)}" if query else "")
        deadline = time.monotonic() + RETRY_TIMEOUT
        may_be_duplicate = False
        while True:
            response, content = self.exchange(method, target, body, headers)
            error = self.parse_error(response, content)
            if not error or response.status != 503 or time.monotonic() > deadline:
                return Response(content, error, may_be_duplicate)
            # The service answers `busy` before it does any work. A proxy may answer afterwards.
            may_be_duplicate |= error.code != "busy"
            retry_after = response.getheader("Retry-After", "")
            time.sleep(int(retry_after) if retry_after.isdigit() else DEFAULT_RETRY_DELAY)

    def parse_error(
        self, response: http.client.HTTPResponse, content: bytes
    ) -> ServiceError | None:
        status = response.status
        if status < 300:
            return None
        if response.getheader("Content-Type") == "application/problem+json":
            return error_of(json.loads(content), status)
        return ServiceError(f"{self.url} answered {status} {response.reason}", None, status)

    def exchange(
        self, method: str, target: str, body: Body | None, extra_headers: Mapping[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        headers = dict(extra_headers)
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        if body:
            headers |= {"Content-Type": body.media_type, "Content-Length": str(body.length)}
        idle = self.idle.setdefault(os.getpid(), [])
        connection = self.connection(idle)
        try:
            # The service may refuse a body before it has all been sent, and then says why.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, target, body.content() if body else None, headers)
            reply = connection.getresponse()
            content = reply.read()
        except BaseException:
            connection.close()
            raise
        if reply.status < 300:
            idle.append(connection)
        else:
            connection.close()
        return reply, content

    def connection(self, idle: list[http.client.HTTPConnection]) -> http.client.HTTPConnection:
        with suppress(IndexError):
            connection = idle.pop()
            # An idle socket has something to read only if the service has closed it.
            if connection.sock and not is_readable(connection.sock):
                return connection
            connection.close()
        is_secure = self.address.scheme == "https"
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        return kind(self.address.netloc, timeout=self.timeout)


def is_readable(socket: Any) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(socket, selectors.EVENT_READ)
        return bool(selector.select(0))


def close_all(idle: dict[int, list[http.client.HTTPConnection]]) -> None:
    for connections in idle.values():
        for connection in connections:
            connection.close()
